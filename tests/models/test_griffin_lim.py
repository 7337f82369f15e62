import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.mel import log_linear, log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.vocoders.settings import GriffinLimSettings
from tests.corpora import speak


@pytest.mark.parametrize(
    ("source", "mel"),
    [
        ("linear", MelSettings(20000, 2048, 1000, 250, preemphasis=0.97)),
        ("mel", MelSettings(preemphasis=0.97)),
        ("linear", MelSettings(framing="hifigan")),
    ],
)
def test_it_undoes_each_recipe(context, source, mel):
    audio = speak("My shy boy.", rate=mel.sample_rate, silence=0.1).audio
    given = {"linear": log_linear, "mel": log_mel}[source](audio, mel)
    settings = GriffinLimSettings(source=source, iterations=12, power=1.0)
    inputs = {source: given[None], "frames": [len(given)], "seed": [0]}
    vocoder = build_model(settings, dataclasses.replace(context, mel=mel))
    made = vocoder.generate({name: tf.constant(value) for name, value in inputs.items()})

    plain = dataclasses.replace(mel, preemphasis=0)
    true, heard = log_mel(audio, plain), log_mel(made["audio"][0].numpy()[: len(audio)], plain)
    assert np.abs(heard - true)[true > -5].mean() < 0.2
