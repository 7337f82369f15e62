"""The whole loop in miniature: make a corpus, train a voice on it, and hear that voice."""

import logging
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tacotron_tf.errors import SettingsError
from tacotron_tf.io.atomic import atomic_folder, write_text
from tacotron_tf.io.outputs import check_outputs
from tacotron_tf.progress import progress
from tacotron_tf.training.launch import Launch
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.train.request import TrainRequest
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


@dataclass(frozen=True)
class Demo:
    folder: Path

    @property
    def corpus(self) -> Path:
        return self.folder / "synthetic"  # The speaker takes this name, so the label travels.

    @property
    def run(self) -> Path:
        return self.folder / "run"

    @property
    def greeting(self) -> Path:
        return self.folder / "hello.wav"

    def perform(self, minutes: float) -> int | None:
        """Goes on from wherever it stopped. Gives the signal that stopped training, if one did."""
        request = TrainRequest([self.corpus], overrides={"training.max_minutes": minutes})
        if not (self.corpus / _LABEL_FILE).is_file():
            self._check_empty()
            check_outputs({"--output": self.folder})
            logger.info("[1/3] The bundled voice reads a synthetic corpus into %s.", self.corpus)
            self._read_corpus()

        flags = ("--input", self.corpus, "--run_dir", self.run, "--max_minutes", f"{minutes:g}")
        logger.info(
            "[2/3] The ready voice is fine-tuned on them, as by:\n  %s", _command("train", *flags)
        )
        logger.info("Watch it from another terminal with:\n  %s", self._tensorboard())
        if signal := train(request, Launch(self.run)).signal:
            return signal

        logger.info("[3/3] The new voice speaks.")
        Voice.load(self.run).synthesize(GREETING).save(self.greeting)
        return None

    def next_steps(self) -> str:
        speak = ("--voice", self.run, "--text", "Good morning.", "--output", "morning.wav")
        steps = {
            "Listen to the new voice": self.greeting,
            "See how it learned": self._tensorboard(),
            "Have it say more": _command("synthesize", *speak),
            "Compare it with the ready voice": _command(
                "evaluate", "--voice", self.run, "--baseline", "bundled"
            ),
        }
        return "\n".join(f"{step}:\n  {how}" for step, how in steps.items())

    def _check_empty(self) -> None:
        """A corpus that a killed demo left half-written does not count."""
        if self.folder.exists() and not (
            self.folder.is_dir()
            and all(path.name.startswith(".partial-") for path in self.folder.iterdir())
        ):
            raise SettingsError(
                f"{self.folder} is in use, and is no demo. Give --output a new folder."
            )

    def _read_corpus(self) -> None:
        voice = Voice.load()
        sentences = SENTENCES.read_text("utf-8").splitlines()
        clips = {f"synthetic_{n:03}": text for n, text in enumerate(sentences, start=1)}
        with atomic_folder(self.corpus) as folder:
            for seed, name in enumerate(progress(clips, len(clips), "Reading")):
                speech = voice.synthesize(clips[name], seed=seed, **_READER)
                speech.save(folder / "wavs" / f"{name}.wav")
            write_text(folder / "metadata.csv", "".join(f"{n}|{t}\n" for n, t in clips.items()))
            write_text(folder / _LABEL_FILE, _LABEL.format(credit=voice.credit))

    def _tensorboard(self) -> str:
        return shlex.join(["tensorboard", "--logdir", (self.run / "tensorboard").as_posix()])


def _command(*words: str | Path) -> str:
    return shlex.join(["tacotron-tf", *(w.as_posix() if isinstance(w, Path) else w for w in words)])
