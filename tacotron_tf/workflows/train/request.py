"""What `train` is asked for, apart from where and how it is launched."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tacotron_tf import config
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.formats.voice_folder import SPEC_FILE, StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, decode_spec
from tacotron_tf.workflows.keywords import SOURCES, Keywords
from tacotron_tf.workflows.ship.import_recipe import RECIPE_FILE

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
