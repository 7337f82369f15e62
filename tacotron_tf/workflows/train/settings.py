"""Works out the settings of a run from its flags, its folder and its features."""

import dataclasses
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tacotron_tf import config
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import is_word
from tacotron_tf.formats.voice_spec import VOCODER, NetworkSpec
from tacotron_tf.io.atomic import write_text
from tacotron_tf.models.registry import network_settings
from tacotron_tf.presets import Edits, Overrides, read_preset
from tacotron_tf.training.interval import UNITS
from tacotron_tf.workflows.hparams import Hparams, load_hparams
from tacotron_tf.workflows.train.earlier_presets import EARLIER_PRESETS, EARLIER_VOCODER
from tacotron_tf.workflows.train.request import TrainRequest

logger = logging.getLogger(__name__)

SETTINGS_FILE = "hparams.yaml"

_FIXED_SECTIONS = ("acoustic.", "vocoder.", "encoder.", "mel.", "text.")
_BUDGETS = [f"training.max_{unit}" for unit in UNITS]


def chosen_settings(model: str, overrides: Overrides, edits: Edits | None = None) -> Hparams:
    """A budget among the overrides replaces the preset's, whatever its unit."""
    cleared = dict.fromkeys(_BUDGETS) if any(overrides.get(name) for name in _BUDGETS) else {}
    hparams = config.from_dict(Hparams, read_preset(model, {**cleared, **overrides}, edits))
    config.require(
        any(getattr(hparams.training, f"max_{unit}") for unit in UNITS),
        f"{model} sets no budget. Give --max_minutes or --max_steps.",
    )
    return hparams


def as_begun(hparams: Hparams, own: Path, model: str, request: TrainRequest) -> Hparams:
    """What the same command meant in an earlier release, if the run's `own` settings are nearer."""
    try:
        earlier = chosen_settings(model, request.overrides, EARLIER_PRESETS)
    except SettingsError:  # The command names a stage that only today's preset has.
        return hparams
    if request.vocoder:
        earlier = dataclasses.replace(with_given_vocoder(earlier, None), vocoder=hparams.vocoder)
        if is_word(request.vocoder, "bundled"):
            vocoder = network_settings(EARLIER_VOCODER, VOCODER)
            earlier = dataclasses.replace(earlier, vocoder=vocoder)
    begun = load_hparams(str(own))
    if _distance(begun, earlier) >= _distance(begun, hparams):
        return hparams
    logger.info("This run began in an earlier release, and keeps the recipe that it had there.")
    return earlier


def with_given_vocoder(hparams: Hparams, vocoder: NetworkSpec | None) -> Hparams:
    """Drops the stages that train a vocoder. The others share their budget."""
    stages = {name: s for name, s in hparams.stages.items() if s.task.trains != VOCODER}
    config.require(bool(stages), "This model trains only a vocoder. Leave --vocoder out.")
    settings = network_settings(vocoder.settings, VOCODER) if vocoder else None
    return dataclasses.replace(hparams, stages=stages, vocoder=settings)


def with_features(hparams: Hparams, store: FeatureStore, overrides: Mapping[str, Any]) -> Hparams:
    """Prepared features bring their own mel and text settings, which no flag can change."""
    adopted = dataclasses.replace(hparams, mel=store.mel, text=store.text)
    for name, (asked, prepared) in changes(_flat(hparams), _flat(adopted)).items():
        if name in overrides:
            raise SettingsError(
                f"{store.path} was prepared with {name}={prepared}, not {asked}. "
                "Prepare it again with that setting, or give the recordings as --input."
            )
        logger.info("Taking %s=%s from the prepared features.", name, prepared)
    trains_vocoder = any(stage.task.trains == VOCODER for stage in hparams.stages.values())
    if "waveform" not in store.streams and hparams.acoustic and trains_vocoder:
        logger.warning(
            "These features have no audio, so no vocoder is trained. "
            "Give one to synthesize as --vocoder."
        )
        adopted = with_given_vocoder(adopted, None)
    for name, stage in adopted.stages.items():
        for stream in sorted(hparams.streams(stage) - store.streams.keys()):
            raise SettingsError(
                f"Stage {name} needs '{stream}', which {store.path} lacks. "
                "Prepare the recordings, with their transcripts, for this --model."
            )
    return adopted


def architecture(hparams: Hparams) -> dict[str, Any]:
    """The settings that a checkpoint's weights depend on."""
    fixed = {
        name: value
        for name, value in _flat(hparams).items()
        if name.startswith(_FIXED_SECTIONS) and "dropout" not in name
    }
    stages = [f"{name}:{stage.task.name}" for name, stage in hparams.stages.items()]
    return {"networks": list(hparams.networks), "stages": stages} | fixed


def store_settings(hparams: Hparams, run_dir: Path) -> None:
    """Shows the settings of a new run, or what has changed since the last start."""
    path, data = run_dir / SETTINGS_FILE, config.to_dict(hparams)
    if path.exists():
        for name, (old, new) in changes(
            config.flatten(config.read_yaml(path)), _flat(hparams)
        ).items():
            logger.info("Changed %s from %s to %s.", name, old, new)
    else:
        for section, values in data.items():
            line = yaml.safe_dump(
                values, default_flow_style=True, sort_keys=False, width=10**6, allow_unicode=True
            )
            logger.info("%s: %.1000s", section, line.splitlines()[0])
    write_text(path, yaml.safe_dump(data, sort_keys=False, allow_unicode=True))


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {
        name: (old[name], value) for name, value in new.items() if old.get(name, value) != value
    }


def _distance(one: Hparams, other: Hparams) -> list[int]:
    """How many settings differ: first those of the architecture, and then all, to break a tie."""
    return [len(changes(view(one), view(other))) for view in (architecture, _flat)]


def _flat(hparams: Hparams) -> dict[str, Any]:
    return config.flatten(config.to_dict(hparams))
