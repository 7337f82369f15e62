"""The players of `report.html`, which play each clip as it was recorded."""

from html import escape
from pathlib import Path

import numpy as np

from tacotron_tf import pages
from tacotron_tf.audio.files import mix_down, open_audio, resample
from tacotron_tf.errors import AudioError

_EMBEDDED_SECONDS = 300  # Of each list. That is about 10 MB.
_LONGEST_SECONDS = 30
_HIGHEST_RATE = 24000


class Players:
    """Embeds a list's first clips. The rest play from their files, so the page stays small."""

    def __init__(self) -> None:
        self._seconds_left: float = _EMBEDDED_SECONDS

    def of(self, path: Path, span: tuple[float, float] | None) -> str:
        """Nothing for a file that holds no audio to play."""
        start, length = span or (0.0, _LONGEST_SECONDS)
        try:
            with open_audio(path, start) as source:
                if self._seconds_left <= 0:
                    part = f"#t={start:g},{start + length:g}" if span else ""
                    address = escape(path.absolute().as_uri() + part)
                    return f'<audio controls preload="none" src="{address}"></audio>'
                samples = source.read(min(length, _LONGEST_SECONDS))
        except AudioError:
            return ""
        if not len(samples):
            return ""
        self._seconds_left -= len(samples) / source.rate
        rate = min(source.rate, _HIGHEST_RATE)
        return pages.player(np.clip(resample(mix_down(samples)[0], source.rate, rate), -1, 1), rate)
