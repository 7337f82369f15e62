"""Corpora without a list: a text file for each recording, or no text at all."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tacotron_tf.audio.io.reading import SUFFIXES
from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.readers.finder import TEXT_SUFFIXES, is_audio, shared_start, stem
from tacotron_tf.corpus.readers.source import Listing, Source, recording_text, tidy
from tacotron_tf.errors import CorpusError

_NOT_TRANSCRIPTS = re.compile(r"readme|licen[cs]e|copying|notes?$", re.IGNORECASE)


def find_sidecars(source: Source) -> list[Path]:
    paired = [text for text in _pair(source, _recordings(source)).values() if text]
    return [source.path] if source.path.is_file() and is_audio(source.path.name) else paired


def read_sidecars(source: Source) -> Listing:
    """NAME.txt, .lab, .srt or .vtt beside NAME.wav, or alone of its name in another folder."""
    pairs = _pair(source, _recordings(source))
    if source.path.is_file():
        pairs = {audio: source.options.transcript or text for audio, text in pairs.items()}
        if not any(pairs.values()):
            raise CorpusError(
                f"{source.path} has no {source.path.stem}.txt, .srt or .vtt beside it. Name its "
                "text with --transcript, or let --draft write one for you to correct."
            )
    else:
        _report_orphans(source, source.named("*.txt"), pairs)
    lone = next(iter(pairs.values())) if source.path.is_file() else None
    return Listing(
        _entries(source, pairs), f"audio with {lone.name if lone else 'a text file for each'}"
    )


def find_vctk(source: Source) -> list[Path]:
    texts = [path for path in source.named("*.txt") if path.parent.parent == source.root / "txt"]
    return texts if any(source.root.glob("wav48*")) else []


def read_vctk(source: Source) -> Listing:
    """txt/SPEAKER/ID.txt, with wav48/SPEAKER/ID.wav or wav48_silence_trimmed/.../ID_mic1.flac."""
    texts = {path.stem: path for path in source.named("*.txt") if path.parent.parent.name == "txt"}
    chosen: dict[str, str] = {}
    for audio in sorted(_recordings(source)):  # The first microphone, where there are two.
        chosen.setdefault(re.sub(r"_mic\d$", "", stem(audio)), audio)
    pairs = {audio: texts.get(name) for name, audio in chosen.items()}
    _report_orphans(source, list(texts.values()), pairs)
    entries = [
        replace(entry, id=re.sub(r"_mic\d$", "", entry.id), speaker=Path(entry.audio).parent.name)
        for entry in _entries(source, pairs)
    ]
    return Listing(entries, "VCTK")


def read_audio_alone(source: Source) -> Listing:
    """Each of the first folders at which the recordings' paths part is a speaker."""
    recordings = _recordings(source)
    folders = [Path(audio).parent.parts for audio in recordings]
    depth = shared_start(folders)
    entries = [
        Entry(stem(audio), audio, None, audio, 1, "".join(parts[depth : depth + 1]))
        for audio, parts in zip(recordings, folders, strict=True)
    ]
    return Listing(entries, "audio without text")


def _recordings(source: Source) -> list[str]:
    """Of files that differ only in format, the one least likely to be a lossy copy."""
    if source.path.is_file():
        return [str(source.path)]
    best: dict[str, str] = {}
    for path in sorted(source.finder.files, key=lambda p: SUFFIXES.index(Path(p).suffix.lower())):
        best.setdefault(path.rpartition(".")[0], path)
    return sorted(best.values())


def _pair(source: Source, recordings: list[str]) -> dict[str, Path | None]:
    if source.path.is_file():
        texts = [str(path) for path in source.path.parent.iterdir()]
    else:
        texts = source.files
    by_path, by_name = {}, {}
    # Subtitles are often named for their language too, as talk.en.srt or talk.en-GB.vtt.
    tagged = [rf"\.{source.options.language}(-\w+)?\{suffix}" for suffix in (".vtt", ".srt")]
    for ending in (*tagged, *map(re.escape, reversed(TEXT_SUFFIXES))):
        for text in texts:
            if found := re.fullmatch(f"(.+){ending}", text, re.IGNORECASE):
                by_path[_key(found[1])] = by_name[stem(found[1]).casefold()] = Path(text)
    names = Counter(stem(audio).casefold() for audio in recordings)
    return {
        audio: by_path.get(_key(audio.rpartition(".")[0]))
        or by_path.get(_key(audio))
        or (by_name.get(stem(audio).casefold()) if names[stem(audio).casefold()] == 1 else None)
        for audio in recordings
    }


def _key(path: str) -> str:
    return tidy(path).casefold()


def _entries(source: Source, pairs: dict[str, Path | None]) -> list[Entry]:
    entries = []
    for audio, path in pairs.items():
        name = stem(audio)
        if path is None:
            reason = f"The transcript is missing: there is no {name}.txt."
            source.findings.skip_line(Path(audio), 1, name, "no_text", reason)
            continue
        try:
            lines = recording_text(path, source.options, source.findings)
        except CorpusError as error:
            source.findings.skip_line(path, 1, name, "unreadable", str(error))
            continue
        text = tidy(" ".join(line.text for line in lines))
        entries.append(Entry(name, audio, text, str(path), 1, own_text_file=True))
    return entries


def _report_orphans(source: Source, texts: list[Path], pairs: dict[str, Path | None]) -> None:
    used = set(pairs.values())
    folders = {path.parent for path in used if path}
    for path in texts:
        if path not in used and path.parent in folders and not _NOT_TRANSCRIPTS.match(path.stem):
            reason = f"The audio is missing: no recording is named {path.stem}."
            source.findings.skip_line(path, 1, path.stem, "missing", reason)
