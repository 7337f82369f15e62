"""Convert a PyTorch checkpoint: NVIDIA's Tacotron 2, FastPitch or WaveGlow, or a HiFi-GAN.

tacotron-tf import --input generator_v2 --output hifigan
tacotron-tf import --input FastPitch_checkpoint_1000.pt --vocoder hifigan --output voice

It needs no PyTorch, and runs nothing that the file holds.
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import parse_overrides, require

_FILES = {
    "config": "The original's config.json, if it does not lie beside the checkpoint.",
    "symbols": "The model's symbols as a JSON list, if its symbols.py was changed.",
    "cmudict": "The cmudict-0.7b that FastPitch 1.1 was trained with.",
    "heteronyms": "The list of heteronyms that FastPitch 1.1 was trained with.",
}


def define(flags: Flags) -> None:
    flags.path("input", "The checkpoint.")
    flags.path("output", "A new folder for the voice or vocoder.")
    flags.text("vocoder", "A folder whose vocoder the voice is to keep, or 'none'.")
    flags.switch("averaged", "Take the averaged weights if there are any; or --noaveraged.", True)
    for name, description in _FILES.items():
        flags.path(name, description)
    flags.texts("hparams", "What the file does not record, as mel.high_hz=7600,text.cleaners=...")


def run(values: Values) -> None:
    require(
        bool(values.input and values.output),
        "Name the checkpoint with --input, and a new folder with --output.",
    )
    overrides = parse_overrides(",".join(values.hparams))
    files = {name: values[name].value for name in _FILES}

    from tacotron_tf.workflows.ship.import_checkpoint import ImportRequest, import_checkpoint

    checkpoint, output = values.input, values.output
    import_checkpoint(
        ImportRequest(checkpoint, output, overrides, values.averaged, values.vocoder, **files)
    )
    print(output)
