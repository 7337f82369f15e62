"""The steps from listed clips to a feature store, in order."""

import contextlib
import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from tacotron_tf.audio import pitch
from tacotron_tf.config import to_dict
from tacotron_tf.corpus.alignment import durations
from tacotron_tf.corpus.audit import checks, slips
from tacotron_tf.corpus.audit.checks import transcribe
from tacotron_tf.corpus.audit.page import write_page
from tacotron_tf.corpus.audit.report import REPORT, Report
from tacotron_tf.corpus.entries import Clips, Entry, Findings, PendingClip
from tacotron_tf.corpus.features import extraction
from tacotron_tf.corpus.features.imported import recipe_for, store_arrays
from tacotron_tf.corpus.settings import WAVEFORM_VERSION, CorpusSettings
from tacotron_tf.corpus.store import MANIFEST, PINNED, Clip, FeatureStore
from tacotron_tf.corpus.workspace import Preparation, Workspace
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.symbols import SymbolTable

log = logging.getLogger(__name__)


def build_store(entries: Sequence[Entry], prep: Preparation) -> tuple[FeatureStore, Report]:
    """Computes what the workspace lacks, then writes its manifest and reports."""
    space, findings = prep.space, prep.findings
    if converting := any(entry.arrays for entry in entries):
        prep = Preparation(recipe_for(entries, prep.recipe), space, findings)
    with contextlib.suppress(CorpusError):
        # Earlier releases pinned nothing, so any run of theirs may need what is here.
        if (before := FeatureStore.open(space.root)).waveform_version < WAVEFORM_VERSION:
            before.pin()
    rows = transcribe(entries, prep.recipe.text, findings)
    extracted = store_arrays(rows, prep) if converting else extraction.extract_audio(rows, prep)
    clips = checks.check_lengths(extracted, prep)
    checks.warn_of_sound(clips, findings)
    clips = checks.check_duplicates(_align(clips, rows, prep), findings)
    if "f0" in prep.recipe.streams or any(clip.symbols for clip in clips):
        extraction.track_intonation(clips, prep)
    extraction.analyse(clips, prep)

    store = _describe(clips, prep)
    report = Report(store, clips, extracted, findings)
    report.save()
    write_page(report)
    if not clips:
        # An older manifest would pass for this corpus's. The streams stay, for the next attempt.
        (space.root / MANIFEST).unlink(missing_ok=True)
        raise CorpusError(_nothing_usable(findings, space))
    store.save()
    _prune(store, extracted, space)
    return store, report


def _align(clips: Clips, rows: Clips, prep: Preparation) -> Clips:
    """`rows` are all that have text, of which `clips` have usable sound too."""
    if not (clips and clips[0].symbols) or "durations" in clips[0].keys:
        return clips
    states = durations.states_per_sound(clips)
    if not (clips := checks.check_room_for_text(clips, states, prep.findings)):
        return clips
    contrast = durations.align_corpus(clips, states, prep)
    if found := slips.find_slips(rows, clips, states, prep):
        if not (clips := slips.report_slips(found, clips, prep)):
            return clips
        contrast = durations.align_corpus(clips, states, prep)  # Without the wrong text.
    else:
        checks.warn_of_whole_corpus(clips, contrast, prep.findings)
    checks.warn_of_rates(clips, prep.findings)
    return checks.check_transcripts(clips, contrast, prep)


def _prune(store: FeatureStore, extracted: Clips, space: Workspace) -> None:
    """Deletes the files that neither this corpus nor any run on an earlier state of it needs."""
    keys: list[Mapping[str, str]] = [clip.keys for clip in extracted]
    for pinned in FeatureStore.pinned(store.path):
        if pinned.fingerprint != store.fingerprint:
            keys += (clip.keys for clip in pinned.all_clips)
            log.info(
                "Earlier features stay, for the runs that began on them. Once those have ended, "
                "delete %s, and the next `prepare` frees the room.",
                store.path / PINNED / pinned.fingerprint,
            )
    for name in store.streams:
        space.streams.prune(name, {each[name] for each in keys if name in each})


def _describe(clips: Clips, prep: Preparation) -> FeatureStore:
    recipe, space = prep.recipe, prep.space
    held = _hold_out(clips, prep.corpus, prep.findings)
    table = SymbolTable.build(recipe.text, {symbol for clip in clips for symbol in clip.symbols})
    speakers = extraction.describe_speakers(clips, space)
    index = {speaker.name: position for position, speaker in enumerate(speakers)}
    stored = tuple(
        Clip(
            id=clip.entry.id,
            text=clip.entry.text or "",
            speaker=index[clip.entry.speaker],
            symbols=tuple(table.ids(clip.symbols)),
            frames=clip.frames,
            split="val" if clip in held else "train",
            keys=clip.keys,
            label=clip.entry.label,
        )
        for clip in clips
    )
    definitions = {
        "waveform": extraction.waveform_settings(recipe),
        "mel": to_dict(recipe.mel),
        "energy": {},
        "f0": {"version": pitch.VERSION},
        "durations": {"version": durations.VERSION},
        **{name: {"version": extraction.ANALYSES_VERSION} for name in extraction.ANALYSES},
    }
    streams = {name: each for name, each in definitions.items() if clips and name in clips[0].keys}
    return FeatureStore(space.root, recipe.mel, recipe.text, table, speakers, streams, stored)


def _nothing_usable(findings: Findings, space: Workspace) -> str:
    if not findings.skipped:
        return "The corpus lists no clips."
    counts = Counter(finding.kind.replace("_", " ") for finding in findings.skipped)
    first = findings.skipped[0]
    return (
        f"No clip is usable: {', '.join(f'{n} {kind}' for kind, n in counts.most_common())}. "
        f"All are listed in {space.root / REPORT}.\n{first}"
    )


def _hold_out(clips: Clips, settings: CorpusSettings, findings: Findings) -> set[PendingClip]:
    """The user's own list, or else whole sentences, so that none is on both sides.

    Sentences go in the order of their hashes, so the choice barely moves as a corpus grows.
    """
    if listed := {clip for clip in clips if clip.entry.held_out}:
        if len(listed) == len(clips):
            raise CorpusError("Every clip is on the validation list. Leave some for training.")
        trained = {clip.sentence for clip in clips if clip not in listed} - {""}
        for clip in clips:
            if clip in listed and clip.sentence in trained:
                reason = "Held out as listed, but a training clip has the same sentence."
                findings.warn(clip.entry, "sentence_in_training", reason)
        return listed

    sentences = defaultdict(list)
    for clip in clips:
        sentences[clip.sentence or clip.sound.digest].append(clip)
    share = max(1, round(settings.validation_share * len(clips)))
    wanted = min(share, settings.max_validation_clips) if settings.validation_share else 0
    in_training = Counter(clip.entry.speaker for clip in clips)
    held: set[PendingClip] = set()
    for _, group in sorted(sentences.items()):
        speakers = Counter(clip.entry.speaker for clip in group)
        fits = len(held) + len(group) <= (wanted if held else len(clips) // 2)
        if wanted and fits and all(in_training[name] > n for name, n in speakers.items()):
            in_training.subtract(speakers)
            held.update(group)
    return held
