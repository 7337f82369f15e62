"""From a PyTorch checkpoint to a voice folder, with the recipe that fine-tunes it."""

import dataclasses
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tacotron_tf import config
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.compat.importers.checkpoint import Checkpoint, convert, read_checkpoint
from tacotron_tf.compat.importers.transfer import Imported
from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError, VoiceError
from tacotron_tf.formats.voice_folder import StoredVoice, write_voice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, NetworkSpec, VoiceSpec
from tacotron_tf.io.atomic import atomic_folder, write_text
from tacotron_tf.io.outputs import check_outputs
from tacotron_tf.models.registry import network_settings
from tacotron_tf.presets import presets
from tacotron_tf.text.nvidia.options import dictionary_changes
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import PAD, SymbolTable
from tacotron_tf.voice.assembly import read_vocoder, untrained_family
from tacotron_tf.workflows.hparams import RECIPE_FILE, Hparams

logger = logging.getLogger(__name__)

# Besides mel.* and text.*. Every other setting is fixed by the weights.
_FREE_SETTINGS = (
    *("acoustic.sharpening", "acoustic.decoder.attention.window"),
    *("acoustic.decoder.max_seconds_per_symbol", "vocoder.sigma", "vocoder.denoise"),
)

FINE_TUNING_STEPS = 5000

_HEADING = "# Fine-tunes this {title}. `tacotron-tf train --init_from THIS_FOLDER` follows it.\n"
_AS_RECORDED = {"level": False, "trim": False, "denoise": False}  # As in the original recipe.


@dataclass(frozen=True)
class ImportRequest:
    input: Path  # The checkpoint.
    output: Path
    overrides: Mapping[str, Any]
    averaged: bool
    vocoder: str | None
    # The original's own files, for what its checkpoints do not record.
    config: Path | None
    symbols: Path | None
    cmudict: Path | None
    heteronyms: Path | None


def import_checkpoint(request: ImportRequest) -> None:
    output = request.output
    check_outputs({"--output": output}, [request.input])
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise SettingsError(f"{output} already holds something. Choose another --output.")
    checkpoint = read_checkpoint(request.input, request.averaged)
    imported = convert(checkpoint, request.config)
    imported = _with_overrides(imported, _text_files(request, checkpoint, imported))
    voice = _as_voice(imported)
    if imported.role == ACOUSTIC:
        voice, vocoder = _with_vocoder(voice, request.vocoder)
    else:
        require(not request.vocoder, f"{imported.title} is itself a vocoder. Leave --vocoder out.")
    with atomic_folder(output) as folder:
        write_voice(folder, *voice)
        _write_recipe(folder, imported)

    count = sum(array.size for array in imported.weights.values())
    kind = "averaged weights" if checkpoint.averaged else "weights"
    logger.info("Imported %s, with %s %s.", imported.title, f"{count:,}", kind)
    for assumption in imported.assumed:
        if not any(name in assumption for name in request.overrides):
            logger.info("The file does not say, so this assumes %s.", assumption)
    if imported.role == VOCODER:
        logger.info("To use it, give --vocoder %s to synthesize, export or vocode.", output)
        return
    logger.info("It speaks through %s.", vocoder)
    if not request.vocoder:
        logger.info(
            "For a better sound, import a HiFi-GAN or WaveGlow of the same speaker, and give "
            "that folder as --vocoder to import, synthesize or export."
        )


def _text_files(
    request: ImportRequest, checkpoint: Checkpoint, imported: Imported
) -> dict[str, Any]:
    """The overrides, with what the original's symbols and dictionary add to them."""
    overrides = dict(request.overrides)
    if not imported.text.nvidia:
        require(
            not (request.symbols or request.cmudict or request.heteronyms),
            f"{imported.title} reads no text. Leave out --symbols, --cmudict and --heteronyms.",
        )
        return overrides
    if request.symbols:
        overrides["text.nvidia.symbols"] = _read_symbols(request.symbols)
    if overrides.get("text.nvidia.arpabet", imported.text.nvidia.arpabet):
        cmudict = request.cmudict or _nearby(checkpoint, "cmudict_path", "cmudict-0.7b")
        heteronyms = request.heteronyms or _nearby(checkpoint, "heteronyms_path", "heteronyms")
        overrides.setdefault("text.nvidia.words", dictionary_changes(cmudict, heteronyms))
        if not (cmudict and heteronyms):
            logger.info(
                "Our newer CMUdict gives a few words other phonemes than NVIDIA's files did. "
                "To match them, give --cmudict and --heteronyms from FastPitch's cmudict folder."
            )
    return overrides


