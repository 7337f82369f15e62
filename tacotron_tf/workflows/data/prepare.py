"""From corpora as people have them to a feature store."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tacotron_tf.config import require
from tacotron_tf.corpus.audit.report import PAGE
from tacotron_tf.corpus.builder import build_store
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.features.teacher_outputs import SUMMARY
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.segmentation.cutting import cut_long_recordings
from tacotron_tf.corpus.segmentation.drafting import load_whisper, write_draft
from tacotron_tf.corpus.settings import WAVEFORM_VERSION, FeatureSettings, ReadingOptions
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.corpus.workspace import Preparation, Workspace
from tacotron_tf.errors import CorpusError
from tacotron_tf.io.outputs import check_outputs
from tacotron_tf.workflows.hparams import Hparams

log = logging.getLogger(__name__)


def prepare(
    inputs: Sequence[str | Path],
    output: str | Path,
    hparams: Hparams,
    options: ReadingOptions | None = None,
    workers: int | None = None,
    quiet: bool = False,
    waveform_version: int = WAVEFORM_VERSION,
) -> FeatureStore:
    """Brings the store at `output` up to date with `inputs`, redoing only what changed.

    Unless `quiet`, it logs what it found.
    """
    streams = frozenset(name for each in hparams.stages.values() for name in hparams.streams(each))
    recipe = FeatureSettings(hparams.mel, hparams.text, hparams.corpus, streams, waveform_version)
    options = replace(options or ReadingOptions(), needs_text=hparams.acoustic is not None)
    return prepare_by_recipe(inputs, output, recipe, options, workers, quiet)


def prepare_by_recipe(
    inputs: Sequence[str | Path],
    output: str | Path,
    recipe: FeatureSettings,
    options: ReadingOptions,
    workers: int | None = None,
    quiet: bool = False,
) -> FeatureStore:
    require(workers is None or workers > 0, f"--workers must be above 0, not {workers}.")
    for path in inputs:
        if FeatureStore.exists(path):
            raise CorpusError(f"{path} is prepared already. Give the recordings as --input.")
    check_outputs({"--output": Path(output)})
    if FeatureStore.exists(output) and Path(output, SUMMARY).is_file():
        raise CorpusError(f"{output} holds a teacher's outputs. Give --output a new folder.")
    options = replace(options, language=recipe.text.base_language)
    findings = Findings()
    entries = read_corpora(inputs, options, findings)
    with Workspace(Path(output), workers) as space:
        prep = Preparation(recipe, space, findings)
        entries = cut_long_recordings(entries, options, prep)
        if not options.needs_text:
            entries = [replace(entry, text=None) for entry in entries]
        store, report = build_store(entries, prep)
    if not quiet:
        for line in (*report.problems(), *report.statistics(), *report.verdict.lines()):
            log.info("%s", line)
        log.info("The full report is %s", store.path / PAGE)
    return store


def draft(recordings: Path, output: Path, whisper: str, language: str) -> None:
    """Has Whisper write a transcript to `output`, and says what to do with it."""
    check_outputs({"--draft": output}, [recordings])
    write_draft(recordings, output, lambda: load_whisper(whisper, language))
    flags = output if recordings.is_dir() else f"{recordings} --transcript {output}"
    log.info("Correct the draft while you listen, then run `prepare` with --input %s", flags)
