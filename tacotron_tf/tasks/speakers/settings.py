"""The settings of the speaker encoder's task and of the adversarial style recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import Bound, Bounded, Count, NonNegative, Share, Size, Sizes, at_least
from tacotron_tf.models.conditioning.settings import ReferenceEncoderSettings
from tacotron_tf.models.context import Ramp
from tacotron_tf.tasks.acoustic.settings import AttentionTaskSettings
from tacotron_tf.tasks.settings import TaskSettings

_RISING = Bound("give the lower ratio first", lambda pair: pair[0] <= pair[1])
Decibels = Annotated[tuple[float, float], _RISING]  # The range of a signal-to-noise ratio.
_WARPS = Bound(
    "each lie from 0.5 to 2, and differ from 1",
    lambda warps: all(0.5 <= warp <= 2 and warp != 1 for warp in warps),
)
_HELD_OUT = Bound("be at least 2, or 0 for no validation", lambda count: count == 0 or count >= 2)


@dataclass(frozen=True)
class AugmentationSettings(Bounded):
    # The share of crops that get a room or a noise, where --reverberation or --noise gives any.
    share: Share = 0.5
    speech_snr: Decibels = (13.0, 20.0)  # The SNR range in dB for noises under "speech".
    music_snr: Decibels = (5.0, 15.0)  # For those under a folder named "music".
    noise_snr: Decibels = (0.0, 15.0)  # For all others.
    # Each factor scales the frequencies of every speaker, who then counts as another person.
    warps: Annotated[tuple[float, ...], _WARPS] = ()
    masked_bands: Count = 0  # At most this many neighbouring bands of a crop are flattened.
    tilt: NonNegative = 0.0  # The deviation of a smooth random filter, in log-mel units.


@dataclass(frozen=True)
class SpeakerEncoderTaskSettings(TaskSettings):
    """A batch has data.batch_size / clips_per_speaker speakers."""

    name: str = "speaker_encoder"
    # What draws a speaker's clips together.
    loss: Literal["ge2e", "ge2e_contrast", "angular_prototypical", "softmax_prototypical"] = (
        "angular_prototypical"
    )
    clips_per_speaker: Annotated[int, at_least(2)] = 2  # In each batch.
    crop_frames: Size = 125  # The length of a crop. A shorter clip is repeated to fill it.
    # Kept out of training, to measure the equal error rate. A --validation list of whole
    # speakers takes their place.
    held_out_speakers: Annotated[int, _HELD_OUT] = 10
    augmentation: AugmentationSettings = AugmentationSettings()

    task = "tacotron_tf.tasks.speakers.encoder:SpeakerEncoderTask"
    trains = "encoder"
    streams = ("waveform", "mel")
    extras = ("noise", "reverberation")


@dataclass(frozen=True)
class StyleTaskSettings(AttentionTaskSettings):
    """Weights are relative to the reconstruction's, which is 1."""

    name: str = "style"
    adversarial_weight: float = 0.1  # Of fooling the discriminator.
    style_weight: float = 0.1  # Of the distance between Gram matrices.
    label_weight: float = 1.0  # Of classifying each reference.
    ramp: Ramp = 0.1  # The share of the stage over which the first two weights rise from 0.
    # What names a clip's style: the corpus's label column, if it has one, or its speaker.
    labels: Literal["column", "speakers"] = "column"
    reference_frames: Size = 600  # An unpaired clip is cropped to this.
    discriminator: ReferenceEncoderSettings = ReferenceEncoderSettings()
    texture_widths: Sizes = (32, 32, 64, 64)  # Of the style loss's network.

    task = "tacotron_tf.tasks.speakers.style:StyleTask"
    extras = ("unpaired",)
