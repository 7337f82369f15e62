"""What a speaker encoder tells a run: its clips' embeddings, and whom its speakers sound like."""

import functools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.evaluation.prompts import spread
from tacotron_tf.evaluation.similarity import speech_embedder
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.models.base import by_pitch
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.text.g2p.similar_sounds import similar_symbols
from tacotron_tf.voice.assembly import fingerprint
from tacotron_tf.voice.backend import row, vocode
from tacotron_tf.voice.options import Options, SpeakerInputs
from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend, load_encoder

logger = logging.getLogger(__name__)

_CANDIDATES = 16  # For each new speaker, those of the voice who are nearest in pitch.
_RECORDINGS = 8  # Of each new speaker.
_SENTENCES = 2  # Spoken by each of the voice's speakers.
_LONGEST_SENTENCE = 80  # Symbols.


def clip_embeddings(
    encoder: StoredVoice, store: FeatureStore, run_dir: Path
) -> dict[str, np.ndarray]:
    """Each clip's embedding, by its id. The run's folder keeps them, to spare a restart."""
    path = run_dir / "embeddings" / f"{fingerprint(encoder)}-{store.fingerprint}.npy"
    try:
        rows = np.load(path)
    except (FileNotFoundError, EOFError, ValueError):
        logger.info("Embedding %d clips.", len(store.all_clips))
        embed, mel = load_encoder(encoder), encoder.spec.mel
        clips = (store.read(clip, "waveform") for clip in store.all_clips)
        clips = (resample(audio, store.mel.sample_rate, mel.sample_rate) for audio in clips)
        rows = np.array([embed(log_mel(audio, mel)) for audio in clips])
        with atomic_file(path) as temporary:
            np.save(temporary, rows)
    return {clip.id: row for clip, row in zip(store.all_clips, rows, strict=True)}


def similar_speakers(voice: StoredVoice, store: FeatureStore) -> dict[str, str]:
    """For each speaker of `store` that `voice` lacks, the name of the nearest that it has.

    The bundled speaker encoder compares their recordings with the voice's speech. Without audio on
    both sides, mean pitch decides.
    """
    known = voice.spec.speakers
    if len(known) < 2 or ACOUSTIC not in voice.spec.networks:
        return {}
    names = voice.spec.speaker_names
    added = {index: each for index, each in enumerate(store.speakers) if each.name not in names}
    candidates = {each.name: by_pitch(each, known)[:_CANDIDATES] for each in added.values()}
    nearest = {name: others[0] for name, others in candidates.items()}
    if not added or "waveform" not in store.streams or VOCODER not in voice.spec.networks:
        return nearest

    embed, backend = speech_embedder(), KerasBackend.load(voice)

    def centroid(clips: Iterable[np.ndarray], rate: int) -> np.ndarray:
        """A unit embedding, or 0 if no clip holds enough speech."""
        embeddings = (embed(audio, rate) for audio in clips)
        total = np.sum([each for each in embeddings if each is not None], axis=0)
        return total / max(float(np.linalg.norm(total)), 1e-9)

    rate, sentences = voice.spec.mel.sample_rate, list(_sentences(voice, store))
    spoken = functools.cache(lambda name: centroid(_speech(voice, backend, name, sentences), rate))
    for index, speaker in added.items():
        clips = spread([clip for clip in store.all_clips if clip.speaker == index], _RECORDINGS)
        recorded = centroid((store.read(clip, "waveform") for clip in clips), store.mel.sample_rate)
        cosines = {name: np.sum(spoken(name) * recorded) for name in candidates[speaker.name]}
        nearest[speaker.name] = max(cosines, key=cosines.__getitem__)
    return nearest


def _sentences(voice: StoredVoice, store: FeatureStore) -> Iterator[list[int]]:
    """Some of the corpus's transcripts, in the voice's ids. So the two languages may differ."""
    table = voice.spec.symbols
    symbols = similar_symbols(store.symbols, store.text, table, voice.spec.text)
    for clip in spread(store.all_clips, _SENTENCES):
        names = (store.symbols.symbols[index] for index in clip.symbols[:_LONGEST_SENTENCE])
        near = (each for name in names for each in symbols.get(name, [name]))
        yield table.ids([name for name in near if name in table])


def _speech(
    voice: StoredVoice, backend: KerasBackend, speaker: str, sentences: Iterable[list[int]]
) -> Iterator[np.ndarray]:
    who = SpeakerInputs(voice.spec, backend).inputs(Options(speaker=speaker))
    for ids in filter(None, sentences):
        controls = {n: np.full((1, len(ids)), x, np.float32) for n, x in NEUTRAL_CONTROLS.items()}
        text = {"symbols": np.array([ids], np.int32), "lengths": row(len(ids))}
        predicted = backend.predict({**who, **controls, **text, "seed": row(0)})
        yield from (audio for _, audio in vocode(backend, predicted, seed=0))
