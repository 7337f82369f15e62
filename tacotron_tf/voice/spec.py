"""All that a voice is, apart from its weights."""

import dataclasses
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import from_dict, to_dict
from tacotron_tf.errors import TacotronError, VoiceError
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

FORMAT = "tacotron_tf voice"
VERSION = 1
ACOUSTIC, VOCODER = "acoustic", "vocoder"
GRIFFIN_LIM = "griffin_lim"

# These change the features a little, and leave their meaning alone.
_TOLERATED_FIELDS = ("floor",)


@dataclass(frozen=True)
class NetworkSpec:
    """One network's settings as plain data, and the features that it was trained on."""

    settings: Mapping[str, Any]
    mel: MelSettings

    @property
    def family(self) -> str:
        return str(self.settings.get("family"))


@dataclass(frozen=True)
class VoiceSpec:
    text: TextSettings
    symbols: SymbolTable
    speakers: tuple[Speaker, ...]
    # By role, "acoustic" or "vocoder". A voice without a vocoder speaks by Griffin-Lim.
    networks: Mapping[str, NetworkSpec]
    # Whose recordings these were, and on what terms. It travels with every export.
    credit: str = ""

    @property
    def mel(self) -> MelSettings:
        """The features that the acoustic model predicts, or that a lone vocoder reads."""
        return (self.networks.get(ACOUSTIC) or self.networks[VOCODER]).mel

    @property
    def vocoder(self) -> NetworkSpec:
        return self.networks.get(VOCODER) or NetworkSpec({"family": GRIFFIN_LIM}, self.mel)

    def with_vocoder(self, vocoder: NetworkSpec) -> "VoiceSpec":
        check_features(self.mel, vocoder.mel)
        return dataclasses.replace(self, networks={**self.networks, VOCODER: vocoder})


def check_features(acoustic: MelSettings, vocoder: MelSettings) -> None:
    """Refuses a pair whose spectrograms differ in meaning: it would run, and make noise."""
    for name, made in to_dict(acoustic).items():
        if made == (expected := getattr(vocoder, name)):
            continue
        difference = f"mel.{name} is {made:g} in the voice and {expected:g} in the vocoder"
        if name not in _TOLERATED_FIELDS:
            raise VoiceError(f"{difference}. Use a vocoder trained on the same features.")
        logger.warning("%s, which may add a little noise.", difference)


def encode_spec(spec: VoiceSpec, **extras: Any) -> bytes:
    """JSON. `extras` are what the container adds, such as the name of its weights file."""
    voice = to_dict(spec) | {"symbols": list(spec.symbols.symbols)}
    document = {"format": FORMAT, "version": VERSION, **extras, "voice": voice}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def decode_spec(content: bytes, source: object) -> tuple[VoiceSpec, dict[str, Any]]:
    """The spec, and the whole document for the container's extras. `source` is for errors."""
    try:
        document = json.loads(content)
        if document["format"] != FORMAT:
            raise ValueError("it is another program's file")
        is_newer = document["version"] > VERSION
        if not is_newer:
            voice = document["voice"]
            spec = from_dict(VoiceSpec, voice | {"symbols": {"symbols": voice["symbols"]}})
            if not spec.networks or spec.networks.keys() - {ACOUSTIC, VOCODER}:
                raise ValueError(f"its networks must be '{ACOUSTIC}' or '{VOCODER}'")
            return spec, document
    except (KeyError, TypeError, ValueError, TacotronError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise VoiceError(f"Cannot read {source}: {fault}. Copy or export it again.") from error
    raise VoiceError(
        f"{source} has format version {document['version']}, and this release reads up to "
        f"{VERSION}. Upgrade tacotron-tf."
    )
