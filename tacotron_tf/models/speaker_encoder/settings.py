"""A speaker encoder's sizes. The ResNet's and the LSTM's defaults are the published ones."""

from dataclasses import dataclass, field
from typing import Annotated

from tacotron_tf.config import ChosenBy, require, require_at_most, require_positive
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class BodySettings:
    kind: str


@dataclass(frozen=True)
class ResNetSettings(BodySettings):
    kind: str = "resnet"
    widths: tuple[int, ...] = (32, 64, 128, 256)  # Each stage after the first halves both axes.
    blocks: tuple[int, ...] = (3, 4, 6, 3)
    attention_width: int = 128

    def __post_init__(self) -> None:
        require_positive(self, "attention_width")
        require(min(self.widths, default=0) >= 8, "widths must each be at least 8.")
        require(
            len(self.blocks) == len(self.widths) and min(self.blocks) > 0,
            f"blocks must hold a count above 0 for each of the {len(self.widths)} widths.",
        )


@dataclass(frozen=True)
class LSTMSettings(BodySettings):
    kind: str = "lstm"
    width: int = 768
    layers: int = 3

    def __post_init__(self) -> None:
        require_positive(self, "width", "layers")


@dataclass(frozen=True)
class ConvolutionSettings(BodySettings):
    """Convolutions along time alone, which learn the most from a CPU minute."""

    kind: str = "convolution"
    width: int = 128
    blocks: int = 3
    kernel: int = 3
    attention_width: int = 32

    def __post_init__(self) -> None:
        require_positive(self, "width", "blocks", "kernel", "attention_width")


BODIES = {"resnet": ResNetSettings, "lstm": LSTMSettings, "convolution": ConvolutionSettings}
AnyBody = Annotated[BodySettings, ChosenBy("kind", BODIES)]


@dataclass(frozen=True)
class SpeakerEncoderSettings(NetworkSettings):
    family: str = "speaker_encoder"
    size: int = 512  # Of an embedding.
    body: AnyBody = field(default_factory=ResNetSettings)
    # A clip's embedding is the mean over this many evenly spaced windows.
    windows: int = 10
    window_frames: int = 250
    # The log-mel, at the lowest band and the highest, under which it hears nothing. Without one
    # it learns to tell people apart by their rooms.
    floor: tuple[float, float] | None = None

    streams = ("mel",)

    def __post_init__(self) -> None:
        require_positive(self, "size", "windows", "window_frames")
        require_at_most(256, self, "windows")
        require_at_most(4096, self, "window_frames")
