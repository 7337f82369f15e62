"""The layouts of a corpus: which files give each away, and how it is read."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tacotron_tf.audio.io.reading import SUFFIXES
from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.readers.lists import find_lists, read_lists
from tacotron_tf.corpus.readers.source import TEXT_SUFFIXES, Source, shared_start, stem, tidy
from tacotron_tf.corpus.readers.tables import read_table
from tacotron_tf.errors import CorpusError

_LIBRISPEECH_LISTS, _BLIZZARD_LISTS = "*.trans.txt", "sentence_index.txt"
_BLIZZARD_CONFIDENCE = 90
_CHINESE_MARKS = dict.fromkeys("，、；：—…", ",") | {"。": ".", "？": "?", "！": "!"}
_MICROPHONE = re.compile(r"_mic\d$")
_NOT_TRANSCRIPTS = re.compile(r"readme|licen[cs]e|copying|notes?$", re.IGNORECASE)


class Layout(NamedTuple):
    title: str  # Completes "Read 12 clips from PATH as ...". A list says that of itself.
    read: Callable[[Source], Iterable[Entry]]
    # The files that give the layout away. Without it, the layout is used only when asked for.
    find: Callable[[Source], list[Path]] | None = None


def read_librispeech(source: Source) -> Iterator[Entry]:
    """SPEAKER/CHAPTER/*.trans.txt has `SPEAKER-CHAPTER-N TEXT`."""
    for path in source.named(_LIBRISPEECH_LISTS):
        for number, line in source.rows(path):
            name, text = (*line.split(maxsplit=1), "")[:2]
            yield from source.entry(path, number, name, text, name.split("-")[0])


def find_libritts(source: Source) -> list[Path]:
    return source.named("*.normalized.txt") or source.named("*.trans.tsv")


def read_libritts(source: Source) -> Iterator[Entry]:
    """ID.normalized.txt lies beside each clip; *.trans.tsv repeats them as `ID, raw, text`."""
    for path in find_libritts(source):
        if path.suffix.lower() == ".txt":
            name = path.name[: -len(".normalized.txt")]
            rows = [(1, [name, " ".join(line for _, line in source.rows(path))])]
        else:
            rows = [(number, line.strip().split("\t")) for number, line in source.rows(path)]
        for number, (name, *texts) in rows:
            text = texts[-1] if texts else ""
            yield from source.entry(path, number, name.strip(), text, name.split("_")[0])


def find_mailabs(source: Source) -> list[Path]:
    return [path for path in source.named("metadata.csv") if "by_book" in path.parts[-5:]]


def read_mailabs(source: Source) -> Iterator[Entry]:
    """by_book/GENDER/SPEAKER/BOOK/ is laid out like LJ Speech, and so is by_book/mix/BOOK/."""
    for path in find_mailabs(source) or source.named("metadata.csv"):
        listed = read_table(source, path)
        if (reader := path.parent.parent.name) != "mix":
            yield from (replace(entry, speaker=reader) for entry in listed)
        elif listed:
            # Ids run BOOK_CHAPTER_fNUMBER, and one person read each chapter.
            yield from (replace(e, speaker=re.sub(r"_f?\d+$", "", e.id)) for e in listed)
            reason = "Books in mix/ have several unnamed readers, so each chapter is a speaker."
            source.findings.warn(listed[0], "mixed_readers", reason)


def find_common_voice(source: Source) -> list[Path]:
    return [path for path in source.named("validated.tsv") if (path.parent / "clips").is_dir()]


def read_common_voice(source: Source) -> list[Entry]:
    """A table with `client_id`, `path` and `sentence`, whose quotation marks are text."""
    paths = [source.path] if source.path.is_file() else find_common_voice(source)
    if len(paths) != 1:
        raise CorpusError(
            f"{source.path} has {len(paths)} files named validated.tsv. Give one .tsv as --input."
        )
    return read_table(source, paths[0], quoted=False)


def read_blizzard(source: Source) -> Iterator[Entry]:
    """BOOK/sentence_index.txt has eight columns: id first, confidence fourth and text sixth."""
    for path in source.named(_BLIZZARD_LISTS):
        for number, line in source.rows(path):
            cells = [cell.strip() for cell in line.strip().split("\t")]
            if cells[0].startswith("#"):
                continue
            if len(cells) != 8 or not re.fullmatch(r"\d+(\.\d*)?", cells[3]):
                reason = "Expected eight columns parted by tabs, the fourth a confidence."
                source.bad_row(path, number, cells[0], reason)
            elif float(cells[3]) <= _BLIZZARD_CONFIDENCE:
                reason = f"The corpus is only {cells[3]}% sure that the text matches the audio."
                source.findings.skip_line(path, number, cells[0], "low_confidence", reason)
            else:
                # Every book numbers its clips alike, so the name is bound to this one's folder.
                name = f"{path.parent.name}/wav/{cells[0]}"
                for entry in source.entry(path, number, name, cells[5]):
                    if Path(entry.audio).is_relative_to(path.parent):
                        yield entry
                    else:
                        reason = f"The audio is missing from {path.parent / 'wav'}."
                        source.findings.skip(entry, "missing", reason)


def find_bznsyp(source: Source) -> list[Path]:
    return [path for path in source.named("*.txt") if path.parent.name == "ProsodyLabeling"]


def read_bznsyp(source: Source) -> Iterator[Entry]:
    """Lines come in pairs: an id with Hanzi and `#1` break marks, then indented pinyin."""
    if source.options.language != "zh":
        raise CorpusError(f"{source.path} is BZNSYP, which is Mandarin. Add --language zh.")
    for path in [source.path] if source.path.is_file() else find_bznsyp(source):
        rows = source.rows(path)
        heads = [re.match(r"\s*(\d+)\s+(.*)", line) for _, line in rows]
        for index, ((number, _), head) in enumerate(zip(rows, heads, strict=True)):
            if head:
                text = re.sub(r"#\d", "", head[2])
                if index + 1 < len(rows) and not heads[index + 1]:
                    text = _punctuate(rows[index + 1][1].split(), text)
                yield from source.entry(path, number, head[1], text)
            elif not (index and heads[index - 1]):
                source.bad_row(path, number, f"line {number}", "Expected an id, then Hanzi.")


def _punctuate(syllables: list[str], hanzi: str) -> str:
    """Pinyin lines have the tones as spoken but no punctuation, so it is taken from the Hanzi."""
    marks, said = {}, 0
    for character in hanzi:
        previous = syllables[said - 1] if 0 < said <= len(syllables) else ""
        fused = character == "儿" and re.fullmatch(r"(?!er\d)[a-z]+r\d", previous)
        if character in _CHINESE_MARKS:
            marks[said] = _CHINESE_MARKS[character]
        elif character.isalnum() and not fused:
            said += 1
    if said != len(syllables):  # Latin letters, say. Only the closing mark has a sure place.
        marks = {len(syllables): marks.get(said, "")}
    return " ".join(syllable + marks.get(count, "") for count, syllable in enumerate(syllables, 1))


def find_sidecars(source: Source) -> list[Path]:
    return [source.path] if source.is_recording else list(filter(None, _pair(source).values()))


def read_sidecars(source: Source) -> Iterator[Entry]:
    """NAME.txt, .lab, .srt or .vtt beside NAME.wav, or alone of its name in another folder."""
    if not source.path.is_file():
        return _read_pairs(source, _pair(source), source.named("*.txt"))
    if text := source.options.transcript or _pair(source)[str(source.path)]:
        source.forms.append(text.name)
        return _read_pairs(source, {str(source.path): text})
    raise CorpusError(
        f"{source.path} has no {source.path.stem}.txt, .srt or .vtt beside it. Name its "
        "text with --transcript, or let --draft write one for you to correct."
    )


def find_vctk(source: Source) -> list[Path]:
    texts = [path for path in source.named("*.txt") if path.parent.parent == source.root / "txt"]
    return texts if any(source.root.glob("wav48*")) else []


def read_vctk(source: Source) -> Iterator[Entry]:
    """txt/SPEAKER/ID.txt, with wav48/SPEAKER/ID.wav or wav48_silence_trimmed/.../ID_mic1.flac."""
    texts = {path.stem: path for path in source.named("*.txt") if path.parent.parent.name == "txt"}
    chosen: dict[str, str] = {}
    for audio in _recordings(source):  # The first microphone, where there are two.
        chosen.setdefault(_MICROPHONE.sub("", stem(audio)), audio)
    pairs = {audio: texts.get(name) for name, audio in chosen.items()}
    for entry in _read_pairs(source, pairs, texts.values()):
        speaker = Path(entry.audio).parent.name
        yield replace(entry, id=_MICROPHONE.sub("", entry.id), speaker=speaker)


def find_folders(source: Source) -> list[Path]:
    """Folders below the input that each have a list, such as one for each speaker."""
    return sorted({path.parent for path in source.named("metadata.*")} - {source.root})


def read_folders(source: Source) -> Iterator[Entry]:
    for folder in find_folders(source):
        for entry in read_lists(replace(source, path=folder)):
            yield replace(entry, speaker=entry.speaker or folder.name)


def read_audio_alone(source: Source) -> Iterator[Entry]:
    """Each of the first folders at which the recordings' paths part is a speaker."""
    folders = {audio: Path(audio).parent.parts for audio in _recordings(source)}
    depth = shared_start(list(folders.values()))
    for audio, parts in folders.items():
        yield Entry(stem(audio), audio, None, audio, 1, "".join(parts[depth : depth + 1]))


def _recordings(source: Source) -> list[str]:
    """Of files that differ only in format, the one least likely to be a lossy copy."""
    if source.path.is_file():
        return [str(source.path)]
    best: dict[str, str] = {}
    for path in sorted(source.finder.files, key=lambda p: SUFFIXES.index(Path(p).suffix.lower())):
        best.setdefault(path.rpartition(".")[0], path)
    return sorted(best.values())


def _pair(source: Source) -> dict[str, Path | None]:
    """Each recording's text file."""
    recordings = _recordings(source)
    texts = list(map(str, source.path.parent.iterdir())) if source.path.is_file() else source.files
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


def _read_pairs(
    source: Source, pairs: dict[str, Path | None], texts: Iterable[Path] = ()
) -> Iterator[Entry]:
    """Reports each recording without a text file, and each of `texts` without a recording."""
    skip, used = source.findings.skip_line, set(pairs.values())
    folders = {path.parent for path in used if path}
    for text in texts:
        if text not in used and text.parent in folders and not _NOT_TRANSCRIPTS.match(text.stem):
            reason = f"The audio is missing: no recording is named {text.stem}."
            skip(text, 1, text.stem, "missing", reason)
    for audio, path in pairs.items():
        name = stem(audio)
        if path is None:
            reason = f"The transcript is missing: there is no {name}.txt."
            skip(Path(audio), 1, name, "no_text", reason)
            continue
        try:
            said = tidy(" ".join(line.text for line in source.cues(path)))
            yield Entry(name, audio, said, str(path), 1, own_text_file=True)
        except CorpusError as error:
            skip(path, 1, name, "unreadable", str(error))


# In the order in which they are tried.
LAYOUTS = {
    "mailabs": Layout("M-AILABS", read_mailabs, find_mailabs),
    "common_voice": Layout("Common Voice", read_common_voice, find_common_voice),
    "bznsyp": Layout("BZNSYP, by its pinyin lines", read_bznsyp, find_bznsyp),
    "blizzard": Layout("Blizzard 2012", read_blizzard, lambda s: s.named(_BLIZZARD_LISTS)),
    "librispeech": Layout("LibriSpeech", read_librispeech, lambda s: s.named(_LIBRISPEECH_LISTS)),
    "libritts": Layout("LibriTTS, with the normalised text", read_libritts, find_libritts),
    "vctk": Layout("VCTK", read_vctk, find_vctk),
    "list": Layout("", read_lists, lambda s: [] if s.is_recording else find_lists(s)),
    "csv": Layout("", read_lists),
    "nemo": Layout("", read_lists),
    "folders": Layout("a folder for each speaker", read_folders, find_folders),
    "sidecar": Layout("audio with its own text file", read_sidecars, find_sidecars),
    "audio": Layout("audio without text", read_audio_alone),
}
