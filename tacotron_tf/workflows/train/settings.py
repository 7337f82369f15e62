"""What `train` is asked for, and the settings that follow from that, the run and its features."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from tacotron_tf import config
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.migrations import settings_with_new_defaults
from tacotron_tf.formats.voice_folder import StoredVoice, find_pretrained, is_word, read_voice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, VoiceSpec, decode_spec
from tacotron_tf.io.atomic import write_text
from tacotron_tf.io.folders import SPEC_FILE
from tacotron_tf.models.registry import MODELS, network_settings
from tacotron_tf.presets import Overrides, presets, read_preset
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.training.settings import UNITS
from tacotron_tf.voice.assembly import is_keras_model, read_vocoder, untrained_family
from tacotron_tf.workflows.hparams import (
    DEFAULT_PRESET,
    RECIPE_FILE,
    SETTINGS_FILE,
    Hparams,
    load_hparams,
)
from tacotron_tf.workflows.keywords import SOURCES, Keywords

logger = logging.getLogger(__name__)

_FIXED_SECTIONS = ("acoustic.", "vocoder.", "encoder.", "mel.", "text.")
_BUDGETS = [f"training.max_{unit}" for unit in UNITS]


@dataclass(frozen=True)
class TrainRequest:
    inputs: Sequence[Path]
    model: str | None = None  # None: the run's own settings, or those that tune a ready voice.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    vocoder: str | None = None
    init_from: str | StoredVoice | None = None
    init_include: Sequence[str] = ()
    init_exclude: Sequence[str] = ()
    keep_speakers: bool = False
    export_best: Path | None = None  # A folder for numbered SavedModels.
    encoder: str | None = None
    noise: Path | None = None
    reverberation: Path | None = None
    unpaired: Path | None = None
    # From Python alone: Keras callbacks, and a Keras optimiser, its name, or a dict by stage.
    callbacks: Sequence[Any] = ()
    optimizer: Any = None

    @classmethod
    def from_keywords(cls, keywords: Keywords) -> "TrainRequest":
        overrides, reading = keywords.overrides(), keywords.reading()
        return cls(keywords["input"], keywords["model"], overrides, reading, **keywords.of(SOURCES))


def following_recipe(request: TrainRequest) -> TrainRequest:
    """An imported voice brings its recipe and vocoder. Under another --model, just its features."""
    if not isinstance(request.init_from, str):
        return request
    folder = Path(request.init_from).expanduser()
    if not (path := folder / RECIPE_FILE).is_file():
        return request
    recipe = config.read_yaml(path)
    sections = [name for name in ("mel", "text", "corpus") if name in recipe]
    # As overrides, these also refuse features that were prepared in another way.
    kept = config.flatten({name: recipe[name] for name in sections})
    kept.pop("mel.framing", None)  # A HiFi-GAN may learn from an acoustic model's own frames.
    request = dataclasses.replace(request, overrides={**kept, **request.overrides})
    if request.model:
        logger.info("Taking the settings of %s from %s.", ", ".join(sections), path)
        return request
    logger.info("Following %s.", path)
    spec, _ = decode_spec((folder / SPEC_FILE).read_bytes(), folder / SPEC_FILE)
    own_vocoder = str(folder) if {ACOUSTIC, VOCODER} <= spec.networks.keys() else None
    return dataclasses.replace(request, model=str(path), vocoder=request.vocoder or own_vocoder)


def following_model(request: TrainRequest) -> TrainRequest:
    """Takes a Keras model's weights, and if it is `model`, its settings and frozen layers too."""
    given = next(filter(is_keras_model, (request.model, request.init_from)), None)
    if given is None:
        return request
    load_tensorflow()
    from tacotron_tf.layers.weights import named_weights
    from tacotron_tf.models.loading import read_keras_file, stored_voice

    model: Any = read_keras_file(given) if isinstance(given, str) else given
    voice = stored_voice(model)
    if given is not request.model:
        return dataclasses.replace(request, init_from=voice)
    config.require(not request.init_from, "A model brings its own weights. Leave --init_from out.")
    config.require(
        type(model) is MODELS[model.settings.family],  # The run builds it again, by its family.
        f"Give {type(model).__name__} a family of its own, with @tacotron_tf.register_model.",
    )
    ((role, network),) = voice.spec.networks.items()
    preset, own = _recipe_for(voice.spec, role, model.settings)
    own |= {role: dict(network.settings)} if preset else config.flatten(network.settings, role)
    own |= config.flatten(config.to_dict({"mel": network.mel, "text": voice.spec.text}))
    if not all(layer.trainable for layer in model._flatten_layers()):
        own["freeze"] = [n for n, w in named_weights({role: model}).items() if not w.trainable]
    overrides = {**own, **request.overrides}
    return dataclasses.replace(request, model=preset, init_from=voice, overrides=overrides)


def take_weights(model: Any, run_dir: Path) -> None:
    """Gives the model what it learnt, unless the corpus had other symbols or speakers than it."""
    from tacotron_tf.layers.weights import assign_weights

    (spec, weights), context = read_voice(run_dir), model.context
    fits = (spec.symbols, spec.speakers) == (context.symbols, context.speakers)
    if fits or model.role != ACOUSTIC:
        assign_weights({model.role: model}, weights)


def _recipe_for(spec: VoiceSpec, role: str, settings: Any) -> tuple[str | None, dict[str, Any]]:
    """A preset that trains such a network, and changes to it. None is for fine-tuning."""
    if spec.credit and spec.networks[role].family == "fastpitch":  # It comes from a ready voice.
        return None, {}
    for name in sorted(presets(), key=lambda name: (not name.endswith("_small"), len(name))):
        trains, network = next(iter(load_hparams(name).networks.items()))
        if trains == role and isinstance(settings, type(network)):
            return name, {}
    config.require(role == ACOUSTIC, "No preset trains this model. Give a YAML file as `model`.")
    return DEFAULT_PRESET, {"stages": {ACOUSTIC: {"task": {"name": "acoustic"}}}}


