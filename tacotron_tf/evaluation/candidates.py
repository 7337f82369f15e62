"""What `--voice` and `--baseline` may name: any voice, "bundled", or a run's checkpoint."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from tacotron_tf.corpus.split import trained_on
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_folder import is_word
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, VoiceSpec
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.training.checkpointing.records import (
    DamagedCheckpointError,
    Record,
    saved_steps,
    step_of,
)
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.voice.voice import Voice


@dataclass(frozen=True)
class Candidate:
    name: str
    path: Path | None  # Of the voice, or of the checkpoint's run. None is the bundled voice.
    spec: VoiceSpec
    step: int | None = None

    @classmethod
    def find(cls, name: str) -> "Candidate":
        """Refuses what it can without loading TensorFlow."""
        path = Path(name).expanduser()
        if is_word(name, "bundled"):
            return cls(name, None, read_spec())
        step = None if path.is_dir() else step_of(path.name)
        if step is not None:
            if step not in (steps := saved_steps(path.parent)):
                remedy = f"Choose from: {', '.join(f'ckpt-{each}' for each in steps)}."
                raise VoiceError(
                    f"{path.parent} has no {path.name}. "
                    + (remedy if steps else "Name one like RUN/checkpoints/ckpt-1200.")
                )
            path = path.resolve().parent.parent
        spec = read_spec(path)
        if ACOUSTIC not in spec.networks:
            held = "vocoder" if VOCODER in spec.networks else "speaker encoder"
            raise VoiceError(f"{name} holds only a {held}, which reads no text. Name a voice.")
        return cls(name, path, spec, step)

    @property
    def run(self) -> Path | None:
        """The run folder that the voice lies in, if it does."""
        folders = (self.path, self.path.parent) if self.path else ()
        own = folders if self.path and self.path.name == "voice" else folders[:1]
        return next((folder for folder in own if (folder / "checkpoints").is_dir()), None)

    def learnt_sentences(self) -> set[str]:
        """Their hashes. A voice of an earlier release records none, but its run lists the clips."""
        folders = [self.run / "checkpoints", self.run / "features"] if self.run else []
        own = next((FeatureStore.open(each) for each in folders if FeatureStore.exists(each)), None)
        texts = [clip.text for clip in own.clips("train")] if own else []
        return set(trained_on(texts, self.spec.trained_on).split())

    def load(self) -> tuple[Voice, VoiceSpec]:
        """A checkpoint's spec has no vocoder if it comes from before that was trained."""
        if self.path is None or self.step is None:
            return Voice.load(self.path), self.spec
        load_tensorflow()
        try:
            return _checkpoint_voice(self.spec, self.path / "checkpoints", self.step)
        except DamagedCheckpointError as error:
            raise VoiceError(f"{self.name} is damaged: {error}. Choose another.") from None


def _checkpoint_voice(spec: VoiceSpec, folder: Path, step: int) -> tuple[Voice, VoiceSpec]:
    """The voice that the run published at `step`: from the averaged weights, if it keeps them."""
    from tacotron_tf.models.loading import build_network
    from tacotron_tf.training.checkpointing.checkpoints import load_published_weights
    from tacotron_tf.voice.runtimes.graphs import Graphs
    from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend

    record = Record.read(folder, step)
    # A speaker encoder is in no checkpoint, and is needed only for references.
    roles = [ACOUSTIC, *({VOCODER} & spec.networks.keys() & set(record.state.trained))]
    spec = dataclasses.replace(spec, networks={role: spec.networks[role] for role in roles})
    networks = {role: build_network(spec, net, role) for role, net in spec.networks.items()}
    load_published_weights(folder, record, networks)
    return Voice(spec, KerasBackend(Graphs.of(spec, networks))), spec
