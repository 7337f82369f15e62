"""Presets, shrunk until they build and run in a moment."""

import keras

from tacotron_tf.models.loading import build_model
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


DECODER = {
    "acoustic.embedding": 12,
    "acoustic.decoder.prenet.widths": [12, 8],
    "acoustic.decoder.attention_cell_width": 16,
    "acoustic.decoder.attention.width": 12,
    "acoustic.decoder.width": 20,
}
CBHG = {"bank": 2, "bank_channels": 6, "projection": 8, "highways": 1, "width": 8}
TACOTRONS = {
    "tacotron": DECODER
    | {"acoustic.prenet.widths": [10], "acoustic.encoder": CBHG, "acoustic.postnet": CBHG},
    "tacotron2": DECODER | {"acoustic.encoder.width": 16, "acoustic.postnet.width": 8},
}


def shrunk(preset, context, **overrides):
    """Gives the settings, and the networks by role."""
    hparams = load_hparams(preset, TACOTRONS.get(preset.split("_")[0], SHRUNK) | overrides)
    keras.utils.set_random_seed(0)
    return hparams, {role: build_model(each, context) for role, each in hparams.networks.items()}
