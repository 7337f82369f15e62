"""FastPitch's sizes and options. The defaults are the published version 1.1, less its aligner."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import EVEN, Bounded, Positive, Rate, Share, Size, between, require
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.context import NetworkSettings, RampSettings


@dataclass(frozen=True)
class PredictorSettings(Bounded):
    """The small networks that predict a duration, a pitch and an energy for each symbol."""

    width: Size = 256  # Channels of each convolution.
    layers: Size = 2  # How many convolutions there are.
    kernel: Size = 3  # Their width, in symbols.
    dropout: Rate = 0.1  # The dropout rate after each.


@dataclass(frozen=True)
class ContourSettings(Bounded):
    """Pitch for each frame, in place of one for each symbol."""

    width: Size = 64  # Channels of the predictor.
    stack: StackSettings = StackSettings("convolution", 2, 7, 64)
    liveliness: Positive = 1.0  # Widens the melody at synthesis; a prediction is flatter than life.
    # The deviation, in frames, of a Gaussian over the predicted pitch.
    smoothing: Annotated[float, between(0, 20)] = 0.0


@dataclass(frozen=True)
class AlignerSettings(Bounded):
    """The learned aligner, which `learn_alignment` turns on."""

    width: Size = 80  # Of the space in which frames and symbols are compared.
    temperature: Positive = 0.0005  # Multiplies their squared distance.
    mel_offset: float = 5.5  # Centres the input log-mel. NVIDIA's takes it as it is.


@dataclass(frozen=True)
class FastPitchSettings(NetworkSettings):
    family: str = "fastpitch"
    width: Annotated[Size, EVEN] = 384  # Channels of the encoder and the decoder.
    encoder: StackSettings = StackSettings()
    decoder: StackSettings = StackSettings()
    predictors: PredictorSettings = PredictorSettings()
    energy: bool = True  # Predicts each symbol's energy, and gives it to the decoder.
    contour: ContourSettings | None = None
    sharpening: Share = 0.0  # Deepens formants at synthesis, which a prediction blurs.
    learn_alignment: bool = False  # Aligns in training. Otherwise durations are `prepare`'s.
    aligner: AlignerSettings = AlignerSettings()
    # Rounding boundaries keeps errors from adding up, and gives every sound a frame. NVIDIA's
    # models round each length by itself.
    rounding: Literal["boundaries", "lengths"] = "boundaries"
    identity: ConditioningSettings = ConditioningSettings()

    adds_speaker_to_symbols = True
    teacher_streams = ("mel", "f0", "energy", "durations")

    def __post_init__(self) -> None:
        super().__post_init__()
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
