"""Convert a PyTorch checkpoint: NVIDIA's Tacotron 2, FastPitch or WaveGlow, or a HiFi-GAN.

tacotron-tf import --input generator_v2 --output hifigan
tacotron-tf import --input FastPitch_checkpoint_1000.pt --vocoder hifigan --output voice

It needs no PyTorch, and runs nothing that the file holds.
"""

from pathlib import Path
from typing import Any

from absl import flags

from tacotron_tf.config import parse_overrides, require

_FILES = {
    "config": "The original's config.json, if it does not lie beside the checkpoint.",
    "symbols": "The model's symbols as a JSON list, if its symbols.py was changed.",
    "cmudict": "The cmudict-0.7b that FastPitch 1.1 was trained with.",
    "heteronyms": "The list of heteronyms that FastPitch 1.1 was trained with.",
}


def define(values: flags.FlagValues) -> None:
    own: dict[str, Any] = {"flag_values": values}
    flags.DEFINE_string("input", None, "The checkpoint.", **own)
    flags.DEFINE_string("output", None, "A new folder for the voice or vocoder.", **own)
    flags.DEFINE_string(
        "vocoder", None, "A folder whose vocoder the voice is to keep, or 'none'.", **own
    )
    flags.DEFINE_boolean(
        "averaged", True, "Take the averaged weights if there are any; or --noaveraged.", **own
    )
    for name, description in _FILES.items():
        flags.DEFINE_string(name, None, description, **own)
    flags.DEFINE_multi_string(
        "hparams", [], "What the file does not record, as mel.high_hz=7600,text.cleaners=...", **own
    )


def run(values: flags.FlagValues) -> None:
    require(
        bool(values.input and values.output),
        "Name the checkpoint with --input, and a new folder with --output.",
    )
    overrides = parse_overrides(",".join(values.hparams))
    files = {name: Path(path).expanduser() for name in _FILES if (path := values[name].value)}

    from tacotron_tf.workflows.import_checkpoint import ImportRequest, import_checkpoint

    checkpoint, output = Path(values.input).expanduser(), Path(values.output).expanduser()
    import_checkpoint(
        ImportRequest(checkpoint, output, overrides, values.averaged, values.vocoder, **files)
    )
    print(output)
