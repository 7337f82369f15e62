"""Corpora that their layout gives away: the public ones, and those with no list at all."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tacotron_tf.audio.io.reading import SUFFIXES
from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.readers.finder import TEXT_SUFFIXES, shared_start, stem
from tacotron_tf.corpus.readers.source import Listing, Source, tidy
from tacotron_tf.corpus.readers.tables import read_table
from tacotron_tf.errors import CorpusError

LIBRISPEECH_LISTS, BLIZZARD_LISTS = "*.trans.txt", "sentence_index.txt"

_BLIZZARD_CONFIDENCE = 90
_CHINESE_MARKS = dict.fromkeys("，、；：—…", ",") | {"。": ".", "？": "?", "！": "!"}
_NOT_TRANSCRIPTS = re.compile(r"readme|licen[cs]e|copying|notes?$", re.IGNORECASE)


def read_librispeech(source: Source) -> Listing:
    """SPEAKER/CHAPTER/*.trans.txt has `SPEAKER-CHAPTER-N TEXT`."""
    entries = []
    for path in source.named(LIBRISPEECH_LISTS):
        for number, line in source.rows(path):
            name, text = (*line.split(maxsplit=1), "")[:2]
            entries += source.entry(path, number, name, text, name.split("-")[0])
    return Listing(entries, "LibriSpeech")


def find_libritts(source: Source) -> list[Path]:
    return source.named("*.normalized.txt") or source.named("*.trans.tsv")


def read_libritts(source: Source) -> Listing:
    """ID.normalized.txt lies beside each clip; *.trans.tsv repeats them as `ID, raw, text`."""
    entries = []
    for path in find_libritts(source):
        if path.suffix.lower() == ".txt":
            name = path.name[: -len(".normalized.txt")]
            rows = [(1, [name, " ".join(line for _, line in source.rows(path))])]
        else:
            rows = [(number, line.strip().split("\t")) for number, line in source.rows(path)]
        for number, (name, *texts) in rows:
            text = texts[-1] if texts else ""
            entries += source.entry(path, number, name.strip(), text, name.split("_")[0])
    return Listing(entries, "LibriTTS, with the normalised text")


def find_mailabs(source: Source) -> list[Path]:
    return [path for path in source.named("metadata.csv") if "by_book" in path.parts[-5:]]


def read_mailabs(source: Source) -> Listing:
    """by_book/GENDER/SPEAKER/BOOK/ is laid out like LJ Speech, and so is by_book/mix/BOOK/."""
    entries: list[Entry] = []
    for path in find_mailabs(source) or source.named("metadata.csv"):
        listed = read_table(source, path).entries
        if (reader := path.parent.parent.name) != "mix":
            entries += (replace(entry, speaker=reader) for entry in listed)
        elif listed:
            # Ids run BOOK_CHAPTER_fNUMBER, and one person read each chapter.
            entries += (replace(e, speaker=re.sub(r"_f?\d+$", "", e.id)) for e in listed)
            reason = "Books in mix/ have several unnamed readers, so each chapter is a speaker."
            source.findings.warn(listed[0], "mixed_readers", reason)
    return Listing(entries, "M-AILABS")


def find_common_voice(source: Source) -> list[Path]:
    return [path for path in source.named("validated.tsv") if (path.parent / "clips").is_dir()]


def read_common_voice(source: Source) -> Listing:
    """A table with `client_id`, `path` and `sentence`, whose quotation marks are text."""
    paths = [source.path] if source.path.is_file() else find_common_voice(source)
    if len(paths) != 1:
        raise CorpusError(
            f"{source.path} has {len(paths)} files named validated.tsv. Give one .tsv as --input."
        )
    listing = read_table(source, paths[0], quoted=False)
    return Listing(listing.entries, f"Common Voice, {listing.how}")


def read_blizzard(source: Source) -> Listing:
    """BOOK/sentence_index.txt has eight columns: id first, confidence fourth and text sixth."""
    entries = []
    for path in source.named(BLIZZARD_LISTS):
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
                        entries.append(entry)
                    else:
                        reason = f"The audio is missing from {path.parent / 'wav'}."
                        source.findings.skip(entry, "missing", reason)
    return Listing(entries, "Blizzard 2012")


def find_bznsyp(source: Source) -> list[Path]:
    return [path for path in source.named("*.txt") if path.parent.name == "ProsodyLabeling"]


def read_bznsyp(source: Source) -> Listing:
    """Lines come in pairs: an id with Hanzi and `#1` break marks, then indented pinyin."""
    if source.options.language != "zh":
        raise CorpusError(f"{source.path} is BZNSYP, which is Mandarin. Add --language zh.")
    entries = []
    for path in [source.path] if source.path.is_file() else find_bznsyp(source):
        rows = source.rows(path)
        heads = [re.match(r"\s*(\d+)\s+(.*)", line) for _, line in rows]
        for index, ((number, _), head) in enumerate(zip(rows, heads, strict=True)):
            if head:
                text = re.sub(r"#\d", "", head[2])
                if index + 1 < len(rows) and not heads[index + 1]:
                    text = _punctuate(rows[index + 1][1].split(), text)
                entries += source.entry(path, number, head[1], text)
            elif not (index and heads[index - 1]):
                source.bad_row(path, number, f"line {number}", "Expected an id, then Hanzi.")
    return Listing(entries, "BZNSYP, by its pinyin lines")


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


def read_sidecars(source: Source) -> Listing:
    """NAME.txt, .lab, .srt or .vtt beside NAME.wav, or alone of its name in another folder."""
    pairs = _pair(source)
    if not source.path.is_file():
        _report_orphans(source, source.named("*.txt"), pairs)
        return Listing(_entries(source, pairs), "audio with a text file for each")
    if text := source.options.transcript or pairs[str(source.path)]:
        return Listing(_entries(source, {str(source.path): text}), f"audio with {text.name}")
    raise CorpusError(
        f"{source.path} has no {source.path.stem}.txt, .srt or .vtt beside it. Name its "
        "text with --transcript, or let --draft write one for you to correct."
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


def _entries(source: Source, pairs: dict[str, Path | None]) -> list[Entry]:
    entries = []
    for audio, path in pairs.items():
        name = stem(audio)
        if path is None:
            reason = f"The transcript is missing: there is no {name}.txt."
            source.findings.skip_line(Path(audio), 1, name, "no_text", reason)
            continue
        try:
            lines = source.cues(path)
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
