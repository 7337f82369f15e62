"""The preset that lies in an imported voice's folder, which `train --init_from` follows."""

from pathlib import Path

import yaml

from tacotron_tf import config
from tacotron_tf.compat.importers.network import Imported
from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.io.atomic import write_text
from tacotron_tf.presets import presets
from tacotron_tf.workflows.hparams import Hparams

RECIPE_FILE = "fine_tune.yaml"
FINE_TUNING_STEPS = 5000

_HEADING = "# Fine-tunes this {title}. `tacotron-tf train --init_from THIS_FOLDER` follows it.\n"
_AS_RECORDED = {"level": False, "trim": False, "denoise": False}  # As in the original recipe.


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
