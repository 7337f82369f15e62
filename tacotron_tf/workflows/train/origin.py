"""What a new run starts from: another voice, the preset that suits it, and a vocoder."""

import logging
from typing import Any

from tacotron_tf import config
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import BUNDLED, StoredVoice, is_word, read_voice, ready_voices
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, VoiceSpec
from tacotron_tf.models.registry import network_settings
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.voice.assembly import only, read_vocoder, untrained_family
from tacotron_tf.workflows.hparams import DEFAULT_PRESET, Hparams, load_hparams
from tacotron_tf.workflows.train.request import TrainRequest
from tacotron_tf.workflows.train.settings import chosen_settings, split_model, with_given_vocoder

logger = logging.getLogger(__name__)

# For a voice that can read the corpus's text, for one that cannot, and for `--keep_speakers`.
TUNE, TRANSFER, ADD_SPEAKER = "fastpitch_tune", "fastpitch_transfer", "fastpitch_add_speaker"
# These take their networks' sizes from the voice that they start from.
TUNING_PRESETS = (TUNE, TRANSFER, ADD_SPEAKER, "fastpitch_small_tune")
# The settings of FastPitch that no weight depends on, and that a tuning preset therefore chooses.
_FREE = ("dropout", "sharpening", "liveliness", "smoothing")


def starting_point(
    request: TrainRequest, store: FeatureStore | None
) -> tuple[StoredVoice | None, Hparams]:
    """The voice whose weights a new run takes, if any, and the run's settings."""
    given, overrides = request.init_from, request.overrides
    start = read_voice(given) if isinstance(given, str) else given
    named, in_file = split_model(request.model)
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
        config.require(
            named not in TUNING_PRESETS, f"{named} needs a FastPitch to tune that fits {reason}."
        )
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
        config.require(hparams.trains(VOCODER), "--vocoder train needs a model with that stage.")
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
        role: config.to_dict(network_settings(network.settings, role))
        for role, network in spec.networks.items()
    }
    if networks.get(ACOUSTIC, {}).get("family") != "fastpitch":
        return {}
    sizes = config.flatten(networks[ACOUSTIC], ACOUSTIC)
    if networks.get(VOCODER, {}).get("family") == "source_filter":
        sizes[VOCODER] = networks[VOCODER]
    return sizes


def _describes_a_vocoder(request: TrainRequest) -> bool:
    """Whether the user's own settings or patterns say anything of a vocoder to train."""
    own = {**split_model(request.model)[1], **request.overrides}
    names = [key for key, value in own.items() if value is not None]
    names += [*request.init_include, *request.init_exclude]
    return any(name.startswith((VOCODER, f"stages.{VOCODER}")) for name in names)
