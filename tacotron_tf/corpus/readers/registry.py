"""Recognising each input's layout, and joining the inputs into one list of entries."""

import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tacotron_tf.corpus.entries import Entry, Findings
from tacotron_tf.corpus.readers import lists
from tacotron_tf.corpus.readers.layouts import LAYOUTS, Layout
from tacotron_tf.corpus.readers.source import AudioFinder, Source, is_audio, shared_start, stem
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.errors import CorpusError, SettingsError, count, suggest

log = logging.getLogger(__name__)


def read_corpora(
    inputs: Sequence[str | Path], options: ReadingOptions, findings: Findings
) -> list[Entry]:
    """Every entry has a speaker, and an id that no other recording has."""
    if options.layout not in ("auto", *LAYOUTS):
        remedy = suggest(options.layout, LAYOUTS)
        raise SettingsError(f"Unknown --layout '{options.layout}'. {remedy}")
    if options.transcript and (len(inputs) > 1 or not is_audio(str(inputs[0]))):
        raise SettingsError("--transcript is the text of one recording. Give that as --input.")
    if options.root:
        options = replace(options, root=_existing(options.root))
    sources = [Source(_existing(path), options, findings) for path in inputs]
    entries: list[Entry] = []
    held: list[Entry] = []
    for source in sources:
        layout = _choose_layout(source)
        named = _with_speaker(list(layout.read(source)), source, is_alone=len(sources) == 1)
        how = ", ".join(filter(None, (layout.title, *source.forms[:1])))
        log.info("Read %s from %s as %s.", count(len(named), "clip"), source.path, how)
        is_list = len(sources) > 1 and source.path.is_file() and not source.is_recording
        (held if is_list and lists.is_validation(source.path) else entries).extend(named)
    if held:
        entries = lists.with_validation(entries, held) if entries else held
    if options.validation:
        listed = _read_validation(Source(_existing(options.validation), options, findings), sources)
        entries = lists.with_validation(entries, listed)
    needs_text = options.needs_text and options.layout != "audio"
    if entries and needs_text and all(entry.text is None for entry in entries):
        raise CorpusError(
            f"{entries[0].source} lists audio but no text. Write rows of name|text, or name the "
            "columns with --columns."
        )
    _warn_of_spellings(entries, findings)
    return _with_unique_ids(entries)


def _existing(path: str | Path) -> Path:
    if not str(path) or not Path(path).expanduser().exists():
        raise CorpusError(f"'{path}' does not exist. Name a folder of recordings, or their list.")
    # Not `resolve`: a link's own name and neighbours are the ones that the user sees.
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def _with_speaker(entries: list[Entry], source: Source, is_alone: bool) -> list[Entry]:
    """Several recordings in a folder are one speaker's, but a lone one may lie in any folder."""
    given, named = source.options.speaker, sorted({entry.speaker for entry in entries} - {""})
    if given and len(named) > 1:
        raise SettingsError(
            f"{source.path} names its speakers, such as {named[0]} and {named[1]}. "
            "--speaker is for a corpus of one, so leave it out."
        )
    is_lone = is_alone and source.is_recording
    default = (stem(source.path.name) if is_lone else source.root.name) or "speaker"
    return [replace(entry, speaker=given or entry.speaker or default) for entry in entries]


def _choose_layout(source: Source) -> Layout:
    if source.options.layout != "auto":
        return LAYOUTS[source.options.layout]
    for layout in LAYOUTS.values():
        if layout.find and layout.find(source):
            return layout
    if not source.finder.files:
        raise CorpusError(f"{source.path} holds no audio files. Name a folder of recordings.")
    if not source.options.needs_text:
        return LAYOUTS["audio"]
    if lists.find_likely_lists(source):
        return LAYOUTS["list"]
    if below := source.named("metadata*"):
        raise CorpusError(f"{source.path} has no list at its top. Give {below[0]} as --input.")
    raise CorpusError(
        f"{source.path} has audio but no transcripts. Add a metadata.csv of name|text rows, or "
        "give your list as --input.\n`prepare --draft` writes one with Whisper; "
        "a vocoder's or a speaker encoder's --model needs none."
    )


def _read_validation(listed: Source, sources: list[Source]) -> list[Entry]:
    """The list may lie anywhere, and may hold whole rows or only names."""
    if not listed.path.is_file():
        raise CorpusError(f"--validation takes a file that lists clips, and {listed.path} is not.")
    files = dict.fromkeys(path for source in sources for path in source.finder.files)
    listed = replace(listed, given_finder=AudioFinder(sources[0].root, files))
    if not (entries := lists.read_list(listed, listed.path)):
        raise CorpusError(f"{listed.path} names no clip of the corpus. List one id a line.")
    return _with_speaker(entries, sources[0], is_alone=False)


def _with_unique_ids(entries: list[Entry]) -> list[Entry]:
    """Where recordings share a name, each gains its folders from where their paths part."""
    files = defaultdict(set)
    for entry in entries:
        files[entry.id].add(entry.audio)

    renamed = {}
    for name, paths in files.items():
        if len(paths) > 1:
            folders = Counter(Path(path).parent.parts for path in paths)
            shared = shared_start(list(folders))
            for audio in paths:
                path = Path(audio)
                last = name + path.suffix * (folders[path.parent.parts] > 1)
                renamed[name, audio] = "/".join((*path.parent.parts[shared:], last))
    return [replace(each, id=renamed.get((each.id, each.audio), each.id)) for each in entries]


def _warn_of_spellings(entries: list[Entry], findings: Findings) -> None:
    """A slip in a spreadsheet would otherwise split one voice in two."""
    first: dict[str, str] = {}
    for speaker, entry in {entry.speaker: entry for entry in entries}.items():
        plain = unicodedata.normalize("NFKC", speaker).casefold().strip(".")
        name = first.setdefault(plain, speaker)
        if name != speaker:
            reason = f"'{speaker}' and '{name}' count as two speakers. Spell them alike if not."
            findings.warn(entry, "speaker_spelling", reason)
