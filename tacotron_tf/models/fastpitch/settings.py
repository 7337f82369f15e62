"""FastPitch's sizes and options. The defaults are the published version 1.1, less its aligner."""

from dataclasses import dataclass, field
from typing import Literal

from tacotron_tf.config import require, require_positive, require_rate
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.context import NetworkSettings, RampSettings


@dataclass(frozen=True)
class PredictorSettings:
    """The small networks that predict a duration, a pitch and an energy for each symbol."""

    width: int = 256  # Channels of each convolution.
    layers: int = 2  # How many convolutions there are.
    kernel: int = 3  # Their width, in symbols.
    dropout: float = 0.1  # The dropout rate after each.

    def __post_init__(self) -> None:
        require_positive(self, "width", "layers", "kernel")
        require_rate(self, "dropout")


@dataclass(frozen=True)
class ContourSettings:
    """Pitch for each frame, in place of one for each symbol."""

    width: int = 64  # Channels of the predictor.
    stack: StackSettings = field(default_factory=lambda: StackSettings("convolution", 2, 7, 64))
    liveliness: float = 1.0  # Widens the melody at synthesis; a prediction is flatter than life.
    smoothing: float = 0.0  # The deviation, in frames, of a Gaussian over the predicted pitch.

    def __post_init__(self) -> None:
        require_positive(self, "width", "liveliness")
        require(0 <= self.smoothing <= 20, f"smoothing must lie in [0, 20], not {self.smoothing}.")


@dataclass(frozen=True)
class AlignerSettings:
    """The learned aligner, which `learn_alignment` turns on."""

    width: int = 80  # Of the space in which frames and symbols are compared.
    temperature: float = 0.0005  # Multiplies their squared distance.
    mel_offset: float = 5.5  # Centres the input log-mel. NVIDIA's takes it as it is.

    def __post_init__(self) -> None:
        require_positive(self, "width", "temperature")


@dataclass(frozen=True)
class FastPitchSettings(NetworkSettings):
    family: str = "fastpitch"
    width: int = 384  # Channels of the encoder and the decoder.
    encoder: StackSettings = field(default_factory=StackSettings)
    decoder: StackSettings = field(default_factory=StackSettings)
    predictors: PredictorSettings = field(default_factory=PredictorSettings)
    energy: bool = True  # Predicts each symbol's energy, and gives it to the decoder.
    contour: ContourSettings | None = None
    sharpening: float = 0.0  # Deepens formants at synthesis, which a prediction blurs.
    learn_alignment: bool = False  # Aligns in training. Otherwise durations are `prepare`'s.
    aligner: AlignerSettings = field(default_factory=AlignerSettings)
    # Rounding boundaries keeps errors from adding up, and gives every sound a frame. NVIDIA's
    # models round each length by itself.
    rounding: Literal["boundaries", "lengths"] = "boundaries"
    identity: ConditioningSettings = field(default_factory=ConditioningSettings)

    adds_speaker_to_symbols = True
    teacher_streams = ("mel", "f0", "energy", "durations")

    def __post_init__(self) -> None:
        require(self.width > 0 and self.width % 2 == 0, f"width must be even, not {self.width}.")
        require(0 <= self.sharpening <= 1, f"sharpening must lie in [0, 1], not {self.sharpening}.")
        require(not self.identity.voice_print, "identity.voice_print needs a Tacotron.")

    @property
    def streams(self) -> tuple[str, ...]:
        return ("mel", "f0") if self.contour else ("mel",)

    def can_align(self, symbols: int, frames: int) -> bool:
        return frames >= symbols or not self.learn_alignment  # Its search gives each a frame.


@dataclass(frozen=True)
class FastPitchLossSettings(RampSettings):
    """The defaults are the published weights; the mel's own is 1."""

    distance: Literal["squared", "absolute"] = "squared"  # The error of mel and pitch.
    duration_weight: float = 0.1  # Of the error in log durations. The mel's weight is 1.
    pitch_weight: float = 0.1  # Of the error in pitch, and in voicing.
    energy_weight: float = 0.1  # Of the error in log energy.
    forward_sum_weight: float = 1.0  # Of the learned aligner's forward-sum loss.
    binarisation_weight: float = 1.0  # Of the aligner's binarisation loss, which is ramped.
