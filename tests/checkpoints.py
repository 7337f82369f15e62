"""Tiny state dicts with the keys and shapes of the PyTorch originals."""

import numpy as np

BANDS = 80


class State(dict):
    def __init__(self, seed=0):
        super().__init__()
        self.random = np.random.default_rng(seed)

    def add(self, key, *shape):
        spread = np.prod(shape[1:], dtype=float) ** -0.5 if shape[1:] else 0.1
        self[key] = self.random.normal(0, spread, shape).astype(np.float32)

    def layer(self, name, *shape, bias=True):
        self.add(f"{name}.weight", *shape)
        if bias:
            self.add(f"{name}.bias", shape[0])

    def normed(self, name, *shape, outputs=None):
        self.add(f"{name}.weight_v", *shape)
        self[f"{name}.weight_g"] = self.random.uniform(0.3, 0.9, (shape[0], 1, 1)).astype("f4")
        self.add(f"{name}.bias", outputs or shape[0])

    def norm(self, name, width, batch=False):
        self.layer(name, width)
        self[f"{name}.weight"] += 1
        if batch:
            self.add(f"{name}.running_mean", width)
            self[f"{name}.running_var"] = self.random.uniform(0.5, 2, width).astype("f4")
            self[f"{name}.num_batches_tracked"] = np.array(7)

    def lstm(self, name, inputs, width, suffix=""):
        for part, size in (("ih", inputs), ("hh", width)):
            self.add(f"{name}.weight_{part}{suffix}", 4 * width, size)
            self.add(f"{name}.bias_{part}{suffix}", 4 * width)


def folded(state, name):
    """The kernel that a weight-normalised layer stands for."""
    direction = state[f"{name}.weight_v"]
    return (
        state[f"{name}.weight_g"] * direction / np.sqrt((direction**2).sum((1, 2), keepdims=True))
    )


def without_weight_norm(state):
    names = [key.removesuffix(".weight_v") for key in state if key.endswith(".weight_v")]
    plain = {key: value for key, value in state.items() if not key.endswith(("_v", "_g"))}
    return plain | {f"{name}.weight": folded(state, name) for name in names}


def tacotron2(symbols=148):
    state, attention = State(), "decoder.attention_layer"
    state.add("embedding.weight", symbols, 6)
    for part, widths in (("encoder", (6, 8, 8)), ("postnet", (BANDS, 9, BANDS))):
        for i in range(2):
            state.layer(f"{part}.convolutions.{i}.0.conv", widths[i + 1], widths[i], 5)
            state.norm(f"{part}.convolutions.{i}.1", widths[i + 1], batch=True)
    for suffix in ("_l0", "_l0_reverse"):
        state.lstm("encoder.lstm", 8, 4, suffix)
    state.lstm("decoder.attention_rnn", 7 + 8, 10)
    state.lstm("decoder.decoder_rnn", 10 + 8, 12)
    for name, shape in {
        "decoder.prenet.layers.0": (7, BANDS),
        "decoder.prenet.layers.1": (7, 7),
        f"{attention}.query_layer": (5, 10),
        f"{attention}.memory_layer": (5, 8),
        f"{attention}.v": (1, 5),
        f"{attention}.location_layer.location_dense": (5, 3),
    }.items():
        state.layer(f"{name}.linear_layer", *shape, bias=False)
    state.layer(f"{attention}.location_layer.location_conv.conv", 3, 2, 7, bias=False)
    state.layer("decoder.linear_projection.linear_layer", BANDS, 12 + 8)
    state.layer("decoder.gate_layer.linear_layer", 1, 12 + 8)
    return dict(state)


