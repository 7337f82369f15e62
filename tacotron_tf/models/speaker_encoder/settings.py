"""A speaker encoder's sizes. The ResNet's and the LSTM's defaults are the published ones."""

from dataclasses import dataclass
from typing import Annotated

from tacotron_tf.config import Bounded, ChosenBy, Size, Sizes, at_most, each_at_least, require
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class BodySettings(Bounded):
    kind: str


@dataclass(frozen=True)
class ResNetSettings(BodySettings):
    """A ResNet with squeeze-excitation and attentive pooling."""

    kind: str = "resnet"
    widths: Annotated[Sizes, each_at_least(8)] = (32, 64, 128, 256)  # Channels of each stage.
    blocks: tuple[int, ...] = (3, 4, 6, 3)  # Residual blocks in each stage.
    attention_width: Size = 128  # Channels of the pooling's attention.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            len(self.blocks) == len(self.widths) and min(self.blocks) > 0,
            f"blocks must hold a count above 0 for each of the {len(self.widths)} widths.",
        )


@dataclass(frozen=True)
class LSTMSettings(BodySettings):
    """LSTMs with projections."""

    kind: str = "lstm"
    width: Size = 768  # Units of each LSTM.
    layers: Size = 3  # How many there are.


@dataclass(frozen=True)
class ConvolutionSettings(BodySettings):
    """Convolutions along time alone, which learn the most from a CPU minute."""

    kind: str = "convolution"
    width: Size = 128  # Channels of each convolution.
    blocks: Size = 3  # How many there are.
    kernel: Size = 3  # Their width, in frames.
    attention_width: Size = 32  # Channels of the pooling's attention.


BODIES = {"resnet": ResNetSettings, "lstm": LSTMSettings, "convolution": ConvolutionSettings}
AnyBody = Annotated[BodySettings, ChosenBy("kind", BODIES)]


@dataclass(frozen=True)
class SpeakerEncoderSettings(NetworkSettings):
    family: str = "speaker_encoder"
    size: Size = 512  # Channels of an embedding.
    body: AnyBody = ResNetSettings()  # The network that encodes a window.
    # A clip's embedding is the mean over this many evenly spaced windows.
    windows: Annotated[Size, at_most(256)] = 10
    window_frames: Annotated[Size, at_most(4096)] = 250  # The length of each.
    # The log-mel, at the lowest band and the highest, under which it hears nothing. Without one
    # it learns to tell people apart by their rooms.
    floor: tuple[float, float] | None = None
