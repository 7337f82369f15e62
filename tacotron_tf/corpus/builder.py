"""The steps from listed clips to a feature store, in order."""

from collections import Counter
from collections.abc import Sequence

from tacotron_tf.audio import pitch
from tacotron_tf.config import to_dict
from tacotron_tf.corpus import audit, extraction, mismatches, spectra
from tacotron_tf.corpus.alignment import durations
from tacotron_tf.corpus.arrays.recipes import recipe_for
from tacotron_tf.corpus.arrays.storing import store_arrays
from tacotron_tf.corpus.clips import Take
from tacotron_tf.corpus.entries import Entry, Findings
from tacotron_tf.corpus.intonation import describe_speakers, track_intonation
from tacotron_tf.corpus.report import REPORT, Report
from tacotron_tf.corpus.report_page import write_page
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.split import hold_out
from tacotron_tf.corpus.store import MANIFEST, Clip, FeatureStore
from tacotron_tf.corpus.transcription import transcribe
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.symbols import SymbolTable


def build_store(
    entries: Sequence[Entry], recipe: FeatureSettings, space: Workspace, findings: Findings
) -> tuple[FeatureStore, Report]:
    """Computes what `space` lacks, then writes its manifest and reports."""
    if converting := any(entry.arrays for entry in entries):
        recipe = recipe_for(entries, recipe)
    mel, corpus = recipe.mel, recipe.corpus
    takes = transcribe(entries, recipe.text, findings)
    if converting:
        takes = store_arrays(takes, recipe, space, findings)
    else:
        takes = extraction.extract_audio(takes, mel, corpus, space, findings)
    extracted = takes
    takes = audit.check_lengths(takes, mel, corpus, findings)
    audit.warn_of_quality(takes, findings)
    audit.warn_of_sound(takes, findings)
    takes = _align(takes, recipe, space, findings)
    takes = audit.check_duplicates(takes, findings)
    if "f0" in recipe.streams or any(take.symbols for take in takes):
        track_intonation(takes, mel, space)
    spectra.analyse(takes, recipe.streams, mel, space)

    held = hold_out(takes, corpus, findings) if takes else set()
    store = _describe(takes, held, recipe, space)
    report = Report(store, takes, extracted, findings)
    report.save()
    write_page(report)
    if not takes:
        # An older manifest would pass for this corpus's. The streams stay, for the next attempt.
        (space.root / MANIFEST).unlink(missing_ok=True)
        raise CorpusError(_nothing_usable(findings, space))
    store.save()
    for name in store.streams:
        space.streams.prune(name, {take.keys[name] for take in extracted if name in take.keys})
    return store, report


def _align(
    takes: list[Take], recipe: FeatureSettings, space: Workspace, findings: Findings
) -> list[Take]:
    if not (takes and takes[0].symbols) or "durations" in takes[0].keys:
        return takes
    states = durations.states_per_sound(takes, recipe.mel)
    if not (takes := audit.check_room_for_text(takes, states, recipe.mel, findings)):
        return takes
    contrast = durations.align_corpus(takes, states, recipe.mel, space)
    mismatches.warn_of_whole_corpus(takes, contrast, findings)
    audit.warn_of_rates(takes, recipe.mel, findings)
    return mismatches.check_transcripts(takes, recipe, space.streams, findings)


def _describe(
    takes: list[Take], held: set[Take], recipe: FeatureSettings, space: Workspace
) -> FeatureStore:
    seen = {symbol for take in takes for symbol in take.symbols}
    table = SymbolTable.build(recipe.text, seen)
    speakers = describe_speakers(takes, space)
    index = {speaker.name: position for position, speaker in enumerate(speakers)}
    clips = tuple(
        Clip(
            id=take.entry.id,
            text=take.entry.text or "",
            speaker=index[take.entry.speaker],
            symbols=tuple(table.ids(take.symbols)),
            frames=recipe.mel.frames(take.sound.samples),
            split="val" if take in held else "train",
            keys=take.keys,
            label=take.entry.label,
        )
        for take in takes
    )
    definitions = {
        "waveform": extraction.waveform_settings(recipe.mel, recipe.corpus),
        "mel": to_dict(recipe.mel),
        "energy": {},
        "f0": {"version": pitch.VERSION},
        "durations": {"version": durations.VERSION},
        **{name: {"version": spectra.VERSION} for name in spectra.ANALYSES},
    }
    streams = {name: each for name, each in definitions.items() if takes and name in takes[0].keys}
    return FeatureStore(space.root, recipe.mel, recipe.text, table, speakers, streams, clips)


def _nothing_usable(findings: Findings, space: Workspace) -> str:
    if not findings.skipped:
        return "The corpus lists no clips."
    counts = Counter(finding.kind.replace("_", " ") for finding in findings.skipped)
    first = findings.skipped[0]
    return (
        f"No clip is usable: {', '.join(f'{n} {kind}' for kind, n in counts.most_common())}. "
        f"All are listed in {space.root / REPORT}.\n{first}"
    )
