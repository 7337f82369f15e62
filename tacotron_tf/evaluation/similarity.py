"""How much speech sounds like a corpus's speaker, by the bundled speaker encoder."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import AudioError
from tacotron_tf.evaluation.metrics import Rendition
from tacotron_tf.evaluation.prompts import Prompt, spread
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.voice.assembly import BUNDLED_ENCODER, read_encoder
from tacotron_tf.voice.reference import reference_mel

OTHER_SPEAKERS = BUNDLED_ENCODER / "other_speakers.npz"  # An embedding for each.

_ENROLMENT_CLIPS = 40
_SIMILAR_PERCENTILE = 95


@dataclass(frozen=True)
class SimilarityScale:
    """What real people score against the speaker."""

    own_recordings: float
    similar_people: float  # Only one other person in twenty scores more.
    other_people: float


class SpeakerSimilarity:
    """The cosine between the centroids of a voice's embeddings and of a speaker's.

    Single utterances would flatter a voice: it always speaks in the speaker's average manner, so it
    lies nearer their centroid than their own recordings do.

    Args:
        store: The speakers' recordings.
        default_speaker: For a prompt that names none. If `store` lacks them, its first is taken.
    """

    def __init__(self, store: FeatureStore, default_speaker: str) -> None:
        self._store = store
        self._speakers = {speaker.name: index for index, speaker in enumerate(store.speakers)}
        self._default = self._speakers.get(default_speaker, 0)
        self._embed = speech_embedder()
        self._enrolment = functools.cache(self._enrol)

    def scores(self, prompts: Sequence[Prompt], speech: Sequence[Rendition]) -> dict[int, float]:
        """By the prompt's index, scaled so that their mean is the cosine of the centroids.

        Silence has none, and nor has a speaker with fewer than two recordings.
        """
        spoken: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        for index, (prompt, utterance) in enumerate(zip(prompts, speech, strict=True)):
            if (embedding := self._embed(utterance.audio, utterance.rate)) is not None:
                spoken[self._speaker_of(prompt)][index] = embedding
        scores: dict[int, float] = {}
        for speaker, embeddings in spoken.items():
            if recordings := self._enrolment(speaker):
                length = np.linalg.norm(np.mean(list(embeddings.values()), axis=0))
                target = _centroid(recordings) / length
                scores |= {index: float(row @ target) for index, row in embeddings.items()}
        return scores

    def scale(self, prompts: Sequence[Prompt]) -> SimilarityScale | None:
        """A mean over the prompts' speakers, as the voice's similarity is."""
        with np.load(OTHER_SPEAKERS) as file:
            others = file["embeddings"].astype(np.float32)
        rows = []
        for prompt in prompts:
            if recordings := self._enrolment(self._speaker_of(prompt)):
                own = _own_similarity(recordings)
                cosines = others @ _centroid(recordings)
                rows.append((own, np.percentile(cosines, _SIMILAR_PERCENTILE), cosines.mean()))
        return SimilarityScale(*np.mean(rows, axis=0).tolist()) if rows else None

    def _speaker_of(self, prompt: Prompt) -> int:
        return self._speakers.get(prompt.speaker or "", self._default)

    def _enrol(self, speaker: int) -> list[np.ndarray]:
        """Embeddings of some of the speaker's recordings: at least two, or else none."""
        own = spread([c for c in self._store.all_clips if c.speaker == speaker], _ENROLMENT_CLIPS)
        waveforms = (self._store.read(clip, "waveform") for clip in own)
        embeddings = (self._embed(waveform, self._store.mel.sample_rate) for waveform in waveforms)
        usable = [embedding for embedding in embeddings if embedding is not None]
        return usable if len(usable) >= 2 else []


def speech_embedder() -> Callable[[np.ndarray, int], np.ndarray | None]:
    """From audio and its rate to the bundled encoder's embedding; None if silent or too short."""
    encoder = read_encoder()
    encode, mel = embedder(encoder), encoder.spec.mel

    def embed(audio: np.ndarray, rate: int) -> np.ndarray | None:
        try:
            return encode(reference_mel(resample(audio, rate, mel.sample_rate), mel))
        except AudioError:
            return None

    return embed


def embedder(encoder: StoredVoice) -> Callable[[np.ndarray], np.ndarray]:
    """From a log-mel to its embedding."""
    load_tensorflow()
    from tacotron_tf.voice.runtimes.keras_runtime import load_encoder

    return load_encoder(encoder)


def _own_similarity(recordings: Sequence[np.ndarray]) -> float:
    """What many further recordings of the speaker would score against the centroid of these.

    One half is compared with the other, and Spearman and Brown's formula allows for their size.
    """
    halves = max(float(_centroid(recordings[::2]) @ _centroid(recordings[1::2])), 0.0)
    return float(np.sqrt(2 * halves / (1 + halves)))


def _centroid(embeddings: Sequence[np.ndarray]) -> np.ndarray:
    total = np.sum(embeddings, axis=0)
    return total / np.linalg.norm(total)
