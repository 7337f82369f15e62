"""What `train` is asked for, and what a given model or an imported voice adds to that."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tacotron_tf import config
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.formats.voice_folder import SPEC_FILE, StoredVoice, read_voice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, VoiceSpec, decode_spec
from tacotron_tf.models.registry import MODELS
from tacotron_tf.presets import presets
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.voice.assembly import is_keras_model
from tacotron_tf.workflows.hparams import DEFAULT_PRESET, RECIPE_FILE, load_hparams
from tacotron_tf.workflows.keywords import SOURCES, Keywords

logger = logging.getLogger(__name__)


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
