import dataclasses

import numpy as np
import pytest
import scipy.signal
import tensorflow as tf

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.dsp.excitation import low_fluctuation_noise, white_noise
from tacotron_tf.formats.migrations import with_former_defaults
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.registry import network_settings
from tacotron_tf.models.vocoders.settings import (
    GriffinLimSettings,
    SourceFilterSettings,
    SourceNetworkSettings,
)
from tacotron_tf.tasks.vocoders.spectral import delays, waveform_errors
from tests.corpora import speak

SOURCE_FILTERS = [
    network_settings(with_former_defaults({"family": "source_filter", "width": 8}), "vocoder"),
    SourceFilterSettings(width=8),
    SourceFilterSettings(width=8, source_network=SourceNetworkSettings(width=8)),
]
FAMILIES = [*SOURCE_FILTERS, GriffinLimSettings(iterations=8, power=1.0)]


def features(mel):
    audio = speak("My shy boy took fish.", rate=mel.sample_rate, silence=0.1).audio
    return {"mel": log_mel(audio, mel), "f0": track_pitch(audio, mel)}


def generate(vocoder, streams, **numbers):
    numbers = {"frames": len(streams["mel"]), "seed": 3} | numbers
    inputs = {name: tf.constant(value[None]) for name, value in streams.items()}
    inputs |= {name: tf.constant([value], tf.int32) for name, value in numbers.items()}
    return {name: value[0].numpy() for name, value in vocoder.generate(inputs).items()}


@pytest.mark.parametrize("mel", [MelSettings(), MelSettings(16000, 1024, 800, 200)])
@pytest.mark.parametrize("settings", FAMILIES)
def test_even_untrained_it_gives_the_mel_and_pitch_it_was_given(context, settings, mel):
    given = features(mel)
    audio = generate(build_model(settings, dataclasses.replace(context, mel=mel)), given)["audio"]
    assert len(audio) == len(given["mel"]) * mel.hop_size
    loud = given["mel"] > -5
    assert np.abs(log_mel(audio, mel)[:-1] - given["mel"])[loud].mean() < 0.5
    f0 = track_pitch(audio, mel)[:-1]
    assert np.median(f0[given["f0"] > 0] / given["f0"][given["f0"] > 0]) == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.parametrize("settings", FAMILIES)
def test_padding_changes_nothing_and_the_seed_does(context, settings):
    vocoder, given = build_model(settings, context), features(context.mel)
    alone = generate(vocoder, {name: value[:50] for name, value in given.items()})["audio"]
    padded = generate(vocoder, given, frames=50)["audio"]
    np.testing.assert_allclose(padded[: len(alone)], alone, atol=1e-3)
    assert not padded[len(alone) :].any()
    assert np.abs(generate(vocoder, given, frames=50, seed=4)["audio"] - padded).max() > 0.01


@pytest.mark.parametrize("size", [7, 40])
@pytest.mark.parametrize("settings", SOURCE_FILTERS)
def test_chunks_equal_the_whole(context, settings, size):
    vocoder, given = build_model(settings, context), features(context.mel)
    hop, margin, pieces, phase = context.mel.hop_size, vocoder.context_frames, [], 0
    for start in range(0, len(given["mel"]), size):
        first = max(start - margin, 0)
        chunk = {name: value[first : start + size + margin] for name, value in given.items()}
        anchor = start - first
        made = generate(vocoder, chunk, offset=first, anchor=anchor, phase=phase)
        pieces.append(made["audio"][anchor * hop : (anchor + size) * hop])
        phase = made["phases"][min(anchor + size, len(made["phases"]) - 1)]
    np.testing.assert_allclose(np.concatenate(pieces), generate(vocoder, given)["audio"], atol=1e-5)


@pytest.mark.parametrize("hop", [256, 275])
def test_low_fluctuation_noise_is_white_in_every_frame_even_where_it_loops(hop):
    def fluctuation(source):
        noise = source(tf.constant([5]), tf.range(600)[None], hop).numpy().ravel()
        assert noise.std() == pytest.approx(1, abs=0.01)
        power = scipy.signal.spectrogram(noise, window="hann", nperseg=256, detrend=False)[2][1:-1]
        return (power.std(axis=0) / power.mean(axis=0)).mean()

    assert fluctuation(white_noise) > 0.9
    assert fluctuation(low_fluctuation_noise) < 0.7


def test_aligned_pulses_fall_on_those_of_the_recording(context):
    vocoder, given = build_model(SOURCE_FILTERS[1], context), features(context.mel)
    hop, voiced = context.mel.hop_size, given["f0"] > 0
    real = generate(vocoder, given | {"f0": given["f0"] * 1.01}, phase=20_000)["audio"][None]
    free = generate(vocoder, given)["audio"][None]
    lags = delays(free, real, hop)[0].numpy()
    aligned = generate(vocoder, given | {"pulse_delays": lags})["audio"][None]
    before, after = (
        waveform_errors(each, real, context.mel)["envelope"][0].numpy()[voiced].mean()
        for each in (free, aligned)
    )
    assert after < before / 2
    assert np.corrcoef(aligned, real)[0, 1] > 0.9 > 0.5 > np.corrcoef(free, real)[0, 1]


def test_low_fluctuation_noise_is_the_one_that_stored_voices_speak_with():
    noise = low_fluctuation_noise(tf.constant([0]), tf.range(256)[None], 256).numpy().ravel()
    np.testing.assert_allclose(noise[[0, 1, 2, -1]], [2.4156, -0.7034, 0.0381, -0.4296], atol=1e-3)
