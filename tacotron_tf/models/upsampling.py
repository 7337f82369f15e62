"""Checks on the rates by which a vocoder turns frames into samples."""

import math
from collections.abc import Sequence

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.config import require


def require_rates(rates: Sequence[int]) -> None:
    require(
        min(rates, default=0) > 0, f"upsample_rates must list numbers above 0, not {list(rates)}."
    )


def require_whole_hop(rates: Sequence[int], mel: MelSettings) -> None:
    require(
        math.prod(rates) == mel.hop_size,
        f"vocoder.upsample_rates {list(rates)} make {math.prod(rates)} samples a frame, but "
        f"mel.hop_size is {mel.hop_size}. Choose rates whose product is the hop.",
    )
