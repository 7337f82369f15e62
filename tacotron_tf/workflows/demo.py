"""The whole loop in miniature: make a corpus, train a voice on it, and hear that voice."""

import logging
import shlex
from pathlib import Path
from typing import Any

from tacotron_tf.config import require
from tacotron_tf.io.atomic import PARTIAL_PREFIX, atomic_folder, write_text
from tacotron_tf.io.outputs import check_outputs
from tacotron_tf.progress import progress
from tacotron_tf.training.launch import Launch
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.train.settings import TrainRequest
from tacotron_tf.workflows.train.start import train

logger = logging.getLogger(__name__)

SENTENCES = Path(__file__).with_name("practice_sentences.txt")
GREETING = "Hello! I am a new voice, and I learned to speak a few minutes ago."

# None of the ready voice's speakers sounds like this, so there is something to learn.
_READER: dict[str, Any] = {"speaker": "reed", "pitch_shift": 3.0, "pace": 1.1}
_LABEL_FILE = "SYNTHETIC.txt"
_LABEL = """\
These clips are synthetic speech. No person said these sentences: the bundled voice of
tacotron-tf read them, for `tacotron-tf demo`. They are for practice. A voice trained on them is
a copy of a copy, and a good one needs real recordings.

{credit}
"""


def demo(folder: Path, minutes: float) -> int | None:
    """Goes on from wherever it stopped. Gives the signal that stopped training, if one did."""
    corpus, run = folder / "synthetic", folder / "run"  # The speaker takes the corpus's name.
    if not (corpus / _LABEL_FILE).is_file():
        # A corpus that a killed demo left half-written does not count.
        others = (path for path in folder.glob("*") if not path.name.startswith(PARTIAL_PREFIX))
        is_free = not (folder.is_file() or any(others))
        require(is_free, f"{folder} is in use, and is no demo. Give --output a new folder.")
        check_outputs({"--output": folder})
        logger.info("[1/3] The bundled voice reads a synthetic corpus into %s.", corpus)
        _read_corpus(corpus)

    flags = ("--input", corpus, "--run_dir", run, "--max_minutes", f"{minutes:g}")
    command = _command("train", *flags)
    logger.info("[2/3] The ready voice is fine-tuned on them, as by:\n  %s", command)
    tensorboard = shlex.join(["tensorboard", "--logdir", (run / "tensorboard").as_posix()])
    logger.info("Watch it from another terminal with:\n  %s", tensorboard)
    request = TrainRequest([corpus], overrides={"training.max_minutes": minutes})
    if signal := train(request, Launch(run)).signal:
        return signal

    logger.info("[3/3] The new voice speaks.")
    Voice.load(run).synthesize(GREETING).save(folder / "hello.wav")
    speak = ("--voice", run, "--text", "Good morning.", "--output", "morning.wav")
    compare = ("--voice", run, "--baseline", "bundled")
    print(f"Listen to the new voice:\n  {folder / 'hello.wav'}")
    print(f"See how it learned:\n  {tensorboard}")
    print(f"Have it say more:\n  {_command('synthesize', *speak)}")
    print(f"Compare it with the ready voice:\n  {_command('evaluate', *compare)}")
    return None


def _read_corpus(corpus: Path) -> None:
    voice = Voice.load()
    sentences = SENTENCES.read_text("utf-8").splitlines()
    clips = {f"synthetic_{n:03}": text for n, text in enumerate(sentences, start=1)}
    with atomic_folder(corpus) as folder:
        for seed, name in enumerate(progress(clips, len(clips), "Reading")):
            speech = voice.synthesize(clips[name], seed=seed, **_READER)
            speech.save(folder / "wavs" / f"{name}.wav")
        write_text(folder / "metadata.csv", "".join(f"{n}|{t}\n" for n, t in clips.items()))
        write_text(folder / _LABEL_FILE, _LABEL.format(credit=voice.credit))


def _command(*words: str | Path) -> str:
    return shlex.join(["tacotron-tf", *(w.as_posix() if isinstance(w, Path) else w for w in words)])
