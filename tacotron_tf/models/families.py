"""Importing this registers every built-in model, here and with Keras."""

# ruff: noqa: F401

from tacotron_tf.models.acoustic import AcousticModel
from tacotron_tf.models.base import SpeechModel
from tacotron_tf.models.fastpitch.network import FastPitch
from tacotron_tf.models.speaker_encoder.network import SpeakerEncoder
from tacotron_tf.models.tacotron.tacotron import Tacotron
from tacotron_tf.models.tacotron.tacotron2 import Tacotron2
from tacotron_tf.models.vocoders.base import Vocoder
from tacotron_tf.models.vocoders.griffin_lim import GriffinLim
from tacotron_tf.models.vocoders.hifigan import HiFiGAN
from tacotron_tf.models.vocoders.lpc import LPCVocoder
from tacotron_tf.models.vocoders.source_filter import SourceFilter
from tacotron_tf.models.vocoders.waveglow import WaveGlow
from tacotron_tf.models.vocoders.wavenet import WaveNet
