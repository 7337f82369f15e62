"""The other voices that a run takes weights from, and what it inherits of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VoiceSpec
from tacotron_tf.models.registry import network_settings
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.workflows.hparams import Hparams, Inherited
from tacotron_tf.workflows.train.origin import reads_alike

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
