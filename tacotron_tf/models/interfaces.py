"""How backends run any acoustic model and any vocoder.

Shapes: B sentences, L symbols, T frames, M mel bands. All methods trace with open axes.
"""

from collections.abc import Mapping
from typing import Protocol

import tensorflow as tf

Tensors = Mapping[str, tf.Tensor]


class AcousticModel(Protocol):
    controls: tuple[str, ...]  # The keys of `models.context.NEUTRAL_CONTROLS` that it obeys.
    streams: tuple[str, ...]  # What it predicts for each frame: "mel", "f0", "linear" or "lpc".
    # The weights whose rows are symbols or speakers, for warm starts: name -> "symbols"|"speakers".
    tables: Mapping[str, str]
    # Whether `infer` takes int32 `horizon` [1], and then saves work by giving only that many of
    # the streams' first frames. `frames` and `durations` still describe the whole.
    has_horizon: bool

    def infer(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """A sentence does not depend on its batch, and a row of length 0 gives 0 frames.

        Takes int32 `symbols` [B, L], `lengths` [B], `speaker` [B], `seed` [B], and its controls,
        each float32 [B, L]. Given int32 `durations` [B, L] as well, FastPitch keeps to them.
        `ConditioningSettings.inputs` names those that choose a voice.
        Gives its streams, [B, T, channels] but for `f0` [B, T] in Hz with 0 for unvoiced, and int32
        `frames` [B] and `durations` [B, L]. A model that must find its own end also says whether
        each row `stopped` by itself, a boolean [B].
        """


class Vocoder(Protocol):
    streams: tuple[str, ...]  # What `generate` needs for each frame.
    # How many frames on either side a sample depends on; None if there is no bound.
    context_frames: int | None

    def complete(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """Takes `mel` [B, T, M] and `frames` [B], and estimates whichever other stream is absent.

        Run it on whole sentences, before cutting them into chunks.
        """

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """A pure function of its streams and int32 `frames` [B] and `seed` [B].

        Gives `audio` [B, T * hop], zero past each row's end, and int32 `phases` [B, T].

        To stream, cut chunks with `context_frames` to spare on each side, and add three int32 [B]
        inputs, each 0 if absent: `offset`, the chunk's first frame within the sentence; `anchor`,
        the first frame to be kept, within the chunk; and `phase`, what the chunk before gave in
        `phases` for that same frame.
        """
