"""FastPitch 1.0 and 1.1, from NVIDIA's Deep Learning Examples."""

from collections.abc import Mapping
from typing import Any

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.compat.importers.transfer import LJ_SPEECH_PITCH, Imported, Transfer
from tacotron_tf.config import from_dict
from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.models.fastpitch.settings import (
    AlignerSettings,
    FastPitchSettings,
    PredictorSettings,
)
from tacotron_tf.text.nvidia.options import text_settings
from tacotron_tf.text.settings import TextSettings

TITLE = "FastPitch"
KEY_PREFIX = "encoder.layers.0.dec_attn."
_RECIPE_1_1 = {"text_cleaners": ["english_cleaners_v2"], "p_arpabet": 1.0}
_FINE_TUNING = {
    "optimizer": {"name": "adam", "learning_rate": 1e-4, "warmup_steps": 100},
    "data": {"batch_size": 16},
}


def convert(transfer: Transfer) -> Imported:
    rows, width = transfer.shape("encoder.word_emb.weight", 2)
    bands = transfer.shape("proj.weight", 2)[0]
    hidden, _, kernel = transfer.shape("duration_predictor.layers.0.conv.weight", 3)
    settings = FastPitchSettings(
        width=width,
        encoder=_stack_sizes(transfer, "encoder", "in_fft"),
        decoder=_stack_sizes(transfer, "decoder", "out_fft"),
        predictors=PredictorSettings(hidden, transfer.count("duration_predictor.layers"), kernel),
        energy=transfer.has("energy_"),
        learn_alignment=transfer.has("attention."),
        aligner=AlignerSettings(mel_offset=0),
        rounding="lengths",
    )

    transfer.weights["symbol_table/rows"] = transfer.take("encoder.word_emb.weight", rows, width)
    _stack(transfer, "encoder", settings.encoder, width)
    _stack(transfer, "decoder", settings.decoder, width)
    _predictor(transfer, "duration", settings.predictors, width)
    for name in ("pitch", "energy") if settings.energy else ("pitch",):
        _predictor(transfer, name, settings.predictors, width)
        transfer.conv(f"{name}_embedding", f"{name}_emb", width, 1, 3)
    transfer.conv("mel_projection", "proj", bands, width)
    if settings.learn_alignment:
        _aligner(transfer, settings.aligner.width, width, bands)
    speakers = _speakers(transfer, width)

    version = 1.1 if settings.learn_alignment or settings.energy else 1.0
    text, assumed = _text(version, transfer.facts)
    return Imported(
        f"{TITLE} {version}",
        ACOUSTIC,
        settings,
        transfer.finish(),
        transfer.mel(bands=bands),
        preset="fastpitch",
        recipe=_FINE_TUNING,
        text=text,
        speakers=speakers,
        assumed=assumed,
    )


def _stack_sizes(transfer: Transfer, part: str, flag: str) -> StackSettings:
    hidden, _, kernel = transfer.shape(f"{part}.layers.0.pos_ff.CoreNet.0.weight", 3)
    all_heads = transfer.shape(f"{part}.layers.0.dec_attn.o_net.weight", 2)[1]
    facts = transfer.facts
    heads = facts.get(f"{flag}_n_heads", 1)
    sizes = {
        "blocks": facts.get(f"{flag}_n_layers", transfer.count(f"{part}.layers")),
        "heads": heads,
        "head_size": facts.get(f"{flag}_d_head", all_heads // heads),
        "dropout": facts.get(f"p_{flag}_dropout", StackSettings.dropout),
    }
    return from_dict(StackSettings, {"kernel": kernel, "hidden": hidden, **sizes}, part)


def _stack(transfer: Transfer, part: str, sizes: StackSettings, width: int) -> None:
    transfer.ignore(rf"{part}\.pos_emb\.inv_freq")
    all_heads, hidden, kernel = sizes.heads * sizes.head_size, sizes.hidden, sizes.kernel
    for index in range(sizes.blocks):
        ours = f"{part}/blocks/{index}"
        attention, mixing = (f"{part}.layers.{index}.{name}" for name in ("dec_attn", "pos_ff"))
        projection = f"{ours}/attention/input_projection", f"{attention}.qkv_net"
        transfer.conv(*projection, 3 * all_heads, width)
        output = f"{ours}/attention/output_projection", f"{attention}.o_net"
        transfer.conv(*output, width, all_heads, bias=False)
        transfer.norm(f"{ours}/attention_norm", f"{attention}.layer_norm", width)
        transfer.conv(f"{ours}/widen", f"{mixing}.CoreNet.0", hidden, width, kernel)
        transfer.conv(f"{ours}/narrow", f"{mixing}.CoreNet.2", width, hidden, kernel)
        transfer.norm(f"{ours}/output_norm", f"{mixing}.layer_norm", width)


def _predictor(transfer: Transfer, quantity: str, sizes: PredictorSettings, width: int) -> None:
    name = f"{quantity}_predictor"
    for index in range(sizes.layers):
        theirs, inputs = f"{name}.layers.{index}", sizes.width if index else width
        transfer.conv(f"{name}/convs/{index}", f"{theirs}.conv", sizes.width, inputs, sizes.kernel)
        transfer.norm(f"{name}/norms/{index}", f"{theirs}.norm", sizes.width)
    transfer.conv(f"{name}/output_projection", f"{name}.fc", 1, sizes.width)


def _aligner(transfer: Transfer, space: int, width: int, bands: int) -> None:
    transfer.ignore(r"attention\.attn_proj\.(weight|bias)")  # The original never uses it.
    shapes = {
        "key": [(2 * width, width, 3), (space, 2 * width, 1)],
        "query": [(2 * bands, bands, 3), (bands, 2 * bands, 1), (space, bands, 1)],
    }
    for side, layers in shapes.items():
        for index, shape in enumerate(layers):
            theirs = f"attention.{side}_proj.{2 * index}.conv"
            transfer.conv(f"aligner/{side}_convs/{index}", theirs, *shape)


def _speakers(transfer: Transfer, width: int) -> tuple[Speaker, ...]:
    """Named by their numbers. They share the one pitch range that the model was trained with."""
    mean, deviation = (round(float(transfer.take(f"pitch_{n}", 1)[0]), 5) for n in ("mean", "std"))
    count = 1
    if transfer.has("speaker_emb."):
        count = transfer.shape("speaker_emb.weight", 2)[0]
        rows = transfer.take("speaker_emb.weight", count, width)
        scale = transfer.facts.get("speaker_emb_weight", 1.0)
        transfer.weights["identity/speaker_table/rows"] = rows * scale
    pitch = (mean, deviation) if deviation > 0 else LJ_SPEECH_PITCH
    return tuple(Speaker(str(number), *pitch) for number in range(count))


def _text(version: float, facts: Mapping[str, Any]) -> tuple[TextSettings, tuple[str, ...]]:
    if "text_cleaners" in facts:
        return from_dict(TextSettings, text_settings(version, facts), "text"), ()
    usual = _RECIPE_1_1 if version > 1.0 else {}
    text = from_dict(TextSettings, text_settings(version, {**usual, **facts}), "text")
    assumed = f"{text.cleaners} (change it with --hparams text.cleaners=...)"
    if usual:
        return text, (assumed, "phonemes (for letters: --hparams text.nvidia.arpabet=false)")
    return text, (assumed,)
