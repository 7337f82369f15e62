"""Both presets, shrunk until they build and run in a moment."""

import keras

from tacotron_tf.workflows.hparams import load_hparams

PRESETS = ["fastpitch_small", "fastpitch"]
SHRUNK = {
    "acoustic.width": 16,
    "acoustic.predictors.width": 8,
    "acoustic.aligner.width": 8,
    "vocoder.width": 16,
    **{
        f"acoustic.{stack}.{name}": value
        for stack in ("encoder", "decoder")
        for name, value in {"blocks": 1, "hidden": 16, "heads": 2, "head_size": 4}.items()
    },
}


def shrunk(preset, context, **overrides):
    """Gives the settings, and the networks by role."""
    hparams = load_hparams(preset, SHRUNK | overrides)
    keras.utils.set_random_seed(0)
    return hparams, {role: each.build(context) for role, each in hparams.networks.items()}
