"""The preset that lies in an imported voice's folder, and how `train --init_from` follows it."""

import dataclasses
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from tacotron_tf import config
from tacotron_tf.importers.network import Imported
from tacotron_tf.storage.atomic import write_text
from tacotron_tf.voice.folder import SPEC_FILE
from tacotron_tf.voice.spec import ACOUSTIC, VOCODER, decode_spec
from tacotron_tf.workflows.hparams import Hparams, presets

if TYPE_CHECKING:
    from tacotron_tf.workflows.train import TrainRequest

logger = logging.getLogger(__name__)

RECIPE_FILE = "fine_tune.yaml"
FINE_TUNING_STEPS = 5000

_HEADING = "# Fine-tunes this {title}. `tacotron-tf train --init_from THIS_FOLDER` follows it.\n"
_AS_RECORDED = {"level": False, "trim": False, "denoise": False}  # As the original heard its clips.


def write_recipe(folder: Path, imported: Imported) -> None:
    preset = config.read_yaml(presets()[imported.preset])
    stages = config.from_dict(Hparams, preset).stages
    own = [name for name, stage in stages.items() if stage.task.trains == imported.role]
    parts = {imported.role: imported.settings, "mel": imported.mel}
    if imported.role == ACOUSTIC:
        parts["text"] = imported.text
    recipe = {
        **config.to_dict(parts),
        "corpus": _AS_RECORDED,
        **{name: preset[name] for name in ("optimizer", "data")},
        "stages": {name: preset["stages"][name] for name in own},
        "training": {"max_steps": FINE_TUNING_STEPS},
    }
    recipe = config.apply_overrides(recipe, imported.recipe)
    body = yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(folder / RECIPE_FILE, _HEADING.format(title=imported.title) + body)


def following_recipe(request: "TrainRequest") -> "TrainRequest":
    """An imported voice brings its recipe and vocoder. Under another --model, just its features."""
    folder = Path(request.init_from or "").expanduser()
    if not request.init_from or not (path := folder / RECIPE_FILE).is_file():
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
