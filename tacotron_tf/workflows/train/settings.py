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
from tacotron_tf.formats.migrations import settings_with_new_defaults
from tacotron_tf.formats.voice_folder import find_pretrained, is_word
from tacotron_tf.formats.voice_spec import VOCODER
from tacotron_tf.io.atomic import write_text
from tacotron_tf.models.registry import network_settings
from tacotron_tf.presets import Overrides, presets, read_preset
from tacotron_tf.training.settings import UNITS
from tacotron_tf.voice.assembly import read_vocoder, untrained_family
from tacotron_tf.workflows.hparams import SETTINGS_FILE, Hparams, load_hparams
from tacotron_tf.workflows.train.request import TrainRequest

logger = logging.getLogger(__name__)

_FIXED_SECTIONS = ("acoustic.", "vocoder.", "encoder.", "mel.", "text.")
_BUDGETS = [f"training.max_{unit}" for unit in UNITS]


def chosen_settings(model: str, overrides: Overrides, under: Overrides | None = None) -> Hparams:
    """A budget among the overrides replaces any other, whatever its unit. `under` applies first."""
    cleared = dict.fromkeys(_BUDGETS) if any(overrides.get(name) for name in _BUDGETS) else {}
    data = read_preset(model, {**(under or {}), **cleared, **overrides})
    hparams = config.from_dict(Hparams, data)
    config.require(
        any(getattr(hparams.training, f"max_{unit}") for unit in UNITS),
        f"{model} sets no budget. Give --max_minutes or --max_steps.",
    )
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
