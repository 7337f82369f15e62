"""Puts a voice together from what `--voice` and `--vocoder` name."""

import dataclasses
import hashlib
import logging
import os
from pathlib import Path

from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE, MelSettings
from tacotron_tf.errors import SettingsError, VoiceError, one_line
from tacotron_tf.formats.litert import find_litert
from tacotron_tf.formats.voice_folder import PathLike, StoredVoice, find_voice, is_word, read_voice
from tacotron_tf.formats.voice_spec import (
    ACOUSTIC,
    ENCODER,
    GRIFFIN_LIM,
    VOCODER,
    NetworkSpec,
    VoiceSpec,
    join_credits,
)
from tacotron_tf.io.folders import PRETRAINED
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.tensorflow_setup import load_tensorflow

logger = logging.getLogger(__name__)

LPC, NONE = "lpc", "none"
BUNDLED_ENCODER = PRETRAINED / "speaker_encoder"


def assemble(path: PathLike | None, vocoder: PathLike | None = None) -> StoredVoice:
    """The voice in `path`, with its own vocoder, another voice's, or one that needs no training."""
    voice = read_folder(path)
    require_acoustic(voice.spec, path)
    if vocoder is None:
        if VOCODER not in voice.spec.networks and _streams(voice.spec) <= {"mel", "f0"}:
            logger.warning("%s has no trained vocoder, so Griffin-Lim speaks, less clearly.", path)
    elif family := untrained_family(vocoder):
        voice = only(voice, ACOUSTIC, ENCODER)
        if family != NONE:
            _check_streams(voice.spec, _untrained_vocoder(voice.spec, family))
    else:
        (spec, weights), other = only(voice, ACOUSTIC, ENCODER), read_vocoder(vocoder)
        _check_streams(spec, other.spec.vocoder)
        credit = join_credits(spec.credit, other.spec.credit)
        spec = dataclasses.replace(spec.with_vocoder(other.spec.vocoder), credit=credit)
        voice = StoredVoice(spec, {**weights, **other.weights})
    return voice


def vocoder_of(spec: VoiceSpec) -> NetworkSpec:
    """The voice's own vocoder, or else the one that needs no training and suits its streams."""
    if VOCODER not in spec.networks:
        return _untrained_vocoder(spec, LPC if LPC in _streams(spec) else GRIFFIN_LIM)
    if ACOUSTIC in spec.networks:
        _check_streams(spec, spec.vocoder)
    return spec.vocoder


def untrained_family(name: PathLike) -> str | None:
    """The vocoder without weights that `--vocoder` names, or "none" for whichever suits."""
    return next((word for word in (GRIFFIN_LIM, LPC, NONE) if is_word(name, word)), None)


def untrained_vocoder_alone(spec: VoiceSpec, family: str) -> StoredVoice:
    """A vocoder without weights, on the voice's features. LPC synthesis has a grid of its own."""
    mel = MelSettings(LPC_RATE, hop_size=LPC_HOP) if family == LPC else spec.mel
    networks = {VOCODER: NetworkSpec({"family": family}, mel)}
    return StoredVoice(dataclasses.replace(spec, networks=networks), {})


def _untrained_vocoder(spec: VoiceSpec, family: str) -> NetworkSpec:
    source = {"source": "linear"} if family == GRIFFIN_LIM and "linear" in _streams(spec) else {}
    return NetworkSpec({"family": family, **source}, spec.mel)


def read_vocoder(path: PathLike | None) -> StoredVoice:
    """A run's or a voice's vocoder alone."""
    voice = read_folder(path)
    if VOCODER not in voice.spec.networks:
        raise VoiceError(f"{path} has no trained vocoder. Use another, or {GRIFFIN_LIM}.")
    return only(voice, VOCODER)


def read_encoder(path: PathLike | None = None) -> StoredVoice:
    """The encoder alone: the bundled one, or from its own run or a voice that carries it."""
    voice = read_folder(BUNDLED_ENCODER if path is None or is_word(path, "bundled") else path)
    if ENCODER not in voice.spec.networks:
        raise VoiceError(
            f"{path} holds no speaker encoder. Train one with --model speaker_encoder_small."
        )
    return only(voice, ENCODER)


def fingerprint(encoder: StoredVoice) -> str:
    """Embeddings can be compared only if their encoders have the same."""
    digest = hashlib.sha256()
    for name in sorted(encoder.weights):
        digest.update(encoder.weights[name].tobytes())
    return digest.hexdigest()[:24]


def read_folder(path: PathLike | None) -> StoredVoice:
    """A voice with its weights, whose families are known here and accept their settings."""
    if is_keras_model(path):
        load_tensorflow()
        from tacotron_tf.models.loading import stored_voice

        return stored_voice(path)
    if find_litert(path):
        raise VoiceError(
            f"{path} is a LiteRT voice, whose networks cannot be swapped or exported again. "
            "Use the run or voice folder that it came from."
        )
    voice = read_voice(path)
    for role, network in voice.spec.networks.items():
        try:
            _settings_of(network, role)
        except SettingsError as error:
            raise VoiceError(f"Cannot use {find_voice(path)}: {one_line(error)}.") from error
    return voice


def is_keras_model(source: object) -> bool:
    """Whether this is a model object or a `.keras` file, either of which can stand for a voice."""
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix == ".keras" and not Path(source).is_dir()
    return hasattr(source, "weights")


def require_acoustic(spec: VoiceSpec, path: PathLike | None) -> None:
    if ACOUSTIC in spec.networks:
        return
    if VOCODER in spec.networks:
        raise VoiceError(f"{path} holds only a vocoder. Pass it as --vocoder, beside a --voice.")
    raise VoiceError(f"{path} holds only a speaker encoder, which cannot speak. Name a voice.")


def only(voice: StoredVoice, *roles: str) -> StoredVoice:
    networks = {role: each for role, each in voice.spec.networks.items() if role in roles}
    weights = {n: array for n, array in voice.weights.items() if n.partition("/")[0] in roles}
    return StoredVoice(dataclasses.replace(voice.spec, networks=networks), weights)


def _streams(spec: VoiceSpec) -> set[str]:
    return set(_settings_of(spec.networks[ACOUSTIC], ACOUSTIC).streams)


def _settings_of(network: NetworkSpec, role: str) -> NetworkSettings:
    from tacotron_tf.models.registry import network_settings  # Slow to import.

    return network_settings(network.settings, role)


def _check_streams(spec: VoiceSpec, vocoder: NetworkSpec) -> None:
    made = _streams(spec)
    estimated = {"f0"} if "mel" in made else set()
    if lacking := set(_settings_of(vocoder, VOCODER).streams) - made - estimated:
        raise VoiceError(
            f"The {vocoder.family} vocoder needs {' and '.join(sorted(lacking))}, and this voice's "
            f"model predicts only {' and '.join(sorted(made))}. Use a vocoder that reads those, "
            "or leave out --vocoder."
        )
