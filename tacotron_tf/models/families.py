"""Importing this registers every built-in model, here and with Keras."""

# ruff: noqa: F401

from tacotron_tf.models.acoustic import AcousticModel
from tacotron_tf.models.base import SpeechModel
from tacotron_tf.models.fastpitch.network import FastPitch
from tacotron_tf.models.griffin_lim.network import GriffinLim
from tacotron_tf.models.hifigan.network import HiFiGAN
from tacotron_tf.models.lpc.network import LPCVocoder
from tacotron_tf.models.source_filter.network import SourceFilter
from tacotron_tf.models.speaker_encoder.network import SpeakerEncoder
from tacotron_tf.models.tacotron.tacotron import Tacotron
from tacotron_tf.models.tacotron.tacotron2 import Tacotron2
from tacotron_tf.models.vocoder import Vocoder
from tacotron_tf.models.waveglow.network import WaveGlow
from tacotron_tf.models.wavenet.network import WaveNet
