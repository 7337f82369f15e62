"""A speaker encoder's place in a run: as what is trained, or as what a voice is conditioned on."""

import logging
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.config import apply_overrides, from_dict, require, to_dict
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import StoredVoice, read_voice, write_voice
from tacotron_tf.formats.voice_spec import ENCODER
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.training.callbacks.callback import Callback, Event
from tacotron_tf.voice.assembly import fingerprint
from tacotron_tf.workflows.hparams import Hparams

logger = logging.getLogger(__name__)


class KeepBest(Callback):
    """Copies the run's encoder to `best/` whenever validation finds it better than before."""

    def __init__(self, run_dir: Path) -> None:
        self._run_dir = run_dir

    def on_event(self, event: Event) -> None:
        if event.name == "checkpoint" and event.details["best"]:
            write_voice(self._run_dir / "best", *read_voice(self._run_dir / "voice"))


def conditioned_on(hparams: Hparams, encoder: StoredVoice) -> Hparams:
    require(
        hparams.conditioning is not None, "This model has no acoustic network. Leave --encoder out."
    )
    size = encoder.spec.networks[ENCODER].settings["size"]
    return from_dict(
        Hparams, apply_overrides(to_dict(hparams), {"acoustic.identity.embedding": size})
    )


def clip_embeddings(
    encoder: StoredVoice, store: FeatureStore, run_dir: Path
) -> dict[str, np.ndarray]:
    """By clip id. They are kept in the run's folder, to spare a restart the work."""
    from tacotron_tf.voice.runtimes.keras_runtime import load_encoder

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
