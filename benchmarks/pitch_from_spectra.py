"""How well pitch that is tracked from a spectrogram agrees with pitch tracked from the audio.

python benchmarks/pitch_from_spectra.py CORPUS [--clips 50]
"""

import argparse
from pathlib import Path

import librosa
import numpy as np

from tacotron_tf.audio import pitch
from tacotron_tf.audio.conditioning import remove_rumble
from tacotron_tf.audio.mel import inverse_filters, magnitudes, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.features.imported import KEITHITO
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clips", type=int, default=50)
    options = parser.parse_args()
    entries = read_corpora([options.corpus], ReadingOptions(), Findings())
    entries = entries[:: max(1, len(entries) // options.clips)][: options.clips]

    for name, mel in (("keithito's linear", KEITHITO), ("NVIDIA's mel", MelSettings())):
        clips = [librosa.load(entry.audio, sr=mel.sample_rate)[0] for entry in entries]
        spectra = [magnitudes(clip, mel) for clip in clips]
        if mel is not KEITHITO:
            spectra = [np.maximum(x @ mel_filters(mel) @ inverse_filters(mel), 0) for x in spectra]
        clips = [remove_rumble(clip, mel.sample_rate) for clip in clips]
        limits = pitch.measure_range(pitch.track_pitch(clip, mel) for clip in clips)
        true = np.concatenate([pitch.track_pitch(clip, mel, limits) for clip in clips])
        limits = pitch.measure_range(pitch.track_spectra(x, mel) for x in spectra)
        found = np.concatenate([pitch.track_spectra(x, mel, limits) for x in spectra])
        close = np.abs(found[true > 0] / true[true > 0] - 1) < 0.05
        same = (found > 0) == (true > 0)
        print(f"{name}: {close.mean():.1%} of voiced frames within 5%; voicing {same.mean():.1%}")


if __name__ == "__main__":
    main()
