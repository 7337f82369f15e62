"""OpenAI's names for voices, which programs have built in, each given a speaker that fits it."""

import functools
import math

from tacotron_tf.voice.voice import Voice

# The sex that each is heard as, and a pitch in Hz that only says which are lower and which higher.
# The best known choose first.
_CHARACTERS = {
    "onyx": ("male", 90),
    "nova": ("female", 190),
    "echo": ("male", 115),
    "shimmer": ("female", 165),
    "fable": ("male", 135),
    "coral": ("female", 215),
    "ash": ("male", 105),
    "sage": ("female", 205),
    "ballad": ("male", 150),
    "marin": ("female", 195),
    "verse": ("male", 140),
    "cedar": ("male", 125),
}
_DEFAULTS = ("alloy", "default", "")
STOCK_VOICES = (*_DEFAULTS, *_CHARACTERS)

_LOWEST_FEMALE_HZ = 160  # For speakers whose sex is not known.


@functools.lru_cache
def stock_speakers(voice: Voice) -> dict[str, str]:
    """For each name, the nearest in pitch of the best speakers of its sex that is still free."""
    details = voice.speaker_details
    sexes = {
        speaker: each.sex or ("female" if each.pitch_hz >= _LOWEST_FEMALE_HZ else "male")
        for speaker, each in details.items()
    }
    chosen = dict.fromkeys(_DEFAULTS, voice.speakers[0])
    for name, (sex, pitch_hz) in _CHARACTERS.items():
        fitting = [speaker for speaker in details if sexes[speaker] == sex] or list(details)
        free = [speaker for speaker in fitting if speaker not in chosen.values()]
        waiting = [
            other for other, (s, _) in _CHARACTERS.items() if s == sex and other not in chosen
        ]
        distances = {
            speaker: abs(math.log(max(details[speaker].pitch_hz, 1) / pitch_hz))
            for speaker in free[: len(waiting)] or fitting
        }
        chosen[name] = min(distances, key=distances.__getitem__)
    return chosen
