"""Reads an audio file as `prepare` does, before any conditioning."""

from pathlib import Path

from tacotron_tf.audio.io.reading import mix_down, open_audio, resample


def read_audio(path, rate):
    with open_audio(Path(path)) as source:
        return resample(mix_down(source.read())[0], source.rate, rate)
