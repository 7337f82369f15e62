"""What a new run starts from and inherits: another voice, a preset to suit it, and a vocoder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tacotron_tf.config import apply_overrides, flatten, from_dict, require, to_dict
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import BUNDLED, StoredVoice, is_word, read_voice, ready_voices
from tacotron_tf.formats.voice_spec import ACOUSTIC, ENCODER, VOCODER, VoiceSpec, join_credits
from tacotron_tf.models.registry import network_settings
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.assembly import only, read_vocoder, untrained_family
from tacotron_tf.workflows.hparams import DEFAULT_PRESET, Hparams, Inherited, load_hparams
from tacotron_tf.workflows.train import settings
from tacotron_tf.workflows.train.settings import TrainRequest, chosen_settings, with_given_vocoder

logger = logging.getLogger(__name__)

# For a voice that can read the corpus's text, for one that cannot, and for `--keep_speakers`.
TUNE, TRANSFER, ADD_SPEAKER = "fastpitch_tune", "fastpitch_transfer", "fastpitch_add_speaker"
# These take their networks' sizes from the voice that they start from.
TUNING_PRESETS = (TUNE, TRANSFER, ADD_SPEAKER, "fastpitch_small_tune")
# The settings of FastPitch that no weight depends on, and that a tuning preset therefore chooses.
_FREE = ("dropout", "sharpening", "liveliness", "smoothing")

_BUILT_ON = "This voice is built on others, whose credits follow."


def starting_point(
    request: TrainRequest, store: FeatureStore | None
) -> tuple[StoredVoice | None, Hparams]:
    """The voice whose weights a new run takes, if any, and the run's settings."""
    given, overrides = request.init_from, request.overrides
    start = read_voice(given) if isinstance(given, str) else given
    named, in_file = settings.split_model(request.model)
    takes_sizes = named in TUNING_PRESETS or (start and request.model == DEFAULT_PRESET)
    if request.model and not takes_sizes:
        return start, chosen_settings(request.model, overrides)

    asked = {**in_file, **overrides}
    features = {key: value for key, value in asked.items() if key.startswith(("text", "mel"))}
    corpus = store or load_hparams(DEFAULT_PRESET, features)
    name = given if isinstance(given, str) else "the model" if start else _ready_for(corpus.text)
    base = start or read_voice(name)
    sizes = _sizes(base.spec)
    changed = [
        key
        for key, value in asked.items()
        if key.startswith(ACOUSTIC) and not key.endswith(_FREE) and sizes.get(key) != value
    ]
    if not sizes or changed or base.spec.mel != corpus.mel:
        reason = f"the setting {changed[0]}" if changed else "this corpus's features"
        if named in TUNING_PRESETS:
            raise SettingsError(f"{named} needs a FastPitch to tune that fits {reason}.")
        if not start:
            logger.info("%s does not fit %s, so the run starts from nothing.", name, reason)
        return start, chosen_settings(DEFAULT_PRESET, overrides)

    if not request.keep_speakers:
        sizes = {k: v for k, v in sizes.items() if not (k.endswith(_FREE) or ".identity." in k)}
    is_whole = not (request.init_include or request.init_exclude or request.encoder)
    preset = TUNE if is_whole and reads_alike(base.spec.text, corpus.text) else TRANSFER
    preset = named or (ADD_SPEAKER if request.keep_speakers else preset)
    hint = "" if start else f" --model {DEFAULT_PRESET} starts from nothing."
    logger.info("Fine-tuning %s with the preset %s.%s", name, preset, hint)
    return base, chosen_settings(preset, overrides, sizes | in_file)


def choose_vocoder(
    request: TrainRequest, hparams: Hparams, start: StoredVoice | None
) -> tuple[Hparams, StoredVoice | None]:
    """The vocoder that the run takes as it is, if any, and the settings with that one in place."""
    if request.vocoder and is_word(request.vocoder, "train"):
        require(hparams.trains(VOCODER), "--vocoder train needs a model with that stage.")
        return hparams, None
    if request.vocoder and untrained_family(request.vocoder):
        return with_given_vocoder(hparams, None), None
    if request.vocoder:
        vocoder = read_vocoder(request.vocoder)
    elif request.keep_speakers and start:  # Another would change how they sound.
        if VOCODER not in start.spec.networks:
            return with_given_vocoder(hparams, None), None
        vocoder = only(start, VOCODER)
    elif hparams.acoustic and hparams.vocoder:
        vocoder = read_vocoder(BUNDLED)
        universal = network_settings(vocoder.spec.vocoder.settings, VOCODER)
        fits = (hparams.vocoder.family, hparams.mel) == (universal.family, vocoder.spec.vocoder.mel)
        names_it = hparams.vocoder == universal and not hparams.trains(VOCODER)
        if not fits or (_describes_a_vocoder(request) and not names_it):
            return hparams, None
        logger.info("Speaking through the universal vocoder. --vocoder train would train one.")
    else:
        return hparams, None
    return with_given_vocoder(hparams, vocoder.spec.vocoder.settings), vocoder


def reads_alike(one: TextSettings, other: TextSettings) -> bool:
    """Whether the two make the same symbols of a text, but for a lexicon or a region."""

    def reading(text: TextSettings) -> tuple[object, ...]:
        return text.base_language, text.resolved_mode, text.cleaners, text.nvidia

    return reading(one) == reading(other)


def _ready_for(text: TextSettings) -> str:
    voices, language = ready_voices(), text.base_language
    names = [name for name, spec in voices.items() if spec.text.base_language == language]
    return names[0] if names and BUNDLED.name not in names else BUNDLED.name


def _sizes(spec: VoiceSpec) -> dict[str, Any]:
    """The overrides that give a tuning preset this voice's networks. Empty for no FastPitch."""
    networks = {
        role: to_dict(network_settings(network.settings, role))
        for role, network in spec.networks.items()
    }
    if networks.get(ACOUSTIC, {}).get("family") != "fastpitch":
        return {}
    sizes = flatten(networks[ACOUSTIC], ACOUSTIC)
    if networks.get(VOCODER, {}).get("family") == "source_filter":
        sizes[VOCODER] = networks[VOCODER]
    return sizes


def _describes_a_vocoder(request: TrainRequest) -> bool:
    """Whether the user's own settings or patterns say anything of a vocoder to train."""
    own = {**settings.split_model(request.model)[1], **request.overrides}
    names = [key for key, value in own.items() if value is not None]
    names += [*request.init_include, *request.init_exclude]
    return any(name.startswith((VOCODER, f"stages.{VOCODER}")) for name in names)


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
        credit = join_credits(*(voice.spec.credit for voice in voices))
        inherited = replace(inherited, credit=credit and join_credits(_BUILT_ON, credit))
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
