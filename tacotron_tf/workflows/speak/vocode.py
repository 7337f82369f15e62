"""Turns recordings or saved frames into sound with a vocoder alone."""

import functools
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tacotron_tf.audio.io.encoding import write_audio
from tacotron_tf.audio.io.reading import SUFFIXES, open_audio
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.config import require
from tacotron_tf.corpus.features.extraction import ANALYSES
from tacotron_tf.errors import AudioError
from tacotron_tf.formats.pytorch import CheckpointError
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER
from tacotron_tf.io.outputs import PathLike, check_outputs
from tacotron_tf.models.registry import network_settings
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.voice import assembly
from tacotron_tf.voice.backend import row, vocode
from tacotron_tf.voice.speech import FEATURE_SUFFIXES, read_features

if TYPE_CHECKING:
    from tacotron_tf.voice.runtimes.keras_runtime import KerasVocoder

logger = logging.getLogger(__name__)

LONGEST_SECONDS = 600
_CHUNK_SECONDS = 10  # Bounds the memory of vocoders that can stream.


class Vocoding:
    """One vocoder for many files. TensorFlow loads only once the first of them has been read."""

    def __init__(self, voice: PathLike | None, vocoder: PathLike | None, seed: int = 0) -> None:
        self._voice, self._seed = _choose_vocoder(voice, vocoder), seed
        self._mel = self._voice.spec.mel
        self._stream = network_settings(self._voice.spec.vocoder.settings, VOCODER).streams[0]

    def to_file(self, source: Path, output: Path) -> None:
        check_outputs({"--output": output}, [source])
        frames, samples = self._read(source)
        write_audio(output, self._sound(frames, samples), self._mel.sample_rate)
        logger.info("Wrote %s: %.1f s.", output, samples / self._mel.sample_rate)

    def to_folder(self, source: Path, folder: Path) -> None:
        """`source` is a file or a folder of them. A bad file does not stop those after it."""
        files, failed = _inputs_in(source), 0
        require(
            folder.resolve() != files[0].parent.resolve(),
            f"{folder} holds the inputs, which must not be replaced. Choose another --output_dir.",
        )
        outputs = [folder / f"{file.stem}.wav" for file in files]
        check_outputs({"--output_dir": outputs}, files)
        for file, output in zip(files, outputs, strict=True):
            try:
                self.to_file(file, output)
            except (AudioError, CheckpointError) as error:
                logger.warning("%s", error)
                failed += 1
                output.unlink(missing_ok=True)  # It would pass for this input's.
        if failed:
            raise AudioError(f"{failed} of {len(files)} files could not be vocoded; see above.")

    @functools.cached_property
    def _backend(self) -> "KerasVocoder":
        load_tensorflow()
        from tacotron_tf.voice.runtimes.keras_runtime import KerasVocoder

        return KerasVocoder(self._voice)

    def _read(self, path: Path) -> tuple[np.ndarray, int]:
        """[frames, width], and the samples that they stand for."""
        mel = self._mel
        if path.suffix.lower() in FEATURE_SUFFIXES:
            frames = read_features(path, self._stream, mel.width(self._stream))
            _check_length(path, len(frames) / mel.frame_rate, 0)
            return frames, len(frames) * mel.hop_size
        with open_audio(path) as source:
            audio = source.read_mono(mel.sample_rate, LONGEST_SECONDS + 1)
        _check_length(path, len(audio) / mel.sample_rate, mel.fft_size / mel.sample_rate)
        frames = {"mel": log_mel, **ANALYSES}[self._stream](audio, mel)
        return frames.astype(np.float32), min(len(audio), len(frames) * mel.hop_size)

    def _sound(self, frames: np.ndarray, samples: int) -> Iterator[np.ndarray]:
        streams = self._backend.complete({self._stream: frames[None], "frames": row(len(frames))})
        sizes = itertools.repeat(round(_CHUNK_SECONDS * self._mel.frame_rate))
        for done, audio in vocode(self._backend, streams, self._seed, sizes):
            yield audio[: samples - done.start * self._mel.hop_size]


def _choose_vocoder(path: PathLike | None, vocoder: PathLike | None) -> StoredVoice:
    """The vocoder that `vocoder` names or holds; one without weights takes `path`'s features."""
    family = assembly.untrained_family(vocoder) if vocoder else None
    if vocoder and not family:
        return assembly.read_vocoder(vocoder)
    voice = assembly.read_folder(path)
    if family is None and VOCODER in voice.spec.networks:
        return assembly.only(voice, VOCODER)
    if family is None or family == assembly.NONE:
        assembly.require_acoustic(voice.spec, path)
        family = assembly.vocoder_of(assembly.only(voice, ACOUSTIC).spec).family
    return assembly.untrained_vocoder_alone(voice.spec, family)


def _inputs_in(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files: dict[str, Path] = {}
    for file in sorted(source.iterdir()):
        if file.suffix.lower() in (*SUFFIXES, *FEATURE_SUFFIXES) and not file.name.startswith("."):
            other = files.setdefault(file.stem.casefold(), file)
            require(other == file, f"{other} and {file} would share one output. Move one away.")
    require(files, f"{source} holds no audio, .npy, .pt or .f32 file. Check --input.")
    return list(files.values())


def _check_length(path: Path, seconds: float, shortest: float) -> None:
    if seconds < shortest:
        raise AudioError(f"{path} is too short: {seconds:.3f} s. Give at least {shortest:.3f} s.")
    if seconds > LONGEST_SECONDS:
        raise AudioError(f"{path} lasts over {LONGEST_SECONDS} s. Cut it into shorter files.")