def chosen_settings(model: str, overrides: Overrides, under: Overrides | None = None) -> Hparams:
    """A budget among the overrides replaces any other, whatever its unit. `under` applies first."""
    cleared = dict.fromkeys(_BUDGETS) if any(overrides.get(name) for name in _BUDGETS) else {}
    data = read_preset(model, {**(under or {}), **cleared, **overrides})
    hparams = config.from_dict(Hparams, data)
    if not any(getattr(hparams.training, f"max_{unit}") for unit in UNITS):
        raise SettingsError(f"{model} sets no budget. Give --max_minutes or --max_steps.")
    return hparams


def split_model(model: str | None) -> tuple[str | None, dict[str, Any]]:
    """The preset that `--model` names or extends, if any, and what its own file says."""
    if not model or model in presets():
        return model, {}
    read_preset(model)  # Refuses a file that is missing, or that extends no preset.
    own = config.flatten(config.read_yaml(Path(model)))
    return own.pop("extends", None), own


def resumed_settings(request: TrainRequest, own_file: Path) -> Hparams:
    """The run's own settings win over a preset's name and over a ready voice's vocoder.

    Both change between releases. Only what the user's file and overrides say changes the settings.
    """
    pinned = settings_with_new_defaults(config.read_yaml(own_file))
    own, (preset, in_file) = load_hparams(str(own_file), pinned), split_model(request.model)
    if own.trains(VOCODER):
        in_file = pinned | in_file
    if preset and "acoustic.family" not in {**in_file, **request.overrides}:
        named, begun = (next(iter(each.networks.values())) for each in (load_hparams(preset), own))
        config.require(
            isinstance(begun, type(named)),
            f"This run trains a {begun.family}, and {preset} does not. Give a new --run_dir.",
        )
    model = request.model if request.model and not preset else str(own_file)
    dropped = () if own.trains(VOCODER) or model == request.model else "stages.vocoder."
    overrides, under = (
        {key: value for key, value in each.items() if not key.startswith(dropped)}
        for each in (request.overrides, in_file)
    )
    hparams = dataclasses.replace(chosen_settings(model, overrides, under), inherited=own.inherited)
    given = request.vocoder
    if given and not (find_pretrained(given) or is_word(given, "train")):
        vocoder = None if untrained_family(given) else read_vocoder(given).spec.vocoder.settings
        return with_given_vocoder(hparams, vocoder)
    if own.acoustic and not own.trains(VOCODER):
        return with_given_vocoder(hparams, config.to_dict(own.vocoder))
    return hparams


def with_given_vocoder(hparams: Hparams, settings: Mapping[str, Any] | None) -> Hparams:
    """Drops the stages that train a vocoder. The others share their budget."""
    stages = {name: s for name, s in hparams.stages.items() if s.task.trains != VOCODER}
    config.require(stages, "This model trains only a vocoder. Leave --vocoder out.")
    vocoder = network_settings(settings, VOCODER) if settings else None
    return dataclasses.replace(hparams, stages=stages, vocoder=vocoder)


def with_features(hparams: Hparams, store: FeatureStore, overrides: Mapping[str, Any]) -> Hparams:
    """Prepared features bring their own mel and text settings, which no flag can change."""
    adopted = dataclasses.replace(hparams, mel=store.mel, text=store.text)
    for name, (asked, prepared) in config.changes(hparams.flat, adopted.flat).items():
        if name in overrides:
            raise SettingsError(
                f"{store.path} was prepared with {name}={prepared}, not {asked}. "
                "Prepare it again with that setting, or give the recordings as --input."
            )
        logger.info("Taking %s=%s from the prepared features.", name, prepared)
    return adopted


def within_streams(hparams: Hparams, store: FeatureStore) -> Hparams:
    """Refuses a stage whose features the store lacks. Without audio, no vocoder is trained."""
    if "waveform" not in store.streams and hparams.acoustic and hparams.trains(VOCODER):
        logger.warning(
            "These features have no audio, so no vocoder is trained. "
            "Give one to synthesize as --vocoder."
        )
        hparams = with_given_vocoder(hparams, None)
    for name, stage in hparams.stages.items():
        for stream in sorted(hparams.streams(stage) - store.streams.keys()):
            raise SettingsError(
                f"Stage {name} needs '{stream}', which {store.path} lacks. "
                "Prepare the recordings, with their transcripts, for this --model."
            )
    return hparams


def architecture(hparams: Hparams) -> dict[str, Any]:
    """The settings that a checkpoint's weights depend on."""
    fixed = {
        name: value
        for name, value in hparams.flat.items()
        if name.startswith(_FIXED_SECTIONS) and "dropout" not in name
    }
    stages = [f"{name}:{stage.task.name}" for name, stage in hparams.stages.items()]
    layout = {"networks": list(hparams.networks), "stages": stages, "freeze": list(hparams.freeze)}
    return layout | fixed


def store_settings(hparams: Hparams, run_dir: Path) -> None:
    """Says where the settings of a new run are, or what has changed since the last start."""
    path = run_dir / SETTINGS_FILE
    if path.exists():
        before = config.flatten(config.read_yaml(path))
        for name, (old, new) in config.changes(before, hparams.flat).items():
            logger.info("Changed %s from %s to %s.", name, old, new)
    else:
        networks = ", ".join(network.family for network in hparams.networks.values())
        logger.info("Networks: %s. Every setting is in %s.", networks, path)
    write_text(path, yaml.safe_dump(config.to_dict(hparams), sort_keys=False, allow_unicode=True))
