"""The settings of the speaker encoder's task and of the adversarial style recipe."""

from dataclasses import dataclass, field
from typing import Literal

from tacotron_tf.config import require, require_at_least, require_positive
from tacotron_tf.models.conditioning.settings import ReferenceEncoderSettings
from tacotron_tf.models.context import require_sizes
from tacotron_tf.tasks.acoustic.settings import AttentionTaskSettings
from tacotron_tf.tasks.settings import TaskSettings

Decibels = tuple[float, float]  # The range of a signal-to-noise ratio.


@dataclass(frozen=True)
class AugmentationSettings:
    # The share of crops that get a room or a noise, where --reverberation or --noise gives any.
    share: float = 0.5
    speech_snr: Decibels = (13.0, 20.0)  # The SNR range in dB for noises under "speech".
    music_snr: Decibels = (5.0, 15.0)  # For those under a folder named "music".
    noise_snr: Decibels = (0.0, 15.0)  # For all others.
    # Each factor scales the frequencies of every speaker, who then counts as another person.
    warps: tuple[float, ...] = ()
    masked_bands: int = 0  # At most this many neighbouring bands of a crop are flattened.
    tilt: float = 0.0  # The deviation of a smooth random filter, in log-mel units.

    def __post_init__(self) -> None:
        require(0 <= self.share <= 1, f"share must lie in [0, 1], not {self.share}.")
        for name in ("speech_snr", "music_snr", "noise_snr"):
            low, high = getattr(self, name)
            require(low <= high, f"{name} must give the lower ratio first.")
        require(
            all(0.5 <= warp <= 2 and warp != 1 for warp in self.warps),
            "warps must each lie from 0.5 to 2, and differ from 1.",
        )
        require_at_least(0, self, "masked_bands", "tilt")


@dataclass(frozen=True)
class SpeakerEncoderTaskSettings(TaskSettings):
    """A batch has data.batch_size / clips_per_speaker speakers."""

    name: str = "speaker_encoder"
    # What draws a speaker's clips together.
    loss: Literal["ge2e", "ge2e_contrast", "angular_prototypical", "softmax_prototypical"] = (
        "angular_prototypical"
    )
    clips_per_speaker: int = 2  # In each batch.
    crop_frames: int = 125  # The length of a crop. A shorter clip is repeated to fill it.
    # Kept out of training, to measure the equal error rate. A --validation list of whole
    # speakers takes their place.
    held_out_speakers: int = 10
    augmentation: AugmentationSettings = field(default_factory=AugmentationSettings)

    task = "tacotron_tf.tasks.speakers.encoder:SpeakerEncoderTask"
    trains = "encoder"
    streams = ("waveform", "mel")
    extras = ("noise", "reverberation")

    def __post_init__(self) -> None:
        require_positive(self, "crop_frames")
        require_at_least(2, self, "clips_per_speaker")
        require(
            self.held_out_speakers == 0 or self.held_out_speakers >= 2,
            "held_out_speakers must be at least 2, or 0 for no validation.",
        )


@dataclass(frozen=True)
class StyleTaskSettings(AttentionTaskSettings):
    """Weights are relative to the reconstruction's, which is 1."""

    name: str = "style"
    adversarial_weight: float = 0.1  # Of fooling the discriminator.
    style_weight: float = 0.1  # Of the distance between Gram matrices.
    label_weight: float = 1.0  # Of classifying each reference.
    ramp: float = 0.1  # The share of the stage over which the first two weights rise from 0.
    # What names a clip's style: the corpus's label column, if it has one, or its speaker.
    labels: Literal["column", "speakers"] = "column"
    reference_frames: int = 600  # An unpaired clip is cropped to this.
    discriminator: ReferenceEncoderSettings = field(default_factory=ReferenceEncoderSettings)
    texture_widths: tuple[int, ...] = (32, 32, 64, 64)  # Of the style loss's network.

    task = "tacotron_tf.tasks.speakers.style:StyleTask"
    extras = ("unpaired",)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "reference_frames")
        require(0 < self.ramp <= 1, f"ramp must lie in (0, 1], not {self.ramp}.")
        require_sizes(self, "texture_widths")
