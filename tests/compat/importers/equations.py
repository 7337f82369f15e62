"""The papers' equations in NumPy, on PyTorch's names and axes. Signals are [channels, time]."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def leaky(x, slope=0.0):
    return np.maximum(x, slope * x)


def conv(state, name, x, dilation=1):
    weight = np.atleast_3d(state[f"{name}.weight"])
    padded = np.pad(x, [(0, 0), (weight.shape[2] // 2 * dilation,) * 2])
    taps = (
        weight[..., k] @ padded[:, k * dilation :][:, : x.shape[1]] for k in range(weight.shape[2])
    )
    return sum(taps) + state.get(f"{name}.bias", np.zeros(1))[:, None]


def transposed_conv(state, name, x, stride):
    weight = state[f"{name}.weight"]
    y = np.zeros((weight.shape[1], (x.shape[1] - 1) * stride + weight.shape[2]))
    for t, column in enumerate(x.T):
        y[:, t * stride :][:, : weight.shape[2]] += np.tensordot(column, weight, 1)
    return y + state[f"{name}.bias"][:, None]


def norm(state, name, x):
    mean, variance = x.mean(0), x.var(0)
    if f"{name}.running_mean" in state:
        mean, variance = (state[f"{name}.running_{each}"][:, None] for each in ("mean", "var"))
    scale, bias = (state[f"{name}.{each}"][:, None] for each in ("weight", "bias"))
    return (x - mean) / np.sqrt(variance + 1e-5) * scale + bias


def lstm(state, name, suffix=""):
    """A function that takes one step, and remembers."""
    output = memory = np.zeros(state[f"{name}.weight_hh{suffix}"].shape[1])

    def step(*inputs):
        nonlocal output, memory
        gates = sum(
            state[f"{name}.weight_{part}{suffix}"] @ x + state[f"{name}.bias_{part}{suffix}"]
            for part, x in (("ih", np.concatenate(inputs)), ("hh", output))
        )
        i, f, g, o = np.split(gates, 4)
        memory = sigmoid(f) * memory + sigmoid(i) * np.tanh(g)
        output = sigmoid(o) * np.tanh(memory)
        return output

    return step


def hifigan_v3(state, mel):
    x = conv(state, "conv_pre", mel)
    for i, stride in enumerate((8, 8, 4)):
        x = transposed_conv(state, f"ups.{i}", leaky(x, 0.1), stride)[:, stride // 2 : -stride // 2]
        blocks = [x, x, x]
        for j, dilations in enumerate([(1, 2), (2, 6), (3, 12)]):
            for m, dilation in enumerate(dilations):
                name = f"resblocks.{3 * i + j}.convs.{m}"
                blocks[j] = blocks[j] + conv(state, name, leaky(blocks[j], 0.1), dilation)
        x = np.mean(blocks, axis=0)
    return np.tanh(conv(state, "conv_post", leaky(x, 0.01)))[0]


def waveglow(state, mel, audio, alternate=False):
    """Audio to noise."""
    condition = transposed_conv(state, "upsample", mel, 256).reshape(len(mel), -1, 4)
    condition = condition.transpose(0, 2, 1).reshape(4 * len(mel), -1)
    x, early = audio.reshape(-1, 4).T, None
    for flow in range(3):
        if flow == 2:
            early, x = x[:2], x[2:]
        order = -1 if alternate and flow % 2 else 1
        kept, changed = np.split(conv(state, f"convinv.{flow}.conv", x), 2)[::order]
        hidden, skip, net = conv(state, f"WN.{flow}.start", kept), 0, f"WN.{flow}"
        for i, conditioning in enumerate(np.split(conv(state, f"{net}.cond_layer", condition), 2)):
            a, b = np.split(conv(state, f"{net}.in_layers.{i}", hidden, 2**i) + conditioning, 2)
            both = conv(state, f"{net}.res_skip_layers.{i}", np.tanh(a) * sigmoid(b))
            hidden, skip = hidden + both[:3], skip + both[-3:]
        shift, log_scale = np.split(conv(state, f"{net}.end", skip), 2)
        x = np.concatenate([kept, np.exp(log_scale) * changed + shift][::order])
    return np.concatenate([early, x])


def fastpitch(state, ids, speaker):
    def stack(name, x):
        angles = np.outer(10_000 ** -(np.arange(0, len(x), 2) / len(x)), np.arange(x.shape[1]))
        x = x + np.concatenate([np.sin(angles), np.cos(angles)])
        attention, mixing = f"{name}.layers.0.dec_attn", f"{name}.layers.0.pos_ff"
        q, k, v = np.split(conv(state, f"{attention}.qkv_net", x), 3)
        attended = conv(state, f"{attention}.o_net", v @ softmax(q.T @ k / len(q) ** 0.5).T)
        x = norm(state, f"{attention}.layer_norm", x + attended)
        mixed = conv(state, f"{mixing}.CoreNet.2", leaky(conv(state, f"{mixing}.CoreNet.0", x)))
        return norm(state, f"{mixing}.layer_norm", x + mixed)

    def predict(name, x):
        for layer in (f"{name}_predictor.layers.{i}" for i in range(2)):
            x = norm(state, f"{layer}.norm", leaky(conv(state, f"{layer}.conv", x)))
        return conv(state, f"{name}_predictor.fc", x)

    x = stack("encoder", (state["encoder.word_emb.weight"][ids] + speaker).T)
    durations = np.round(np.clip(np.exp(predict("duration", x)[0]) - 1, 0, 75)).astype(int)
    for name in ("pitch", "energy"):
        x = x + conv(state, f"{name}_emb", predict(name, x))
    return conv(state, "proj", stack("decoder", np.repeat(x, durations, axis=1)))


def tacotron2(state, ids, mel):
    """Teacher-forced."""

    def normed(name, x):
        return norm(state, f"{name}.1", conv(state, f"{name}.0.conv", x))

    def linear(name, x):
        return conv(state, f"decoder.{name}.linear_layer", x.reshape(len(x), -1))

    x = state["embedding.weight"][ids].T
    for i in range(2):
        x = leaky(normed(f"encoder.convolutions.{i}", x))
    forward = list(map(lstm(state, "encoder.lstm", "_l0"), x.T))
    backward = list(map(lstm(state, "encoder.lstm", "_l0_reverse"), x.T[::-1]))[::-1]
    memory = np.hstack([forward, backward]).T

    heard = np.pad(mel, [(0, 0), (1, 0)])[:, :-1]
    heard = leaky(linear("prenet.layers.1", leaky(linear("prenet.layers.0", heard))))
    lower, upper = lstm(state, "decoder.attention_rnn"), lstm(state, "decoder.decoder_rnn")
    history, context, tops = np.zeros((2, len(ids))), np.zeros(len(memory)), []
    for frame in heard.T:
        query = lower(frame, context)
        place = conv(state, "decoder.attention_layer.location_layer.location_conv.conv", history)
        parts = {
            "query_layer": query,
            "memory_layer": memory,
            "location_layer.location_dense": place,
        }
        hidden = sum(linear(f"attention_layer.{name}", part) for name, part in parts.items())
        weights = softmax(linear("attention_layer.v", np.tanh(hidden))[0])
        history, context = np.stack([weights, history[1] + weights]), memory @ weights
        tops.append(np.concatenate([upper(query, context), context]))
    before_postnet = linear("linear_projection", np.transpose(tops))
    return before_postnet + normed(
        "postnet.convolutions.1", np.tanh(normed("postnet.convolutions.0", before_postnet))
    )
