"""The settings of the vocoders' tasks. The large ones' defaults are the published ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import Bound, Count, Share, at_least, require
from tacotron_tf.models.registry import FAMILIES, families_like
from tacotron_tf.tasks.settings import TaskSettings

Width = Annotated[int, at_least(32)]  # Of a discriminator, whose first layer is far narrower.
_BY_FOUR = Bound("be multiples of 4", lambda sizes: all(n > 0 and n % 4 == 0 for n in sizes))
FFTSizes = Annotated[tuple[int, ...], _BY_FOUR]


@dataclass(frozen=True)
class VocoderTaskSettings(TaskSettings):
    crop_frames: Annotated[int, at_least(8)] = 32  # Of each example. Shorter clips are padded.

    trains = "vocoder"
    source = "mel"

    def sources(self, vocoder_streams: Sequence[str]) -> dict[str, str]:
        """For each stream of an example, the stored one that fills it."""
        names = (name for name in (*self.streams, *vocoder_streams) if name != self.source)
        return {name: name for name in names} | {"mel": self.source}


@dataclass(frozen=True)
class SourceFilterTaskSettings(VocoderTaskSettings):
    """Trains a source_filter by spectral losses alone, which a CPU can afford."""

    name: str = "source_filter"
    crop_frames: int = 48
    audio_mel_weight: float = 1.0  # Of the distance between the two sounds' mels.
    long_stft_weight: float = 0.5  # Of spectra four hops long, which are sharp in frequency.
    short_stft_weight: float = 1.0  # Of spectra one hop long, which are sharp in time.
    envelope_weight: float = 1.0  # Of four bands' loudness within a pitch period.
    pulse_shape_weight: float = 4.0  # Of the phases, once each frame is shifted to fit.
    f0_estimate_weight: float = 0.1  # Of the pitch estimator.
    # Moves the pulses onto the recording's. Short windows otherwise reward smearing them.
    align_pulses: bool = True

    streams = ("waveform", "mel", "f0")
    task = "tacotron_tf.tasks.vocoders.spectral:SourceFilterTask"


@dataclass(frozen=True)
class CropSettings(VocoderTaskSettings):
    # "teacher_mel" is what `extract` stores: an acoustic model's own mel for each recording.
    source: Literal["mel", "teacher_mel"] = "mel"

    @property
    def streams(self) -> tuple[str, ...]:
        return ("waveform", self.source)


@dataclass(frozen=True)
class GANTaskSettings(CropSettings):
    """Trains any vocoder against discriminators. The defaults are the universal vocoder's."""

    name: str = "gan"
    crop_frames: int = 48
    mel_weight: float = 16.0  # Of the distance between the two sounds' mels.
    # The window and the bands of each such mel. With none, they are those of the features.
    mel_scales: tuple[tuple[int, int], ...] = ((2048, 160), (1024, 100), (512, 48))
    detail_weight: float = 3.0  # Of single bins, and of the envelope within a pitch period.
    pulse_shape_weight: float = 10.0  # Of the phases, once each frame is shifted to fit.
    f0_estimate_weight: float = 1.0  # Of a source_filter's pitch estimator.
    aligned_share: Share = 0.5  # Of a source_filter's crops, whose pulses move onto the true ones.

    adversarial_weight: float = 1.0  # If this and the next are 0, there are no discriminators.
    feature_weight: float = 1.0  # Of the distance between the discriminators' feature maps.
    ramp: Share = 0.0  # The share of the stage over which the last two weights rise from 0.
    # universal: over `periods` and spectrograms of `fft_sizes`. hifigan: `periods` and `scales`.
    discriminators: Literal["universal", "hifigan"] = "universal"
    periods: tuple[int, ...] = (2, 3, 5, 7, 11)  # In samples, one for each discriminator.
    period_width: Width = 512  # Of the widest layer. Spectrograms' discriminators scale with it.
    fft_sizes: FFTSizes = (2048, 768, 256, 64)  # In samples, one for each discriminator.
    scales: Count = 3  # How many discriminators hear the sound, each at half the last one's rate.
    scale_width: Width = 1024  # Of their widest layer.
    level_for_discriminators: bool = True  # They hear every crop equally loud.

    blurred_share: Share = 0.4  # Of the crops, whose mel is smoothed as a predicted one is.
    vary_tone: bool = True  # Each crop gets a random level and equaliser.
    same_polarity: bool = True  # Every speaker's glottal pulses are turned upward.
    band_limits: bool = True  # Speech recorded at a lower rate is compared only below its limit.

    task = "tacotron_tf.tasks.vocoders.gan:GANTask"

    def __post_init__(self) -> None:
        super().__post_init__()
        has_loss = self.mel_weight > 0 or self.is_adversarial
        require(has_loss, "mel_weight is 0, like every other weight.")
        others = self.scales if self.discriminators == "hifigan" else len(self.fft_sizes)
        require(
            min(self.periods, default=others) > 0,
            "periods must be above 0, and may be empty only if there are other discriminators.",
        )

    @property
    def is_adversarial(self) -> bool:
        return bool(self.adversarial_weight or self.feature_weight)

    @property
    def streams(self) -> tuple[str, ...]:
        return super().streams + (("f0",) if self.blurred_share else ())

    @property
    def families(self) -> tuple[str, ...]:
        """Those whose sound is differentiable: not WaveNet's, which draws its samples."""
        return tuple(name for name in FAMILIES if name not in families_like("wavenet"))


@dataclass(frozen=True)
class HiFiGANTaskSettings(GANTaskSettings):
    """The same task, with HiFi-GAN's published recipe as its defaults."""

    name: str = "hifigan"
    crop_frames: int = 32
    mel_weight: float = 45.0
    mel_scales: tuple[tuple[int, int], ...] = ()
    detail_weight: float = 0.0
    pulse_shape_weight: float = 0.0
    feature_weight: float = 2.0
    discriminators: Literal["universal", "hifigan"] = "hifigan"
    period_width: int = 1024
    fft_sizes: tuple[int, ...] = ()
    level_for_discriminators: bool = False
    blurred_share: float = 0.0
    vary_tone: bool = False
    same_polarity: bool = False
    band_limits: bool = False


@dataclass(frozen=True)
class WaveGlowTaskSettings(CropSettings):
    """Trains WaveGlow by maximum likelihood."""

    name: str = "waveglow"
    crop_frames: int = 63

    task = "tacotron_tf.tasks.vocoders.likelihood:WaveGlowTask"


@dataclass(frozen=True)
class WaveNetTaskSettings(CropSettings):
    """Trains WaveNet to predict each sample from those before it."""

    name: str = "wavenet"
    crop_frames: int = 54  # Its start only fills the network's memory, and is not in the loss.

    task = "tacotron_tf.tasks.vocoders.likelihood:WaveNetTask"
