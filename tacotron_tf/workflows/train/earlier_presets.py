"""How the presets of the first release differ from today's, so that its runs still resume."""

from typing import Any

EARLIER_VOCODER = {"family": "source_filter"}  # Also that of `bundled`.

_VOCODER = {
    "vocoder": EARLIER_VOCODER,
    "stages.vocoder.task": {"name": "source_filter", "crop_frames": 64},
}
_SMALL = _VOCODER | {
    "optimizer.name": "adam",
    "stages.vocoder.optimizer.name": "adam",
    "stages.vocoder.optimizer.learning_rate": 2e-3,
}
_SMALL_TACOTRON = _SMALL | {
    "acoustic.decoder.attention.window": 4,
    "acoustic.postnet_context": 48,
    "acoustic.sharpening": 0.3,
    "acoustic.sharpen_harmonics": True,
    "acoustic.liveliness": 1.0,
    "optimizer.learning_rate": 3e-3,
    "optimizer.final_ratio": 0.0,
    "stages.acoustic.share": 0.9,
    "stages.vocoder.share": 0.1,
    "stages.polish": None,
}

# By preset, the overrides that turn today's into the earlier one.
EARLIER_PRESETS: dict[str, dict[str, Any]] = {
    "fastpitch": _VOCODER,
    "fastpitch_small": {
        **_SMALL,
        "data.batch_size": 4,
        "optimizer.learning_rate": 2e-3,
        "stages.polish.optimizer.name": "adam",
    },
    "fastpitch_small_tune": {
        "acoustic.contour.smoothing": 0.0,
        "acoustic.contour.liveliness": 1.15,
        "acoustic.sharpening": 0.4,
    },
    "tacotron2": _VOCODER,
    "tacotron_print_small": {"stages.polish": None},
    "tacotron_small": {
        **_SMALL_TACOTRON,
        "acoustic.prenet.dropout": 0.1,
        "acoustic.linear_harmonics": False,
    },
    "tacotron2_small": {
        **_SMALL_TACOTRON,
        "acoustic.encoder.kernel": 5,
        "acoustic.encoder.dropout": 0.1,
    },
}
