"""A speaker encoder's sizes. The ResNet's and the LSTM's defaults are the published ones."""

from dataclasses import dataclass, field
from typing import Annotated

from tacotron_tf.config import ChosenBy, require, require_at_most, require_positive
from tacotron_tf.models.context import NetworkSettings, require_sizes


@dataclass(frozen=True)
class BodySettings:
    kind: str


@dataclass(frozen=True)
class ResNetSettings(BodySettings):
    """A ResNet with squeeze-excitation and attentive pooling."""

    kind: str = "resnet"
    widths: tuple[int, ...] = (32, 64, 128, 256)  # Channels of each stage.
    blocks: tuple[int, ...] = (3, 4, 6, 3)  # Residual blocks in each stage.
    attention_width: int = 128  # Channels of the pooling's attention.

    def __post_init__(self) -> None:
        require_positive(self, "attention_width")
        require_sizes(self, "widths", least=8)
        require(
            len(self.blocks) == len(self.widths) and min(self.blocks) > 0,
            f"blocks must hold a count above 0 for each of the {len(self.widths)} widths.",
        )


@dataclass(frozen=True)
class LSTMSettings(BodySettings):
    """LSTMs with projections."""

    kind: str = "lstm"
    width: int = 768  # Units of each LSTM.
    layers: int = 3  # How many there are.

    def __post_init__(self) -> None:
        require_positive(self, "width", "layers")


@dataclass(frozen=True)
class ConvolutionSettings(BodySettings):
    """Convolutions along time alone, which learn the most from a CPU minute."""

    kind: str = "convolution"
    width: int = 128  # Channels of each convolution.
    blocks: int = 3  # How many there are.
    kernel: int = 3  # Their width, in frames.
    attention_width: int = 32  # Channels of the pooling's attention.

    def __post_init__(self) -> None:
        require_positive(self, "width", "blocks", "kernel", "attention_width")


BODIES = {"resnet": ResNetSettings, "lstm": LSTMSettings, "convolution": ConvolutionSettings}
AnyBody = Annotated[BodySettings, ChosenBy("kind", BODIES)]


@dataclass(frozen=True)
class SpeakerEncoderSettings(NetworkSettings):
    family: str = "speaker_encoder"
    size: int = 512  # Channels of an embedding.
    body: AnyBody = field(default_factory=ResNetSettings)  # The network that encodes a window.
    # A clip's embedding is the mean over this many evenly spaced windows.
    windows: int = 10
    window_frames: int = 250  # The length of each.
    # The log-mel, at the lowest band and the highest, under which it hears nothing. Without one
    # it learns to tell people apart by their rooms.
    floor: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        require_positive(self, "size", "windows", "window_frames")
        require_at_most(256, self, "windows")
        require_at_most(4096, self, "window_frames")
