"""What to tell a speaker about the room, and about a take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import soxr

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.quality import REMEDIES, find_faults, measure_quality
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.alignment.aligner import Utterance, align, timbre
from tacotron_tf.corpus.alignment.hmm import PRIOR_STATES, Gaussians, Inventory, prior_means
from tacotron_tf.errors import AudioError
from tacotron_tf.recording.prompts import RecordingPrompt
from tacotron_tf.text.symbols import ARPABET, SymbolTable

SHORTEST_SECONDS = 0.4

_NOISY_ROOM_DB, _QUIET_ROOM_DB = -45, -55  # Well-recorded speech lies near -24 dBFS.
_LEAST_RISE_DB = 4  # Of speech over what lies between its words.
_EDGE_STEPS = 12  # Longer than a key's click.
_EDGE_RANGE_DB, _EDGE_ABOVE_NOISE_DB = 18, 6
_MOST_SOUNDS_A_SECOND = 26  # Quick readers reach 17.

_SHUFFLES = 12
_FEWEST_PHONEMES = 6  # With fewer, a shuffle is too like the sentence.
_SPEECH_DB = -24
# A right take usually has a contrast of 1.6 to 2.3. Another sentence, or no speech, has about 1.05.
_LEAST_CONTRAST, _CHANCE_CONTRAST = 1.3, 1.1
_SHARE_OF_USUAL_CONTRAST, _FEWEST_FOR_USUAL = 0.85, 3


class Review(NamedTuple):
    speech_seconds: float  # Without the silence at both ends.
    faults: dict[str, str]  # By kind: what is wrong, and what to do about it.
    contrast: float | None = None  # See `sentence_contrast`.

    def held_to(self, least_contrast: float) -> "Review":
        """With the fault of not matching its sentence, if it falls short."""
        if self.contrast is None or self.contrast >= least_contrast:
            return self
        mismatched = {"mismatched": "It does not sound like this sentence."}
        return self._replace(faults=mismatched | self.faults)


def review_room(audio: np.ndarray, rate: int) -> tuple[str, str]:
    """A level ("good", "warn" or "bad"), and what to say."""
    level = measure_quality(audio, rate).level_db
    if level < conditioning.DIGITAL_SILENCE_DB:
        return "warn", "The microphone sends no sound at all. Check that it is not muted."
    if level < _QUIET_ROOM_DB:
        return "good", f"The room is quiet, at {level:.0f} dBFS."
    if level < _NOISY_ROOM_DB:
        return "warn", f"The room has some noise, at {level:.0f} dBFS. Stay near the microphone."
    return "bad", f"The room is noisy, at {level:.0f} dBFS. {REMEDIES['noisy']}"


def review_take(audio: np.ndarray, rate: int, prompt: RecordingPrompt | None) -> Review:
    """Raises `AudioError` if it holds no speech. `prompt` is None for a take of another list."""
    if len(audio) < SHORTEST_SECONDS * rate:
        raise AudioError("The take was cut off: it is too short to hold a sentence.")
    filtered = conditioning.remove_rumble(audio, rate)
    levels = conditioning.step_levels(filtered, rate)
    loud, noise = conditioning.loud_level(levels), float(np.percentile(levels, 10))
    if loud < max(conditioning.SILENT_DB, noise + _LEAST_RISE_DB):
        raise AudioError(
            f"No speech was heard: the take is too quiet, or all noise. {REMEDIES['quiet']}"
        )
    start, stop = conditioning.speech_bounds(filtered, rate)
    seconds = (stop - start) / rate

    found = find_faults(measure_quality(audio, rate))
    faults: dict[str, str] = {kind: f"{reason} {REMEDIES[kind]}" for kind, reason in found}
    edge_limit = max(loud - _EDGE_RANGE_DB, noise + _EDGE_ABOVE_NOISE_DB)
    if np.median(levels[:_EDGE_STEPS]) > edge_limit:
        faults["cut_off"] = "The start is cut off. Wait a moment before you speak."
    elif np.median(levels[-_EDGE_STEPS:]) > edge_limit:
        faults["cut_off"] = "The end is cut off. Wait a moment before you stop."
    elif prompt and len(prompt.sounds) / seconds > _MOST_SOUNDS_A_SECOND:
        faults["cut_off"] = "The take seems cut off: it is too short for this sentence."
    contrast = sentence_contrast(filtered[start:stop], rate, prompt.phonemes) if prompt else None
    return Review(seconds, faults, contrast)


def sentence_contrast(speech: np.ndarray, rate: int, phonemes: Sequence[str]) -> float | None:
    """How many times better trimmed speech aligns with its phonemes than with them shuffled.

    None if the sentence is too short to tell.
    """
    places = [place for place, name in enumerate(phonemes) if not SymbolTable.is_pause(name)]
    if len(places) < _FEWEST_PHONEMES:
        return None
    settings, inventory = MelSettings(), Inventory(ARPABET, PRIOR_STATES)
    levelled = conditioning.set_level(speech, rate, _SPEECH_DB)
    mel = log_mel(soxr.resample(levelled, rate, settings.sample_rate), settings)
    if len(mel) < PRIOR_STATES * len(places):  # No path crosses the chain.
        return 0.0
    utterance = Utterance.of(mel, timbre([mel]), inventory.chain(phonemes))
    means = prior_means(inventory, settings, len(mel))
    assert means is not None
    model = Gaussians.of(means, np.diag(utterance.frames.var(axis=0) + 1e-3))

    def shortfalls(order: Sequence[int]) -> np.ndarray:
        """[2]: the mean over the loud frames, and over all."""
        symbols = np.array(phonemes)
        symbols[places] = symbols[order]
        reordered = replace(utterance, chain=inventory.chain(symbols.tolist()))
        by_frame = align(model, reordered).shortfall
        return np.array([by_frame[utterance.is_speech].mean(), by_frame.mean()]) + 1e-3

    random = np.random.default_rng(0)
    shuffled = [shortfalls(random.permutation(places).tolist()) for _ in range(_SHUFFLES)]
    loud, overall = np.mean(shuffled, axis=0) / shortfalls(places)
    # Noise spoils the quiet frames. But a few loud ones, such as knocks, may fit by chance.
    return float(loud if overall > _CHANCE_CONTRAST else min(loud, overall))


def least_contrast(accepted: Sequence[Review]) -> float:
    """What a take must reach. It is less for an accent or a language far from the aligner's."""
    contrasts = [review.contrast for review in accepted if review.contrast]
    if len(contrasts) < _FEWEST_FOR_USUAL:
        return _LEAST_CONTRAST
    return min(_LEAST_CONTRAST, _SHARE_OF_USUAL_CONTRAST * float(np.median(contrasts)))
