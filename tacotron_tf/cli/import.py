"""Convert a PyTorch checkpoint: NVIDIA's Tacotron 2, FastPitch or WaveGlow, or a HiFi-GAN.

tacotron-tf import --input generator_v2 --output hifigan
tacotron-tf import --input FastPitch_checkpoint_1000.pt --vocoder hifigan --output voice

It needs no PyTorch, and runs nothing that the file holds.
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import parse_overrides
from tacotron_tf.errors import SettingsError


def define(flags: Flags) -> None:
    flags.path("input", "The checkpoint.")
    flags.path("output", "A new folder for the voice or vocoder.")
    flags.text("vocoder", "A folder whose vocoder the voice is to keep, or 'none'.")
    flags.switch("averaged", "Take the averaged weights if there are any; or --noaveraged.", True)
    flags.path("config", "The original's config.json, if it does not lie beside the checkpoint.")
    flags.path("symbols", "The model's symbols as a JSON list, if its symbols.py was changed.")
    flags.path("cmudict", "The cmudict-0.7b that FastPitch 1.1 was trained with.")
    flags.path("heteronyms", "The list of heteronyms that FastPitch 1.1 was trained with.")
    flags.texts("hparams", "What the file does not record, as mel.high_hz=7600,text.cleaners=...")


def run(values: Values) -> None:
    if not (values.input and values.output):
        raise SettingsError("Name the checkpoint with --input, and a new folder with --output.")
    overrides = parse_overrides(",".join(vars(values).pop("hparams")))

    from tacotron_tf.workflows.ship.import_checkpoint import ImportRequest, import_checkpoint

    import_checkpoint(ImportRequest(overrides=overrides, **vars(values)))
    print(values.output)
