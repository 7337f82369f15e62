"""How much of a long recording `prepare` turns into rightly labelled clips.

    python benchmarks/long_recording.py CORPUS [--minutes 40] [--missing 0.05] [--unspoken 0]

Joins a corpus's clips into one file, and their texts into one paragraph that lacks some sentences
and has others that are never said. A clip is right if it holds all the speech of the sentences
that it overlaps, and its text is theirs.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import librosa
import numpy as np
import soundfile

from tacotron_tf.audio.conditioning import remove_rumble, speech_bounds
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams

RATE = 22050
TOLERANCE = round(0.15 * RATE)  # Breaths and the room's echo blur where speech ends.

Sentence = tuple[int, int, str]  # The samples of its speech, and its text.


def join(arguments: argparse.Namespace, folder: Path) -> list[Sentence]:
    random = np.random.default_rng(arguments.seed)
    entries = read_corpora([arguments.corpus], ReadingOptions(), Findings())
    sentences, written = [], []
    with soundfile.SoundFile(folder / "book.wav", "w", RATE, 1) as book:
        for entry in entries:
            if book.frames > arguments.minutes * 60 * RATE:
                break
            audio = librosa.load(entry.audio, sr=RATE)[0]
            start, stop = speech_bounds(remove_rumble(audio, RATE), RATE)
            sentences.append((book.frames + start, book.frames + stop, entry.text or ""))
            book.write(audio)
            if random.random() >= arguments.missing:
                written.append(entry.text)
            if random.random() < arguments.unspoken:
                written.append(entries[random.integers(len(entries))].text)
    (folder / "book.txt").write_text(" ".join(map(str, written)), encoding="utf-8")
    return sentences


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def judge(sentences: list[Sentence], clips: list[tuple[int, int, str]]) -> tuple[float, int]:
    """The share of the speech that is in right clips, and the number of clips that are not right.

    Neighbouring clips are judged together where a cut falls inside a sentence.
    """
    right, wrong, group = 0, 0, []
    for clip, following in zip(clips, [*clips[1:], None], strict=True):
        group.append(clip)
        start, stop = group[0][0], clip[1]
        heard = [s for s in sentences if s[1] - TOLERANCE > start and s[0] + TOLERANCE < stop]
        if heard and following and following[0] < heard[-1][1] - TOLERANCE:
            continue
        whole = heard and start <= heard[0][0] + TOLERANCE and heard[-1][1] - TOLERANCE <= stop
        if whole and letters("".join(s[2] for s in heard)) == letters("".join(c[2] for c in group)):
            right += sum(s[1] - s[0] for s in heard)
        else:
            wrong += len(group)
            logging.info("Labelled %s\n but says %s", [c[2] for c in group], [s[2] for s in heard])
        group = []
    return right / sum(s[1] - s[0] for s in sentences), wrong


def locate(book: bytes, clip: Path, after: int) -> tuple[int, int]:
    """Cuts keep the recording's own samples, so a search for them gives their true place."""
    samples = soundfile.read(clip, dtype="int16")[0]
    start = book.index(samples.tobytes(), 2 * after) // 2
    return start, start + len(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--minutes", type=float, default=40)
    parser.add_argument("--missing", type=float, default=0.05)
    parser.add_argument("--unspoken", type=float, default=0.0)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sentences = join(arguments, folder)
        began = time.perf_counter()
        store = prepare([folder / "book.wav"], folder / "features", load_hparams())
        seconds = time.perf_counter() - began
        book, clips = soundfile.read(folder / "book.wav", dtype="int16")[0].tobytes(), [(0, 0, "")]
        for clip in store.all_clips:
            (file,) = store.path.glob(f"cuts/*/wavs/{clip.id}.flac")
            clips.append((*locate(book, file, clips[-1][0]), clip.text))
    share, wrong = judge(sentences, clips[1:])
    print(f"{share:.1%} of the speech is in rightly labelled clips.")
    print(f"{wrong} of {len(clips) - 1} clips are not right.")
    print(f"`prepare` took {seconds:.0f} s.")


if __name__ == "__main__":
    main()
