"""The sizes and options of Tacotron and Tacotron 2. The defaults are the published ones."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import Bounded, Count, Positive, Rate, Share, Size, Sizes, at_most, require
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class PrenetSettings(Bounded):
    """Dense layers with dropout, as a bottleneck."""

    widths: Sizes = (256, 128)  # Channels of each layer.
    dropout: Rate = 0.5  # The dropout rate after each.
    bias: bool = True  # Whether they have biases.


@dataclass(frozen=True)
class CBHGSettings(Bounded):
    """A convolution bank, highways and a bidirectional GRU."""

    bank: Size = 16  # One convolution of each width from 1 to this.
    bank_channels: Size = 128  # Channels of each of those.
    projection: Size = 128  # Channels of the first projection after the bank.
    highways: Size = 4  # How many highway layers there are.
    width: Size = 128  # Of the highways, and of each direction of the GRU.


@dataclass(frozen=True)
class ConvolutionsSettings(Bounded):
    """Convolutions, each with batch norm and dropout."""

    layers: Size = 3  # How many there are.
    kernel: Size = 5  # Their width, in steps.
    width: Size = 512  # Their channels.
    dropout: Rate = 0.5  # The dropout rate after each.


@dataclass(frozen=True)
class AttentionSettings(Bounded):
    """Additive attention, which may be location-sensitive."""

    width: Size = 256  # Channels in which query and text are compared.
    location_filters: Count = 0  # Above 0, attention also sees where it has been.
    location_kernel: Size = 31  # The width of those filters, in symbols.
    # At synthesis it looks only this many symbols past its furthest peak so far, and one back.
    # 0 leaves it free.
    window: Count = 4
    # Multiplies its scores at synthesis, where it would otherwise spread over several symbols.
    sharpness: Positive = 1.0


@dataclass(frozen=True)
class DecoderSettings(Bounded):
    """The autoregressive decoder."""

    frames_per_step: Size = 5  # The reduction factor.
    prenet: PrenetSettings = PrenetSettings()
    dropout_at_synthesis: bool = False  # Keeps the prenet's dropout on, drawn from the seed.
    cell: Literal["gru", "lstm"] = "gru"  # The kind of its recurrent cells.
    attention_cell_width: Size = 256  # Units of the attention RNN.
    attention: AttentionSettings = AttentionSettings()
    width: Size = 256  # Units of each decoder RNN.
    layers: Size = 2  # How many decoder RNNs there are.
    dropout: Rate = 0.0  # The dropout rate on the cells' outputs.
    zoneout: Rate = 0.0  # The chance that a cell's unit keeps its old value.
    stop_token: bool = False  # Without one, it stops once it has dwelt on the last symbol.
    # Synthesis is cut off after a second, and this much more for each symbol.
    max_seconds_per_symbol: Annotated[Positive, at_most(10)] = 0.2


@dataclass(frozen=True)
class AttentionModelSettings(NetworkSettings):
    """What the two Tacotrons share."""

    embedding: Size = 256  # Channels of each symbol's embedding.
    decoder: DecoderSettings = DecoderSettings()
    identity: ConditioningSettings = ConditioningSettings()
    features: Literal["mel", "lpc"] = "mel"  # What the decoder predicts.
    # The network sees and predicts (features - feature_mean) / feature_scale.
    feature_mean: float = 0.0
    feature_scale: Positive = 1.0  # The divisor in that.
    # Predicts F0 too. The harmonics are then computed, and the decoder learns only the envelope.
    pitch: bool = False
    postnet_context: Count = 0  # Channels in which the postnet also sees the text being spoken.
    sharpening: Share = 0.0  # Deepens the mel's formants at synthesis, which a prediction blurs.
    sharpen_harmonics: bool = True  # Deepens its harmonics too, which `polish` makes needless.
    liveliness: Positive = 1.0  # With `pitch`, widens the melody at synthesis.

    attends, portable = True, False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("pitch", "sharpening", "linear"):
            require(
                self.features == "mel" or not getattr(self, name, False),
                f"{name} needs features=mel, not {self.features}.",
            )

    @property
    def streams(self) -> tuple[str, ...]:
        return (self.features, "f0") if self.pitch else (self.features,)

    @property
    def teacher_streams(self) -> tuple[str, ...]:
        return tuple(name for name in self.streams if name != "linear")  # That is only predicted.


@dataclass(frozen=True)
class TacotronSettings(AttentionModelSettings):
    family: str = "tacotron"
    prenet: PrenetSettings = PrenetSettings()
    encoder: CBHGSettings = CBHGSettings()
    postnet: CBHGSettings | None = CBHGSettings(8, projection=256)
    linear: bool = True  # The postnet gives a linear spectrogram; if not, it corrects the mel.
    linear_harmonics: bool = False  # With `pitch`, that spectrogram's harmonics are computed too.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(bool(self.postnet) or not self.linear, "linear needs a postnet.")

    @property
    def streams(self) -> tuple[str, ...]:
        return (*super().streams, "linear") if self.linear else super().streams


@dataclass(frozen=True)
class Tacotron2Settings(AttentionModelSettings):
    family: str = "tacotron2"
    embedding: int = 512
    encoder: ConvolutionsSettings = ConvolutionsSettings()
    decoder: DecoderSettings = DecoderSettings(
        frames_per_step=1,
        prenet=PrenetSettings((256, 256), bias=False),
        dropout_at_synthesis=True,
        cell="lstm",
        attention_cell_width=1024,
        attention=AttentionSettings(128, location_filters=32),
        width=1024,
        layers=1,
        dropout=0.1,
        stop_token=True,
    )
    postnet: ConvolutionsSettings = ConvolutionsSettings(5)

    def __post_init__(self) -> None:
        super().__post_init__()
        width = self.encoder.width
        require(width % 2 == 0, f"encoder.width must be even, not {width}.")


@dataclass(frozen=True)
class TeacherForcing(Bounded):
    """The teacher-forcing ratio, which falls along a cosine."""

    final: Share = 1.0  # The ratio at the end of the stage.
    start: Rate = 0.1  # The share of the stage at which it begins to fall from 1.


@dataclass(frozen=True)
class TacotronLossSettings(Bounded):
    distance: Literal["squared", "absolute"] = "absolute"  # The error of features and pitch.
    priority_hz: Positive = 3000.0  # The bins below this get half a linear spectrogram's loss.
    stop_weight: float = 1.0  # Of the stop token's cross-entropy. The features' weight is 1.
    pitch_weight: float = 0.2  # Of the error in pitch, and in voicing.
    # What attention is drawn to: the diagonal, or the durations that `prepare` found.
    guide: Literal["diagonal", "durations"] = "diagonal"
    guide_weight: float = 1.0  # Of the guided attention loss; 0 turns it off.
    guide_width: Positive = 0.2  # Of the diagonal, as a share of the sentence.
    # The share of clips that are decoded from the model's own frames, and kept in time by those
    # durations. The decoder then learns to rely on the text, and not on the recording.
    attention_forcing: Rate = 0.0
    teacher_forcing: TeacherForcing = TeacherForcing()

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not self.attention_forcing or self.guide == "durations",
            "attention_forcing needs guide=durations.",
        )