def _nearby(checkpoint: Checkpoint, fact: str, name: str) -> Path | None:
    """A file that training named relative to its own folder, which the checkpoint may lie in."""
    relative = str(checkpoint.facts.get(fact, f"cmudict/{name}"))
    for folder in (*checkpoint.path.resolve().parents[:3], Path()):
        if (path := folder / relative).name == name and path.is_file():
            logger.info("Reading %s.", path)
            return path
    return None


def _read_symbols(path: Path) -> list[str]:
    try:
        names = json.loads(path.read_bytes())
    except ValueError:
        names = None
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise SettingsError(f'{path} must hold the symbols as a JSON list: ["_", "-", "!", ...].')
    # The first row is padding, whatever its name. Of a repeated symbol, the last row was trained.
    names[0] = PAD
    rows = {name: row for row, name in enumerate(names)} | {PAD: 0}
    return [name if rows[name] == row else f"unused {row}" for row, name in enumerate(names)]


def _with_overrides(imported: Imported, overrides: Mapping[str, Any]) -> Imported:
    role = imported.role
    free = [name for name in _FREE_SETTINGS if name.startswith(role)]
    for name in overrides:
        require(
            name not in imported.fixed and (name in free or name.startswith(("mel.", "text."))),
            f"{name} is not for --hparams to change here: the checkpoint's weights fix all but "
            f"the mel recipe, text.* and {', '.join(free)}.",
        )
    parts = {role: imported.settings, "mel": imported.mel, "text": imported.text}
    data = config.apply_overrides(config.to_dict(parts), overrides)
    return dataclasses.replace(
        imported,
        settings=network_settings(data[role], role),
        mel=config.from_dict(MelSettings, data["mel"], "mel"),
        text=config.from_dict(TextSettings, data["text"], "text"),
    )


def _as_voice(imported: Imported) -> StoredVoice:
    table, rows = SymbolTable.build(imported.text), imported.weights.get("symbol_table/rows")
    if rows is not None and len(rows) != len(table):
        raise SettingsError(
            f"This {imported.title} was trained with {len(rows)} symbols, not these {len(table)}. "
            "Save the list in its symbols.py as JSON, and give that file as --symbols."
        )
    network = NetworkSpec(config.to_dict(imported.settings), imported.mel)
    spec = VoiceSpec(imported.text, table, imported.speakers, {imported.role: network})
    weights = {f"{imported.role}/{name}": array for name, array in imported.weights.items()}
    return StoredVoice(spec, weights)


def _with_vocoder(voice: StoredVoice, name: str | None) -> tuple[StoredVoice, str]:
    """The voice with the vocoder named, or else ours if that fits; and which it has, in words."""
    without = voice, "Griffin-Lim, which needs no training and sounds rough"
    if name is None:
        vocoder, which = read_vocoder(None), "the universal vocoder"
        if vocoder.spec.mel != voice.spec.mel:
            return without
    elif untrained_family(name):
        return without
    elif Path(name).is_file() and Path(name).suffix not in (".json", ".tflite", ".zip"):
        raise VoiceError(f"Import {name} by itself first, and give that folder as --vocoder.")
    else:
        vocoder = read_vocoder(name)
        which = f"the {vocoder.spec.vocoder.family} vocoder of {name}"
    spec = voice.spec.with_vocoder(vocoder.spec.vocoder)
    return StoredVoice(spec, {**voice.weights, **vocoder.weights}), which


def _write_recipe(folder: Path, imported: Imported) -> None:
    """The preset that fine-tunes the imported network."""
    preset = config.read_yaml(presets()[imported.preset])
    stages = config.from_dict(Hparams, preset).stages
    own = [name for name, stage in stages.items() if stage.task.trains == imported.role]
    parts: dict[str, object] = {imported.role: imported.settings, "mel": imported.mel}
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
