"""The other voices that a run draws on: what it inherits of them, and its speaker encoder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.config import apply_overrides, from_dict, require, to_dict
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, ENCODER, VoiceSpec
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.models.registry import network_settings
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.assembly import fingerprint
from tacotron_tf.workflows.hparams import Hparams, Inherited
from tacotron_tf.workflows.train.origin import reads_alike

logger = logging.getLogger(__name__)

_BUILT_ON = "This voice is built on others, whose credits follow."


@dataclass(frozen=True)
class Sources:
    init_from: StoredVoice | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    vocoder: StoredVoice | None = None  # Taken as it is, in place of training one.
    encoder: StoredVoice | None = None  # Never trained further; the voice carries it.
    extras: Extras = field(default_factory=Extras)


def inheriting(
    hparams: Hparams, store: FeatureStore, sources: Sources, keep_speakers: bool
) -> Hparams:
    """The settings of a new run, with the credits, symbols and speakers that it inherits."""
    start, inherited = sources.init_from, hparams.inherited
    if voices := [voice for voice in (start, sources.vocoder) if voice]:
        lines = [line for voice in voices for line in voice.spec.credit.splitlines()]
        lines = [_BUILT_ON, *lines] if lines else []
        inherited = replace(inherited, credit="\n".join(dict.fromkeys(lines)))
    if start and hparams.acoustic and reads_alike(start.spec.text, store.text):
        # A few minutes of speech lack sounds that the voice knows, and teach no new mark.
        table = start.spec.symbols
        is_gentle = keep_speakers or hparams.freeze
        table = table if is_gentle else table.extended(store.symbols.symbols)
        inherited = replace(inherited, symbols=table.symbols)
    if keep_speakers and not inherited.speakers:
        kept = _kept_voice(hparams, store, start)
        inherited = replace(inherited, speakers=kept.speakers, speaker_notes=kept.speaker_notes)
    return replace(hparams, inherited=inherited)


def with_inherited(store: FeatureStore, inherited: Inherited) -> FeatureStore:
    """The same clips, in the voice's symbols. Kept speakers come after the corpus's own."""
    if inherited.symbols:
        store = store.with_symbols(SymbolTable(inherited.symbols))
    return replace(store, speakers=store.speakers + inherited.speakers)


def _kept_voice(hparams: Hparams, store: FeatureStore, start: StoredVoice | None) -> VoiceSpec:
    """Refuses whatever would change a speaker who is to be kept."""
    source, acoustic = start and start.spec.networks.get(ACOUSTIC), hparams.acoustic
    is_same = source and acoustic == network_settings(source.settings, ACOUSTIC)
    if not (start and acoustic and is_same and acoustic.adds_speaker_to_symbols):
        raise SettingsError(
            "--keep_speakers adds a speaker to the FastPitch that a new run starts from, and "
            "changes none of its settings. Leave out --model, and --hparams of acoustic or mel."
        )
    require(
        reads_alike(start.spec.text, store.text),
        "--keep_speakers needs a voice that reads the corpus's language with the same symbols.",
    )
    optimizers = (stage.optimizer or hparams.optimizer for stage in hparams.stages.values())
    require(
        not any(optimizer.weight_decay for optimizer in optimizers),
        "Weight decay would change the speakers that --keep_speakers keeps. Set it to 0.",
    )
    for name in sorted({s.name for s in store.speakers} & {s.name for s in start.spec.speakers}):
        raise SettingsError(f"That voice has a speaker {name}. Name yours with --speaker.")
    return start.spec


def conditioned_on(hparams: Hparams, encoder: StoredVoice) -> Hparams:
    """The settings, with the acoustic model sized for this encoder's embeddings."""
    require(hparams.conditioning, "This model has no acoustic network. Leave --encoder out.")
    size = {"acoustic.identity.embedding": encoder.spec.networks[ENCODER].settings["size"]}
    return from_dict(Hparams, apply_overrides(to_dict(hparams), size))


def clip_embeddings(
    encoder: StoredVoice, store: FeatureStore, run_dir: Path
) -> dict[str, np.ndarray]:
    """Each clip's embedding, by its id. The run's folder keeps them, to spare a restart."""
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