def fastpitch(version=1.0, speakers=1, seed=0, symbols=148):
    state, width = State(seed), 8
    state.add("encoder.word_emb.weight", symbols, width)
    for part in ("encoder", "decoder"):
        state.add(f"{part}.pos_emb.inv_freq", width // 2)
        state.layer(f"{part}.layers.0.dec_attn.qkv_net", 3 * 4, width)
        state.layer(f"{part}.layers.0.dec_attn.o_net", width, 4, bias=False)
        state.layer(f"{part}.layers.0.pos_ff.CoreNet.0", 12, width, 3)
        state.layer(f"{part}.layers.0.pos_ff.CoreNet.2", width, 12, 3)
        for name in ("dec_attn", "pos_ff"):
            state.norm(f"{part}.layers.0.{name}.layer_norm", width)
    for name in ("duration", "pitch", "energy")[: 2 + (version > 1.0)]:
        for i, inputs in enumerate((width, 6)):
            state.layer(f"{name}_predictor.layers.{i}.conv", 6, inputs, 3)
            state.norm(f"{name}_predictor.layers.{i}.norm", 6)
        state.layer(f"{name}_predictor.fc", 1, 6)
        if name != "duration":
            state.layer(f"{name}_emb", width, 1, 3)
    state["duration_predictor.fc.bias"] += 1.5
    state.layer("proj", BANDS, width)
    state["proj.bias"] -= 5
    state |= {"pitch_mean": np.float32([190.5]), "pitch_std": np.float32([40.25])}
    if speakers > 1:
        state.add("speaker_emb.weight", speakers, width)
    if version > 1.0:
        state.layer("attention.key_proj.0.conv", 2 * width, width, 3)
        state.layer("attention.key_proj.2.conv", 80, 2 * width, 1)
        state.layer("attention.query_proj.0.conv", 2 * BANDS, BANDS, 3)
        state.layer("attention.query_proj.2.conv", BANDS, 2 * BANDS, 1)
        state.layer("attention.query_proj.4.conv", 80, BANDS, 1)
        state.layer("attention.attn_proj", 1, 80, 1, 1)
    return dict(state)


def waveglow(layout="fused"):
    """Three flows of 4, 4 and 2 channels. The layouts hold the same network."""
    state, width, condition_width = State(), 3, BANDS * 4
    state.layer("upsample", BANDS, BANDS, 256)
    for flow, channels in enumerate((4, 4, 2)):
        mix = np.linalg.qr(state.random.normal(size=(channels, channels)))[0]
        state[f"convinv.{flow}.conv.weight"] = mix[..., None].astype("f4")
        net = f"WN.{flow}"
        state.normed(f"{net}.start", width, channels // 2, 1)
        state.layer(f"{net}.end", channels, width, 1)
        state.normed(f"{net}.cond_layer", 2 * 2 * width, condition_width, 1)
        for i in range(2):
            state.normed(f"{net}.in_layers.{i}", 2 * width, width, 3)
            state.normed(f"{net}.res_skip_layers.{i}", (2 - i) * width, width, 1)
        if layout != "fused":
            _split(state, f"{net}.cond_layer", f"{net}.cond_layers.0", f"{net}.cond_layers.1")
        if layout == "oldest":
            _split(state, f"{net}.res_skip_layers.0", f"{net}.res_layers.0", f"{net}.skip_layers.0")
            _split(state, f"{net}.res_skip_layers.1", f"{net}.skip_layers.1")
    return dict(state)


def _split(state, name, *names):
    for leaf in ("weight_v", "weight_g", "bias"):
        parts = np.split(state.pop(f"{name}.{leaf}"), len(names))
        state |= {f"{new}.{leaf}": part for new, part in zip(names, parts, strict=True)}


def hifigan(nested=False, double=False, kernels=(3, 5, 7)):
    """With V3's strides, 8, 8 and 4."""
    state, width = State(), 16
    state.normed("conv_pre", width, BANDS, 7)
    for i, kernel in enumerate((16, 16, 8)):
        state.normed(f"ups.{i}", width, width // 2, kernel, outputs=width // 2)
        width //= 2
        for j, size in enumerate(kernels):
            block = f"resblocks.{i}.{j}" if nested else f"resblocks.{i * len(kernels) + j}"
            for convs in ("convs1", "convs2") if double else ("convs",):
                for m in range(2 + double):
                    state.normed(f"{block}.{convs}.{m}", width, width, size)
    state.normed("conv_post", 1, width, 7)
    return dict(state)
