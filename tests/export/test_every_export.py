"""Each kind of voice, vocoder and encoder says the same when it is exported."""

import functools
import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tensorflow as tf

from tacotron_tf import Voice
from tacotron_tf.export.saved_model.rows import reference_mels
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.voice.backend import row, vocode
from tacotron_tf.voice.reference import read_reference
from tacotron_tf.voice.runtimes.keras_runtime import KerasVocoder, load_encoder
from tacotron_tf.workflows.ship.export import export
from tests.audio_files import read_audio
from tests.export.test_saved_model import call, operations, options
from tests.voices import MEL, MEL_16K, few_words, folder_of, recording, voice_of

TEXTS = [
    "Hello there.",
    "A zorblat ate some pies.",
    "The long and winding road runs on and on and on.",
]
slow = pytest.mark.slow


@functools.cache
def exported(kind):
    with tempfile.TemporaryDirectory() as base, few_words(*TEXTS, "Hi. Oh."):
        folder = export(folder_of(kind), Path(base), "savedmodel")
        assert not [name for name in operations(folder) if "PyFunc" in name or "Cudnn" in name]
        return tf.saved_model.load(folder)


def padded(*rows):
    return tf.ragged.constant(rows, tf.float32).to_tensor().numpy()


def clip(name, rate=MEL.sample_rate):
    return read_audio(recording(name), rate)


def unspecified(kind, rows):
    extras = {"reference": np.zeros((rows, 1), "f"), "style_weights": np.zeros((rows, 4), "f")}
    return options(rows) | {name: extras[name] for name in extras.keys() & voice_of(kind).controls}


@slow
@pytest.mark.parametrize(
    "kind", ["linear_with_style", "tacotron2_with_print", "lpc", "with_encoder"]
)
def test_each_kind_of_voice_says_the_same(kind):
    """One test for each, so that no two workers export it."""
    if kind != "with_encoder":
        assert_a_tacotron_gives_the_librarys_frames_in_a_padded_batch(kind)
    if kind != "lpc":
        assert_each_row_follows_its_own_reference(kind)
    if kind == "linear_with_style":
        assert_each_row_has_its_own_style_weights()


def assert_a_tacotron_gives_the_librarys_frames_in_a_padded_batch(kind):
    model, seeds, stream = exported(kind), [3, 1, 2, 0], "lpc" if kind == "lpc" else "mel"
    symbols = call(model, "text_to_symbols", text=[*TEXTS, ""])["symbols"]
    made = call(model, "symbols_to_mel", symbols=symbols, **unspecified(kind, 4) | {"seed": seeds})
    assert (made["frames"][3], made["status"][3]) == (0, b"empty")
    for index, text in enumerate(TEXTS):
        expected = getattr(voice_of(kind).synthesize(text, seed=seeds[index]), stream)
        assert made["frames"][index] == len(expected) >= 2 * 50  # Steps of two frames.
        np.testing.assert_allclose(made[stream][index, : len(expected)], expected, atol=1e-3)

    spoken = call(model, "serving_default", text=["Hi. Oh.", ""])
    assert spoken["stopped"].tolist() == [False, True]
    np.testing.assert_allclose(
        spoken["audio"][0], voice_of(kind).synthesize("Hi. Oh.").audio, atol=1e-3
    )
    refused = call(model, "text_to_wav", text=["Hi."], **unspecified(kind, 1) | {"pace": [2.0]})
    assert refused["status"].tolist() == [b"bad_pace"]


def assert_each_row_follows_its_own_reference(kind):
    references = padded(clip("ann"), clip("bob"), [], clip("ann")[6000:9000], [np.nan] * 30000)
    inputs = unspecified(kind, 5) | {"reference": references}
    symbols = call(exported(kind), "text_to_symbols", text=["Hi."] * 5)["symbols"]
    made = call(exported(kind), "symbols_to_mel", symbols=symbols, **inputs)
    assert made["status"].tolist() == [b"ok"] * 3 + [b"bad_reference"] * 2
    choices = (recording("ann"), recording("bob"), None)
    expected = np.stack([voice_of(kind).synthesize("Hi.", reference=c).mel[:8] for c in choices])
    distances = np.abs(made["mel"][:3, None, :8] - expected).mean(axis=(2, 3))
    assert distances.argmin(axis=1).tolist() == [0, 1, 2]


def assert_each_row_has_its_own_style_weights():
    weights = np.float32([[0, 1, 0, 0], [0, 0, 0, 0], [np.nan, 0, 0, 0]])
    inputs = unspecified("linear_with_style", 3) | {"style_weights": weights}
    made = call(exported("linear_with_style"), "text_to_wav", text=["Hi."] * 3, **inputs)
    assert made["status"].tolist() == [b"ok", b"ok", b"bad_style_weights"]
    for wav, given in zip(made["wav_bytes"], (weights[0], None), strict=False):
        expected = voice_of("linear_with_style").synthesize("Hi.", style_weights=given).audio
        np.testing.assert_allclose(soundfile.read(io.BytesIO(wav))[0], expected, atol=1e-3)


@pytest.mark.parametrize("mel", [MEL, MEL_16K])
def test_the_graph_hears_a_reference_as_python_does(mel):
    graph = tf.function(
        lambda x: reference_mels(x, MEL.sample_rate, mel),
        [tf.TensorSpec([None, None])],
        autograph=False,
    )
    reference = graph(padded(clip("bob") / 4, clip("ann") * 1e-4))
    ours, expected = (
        reference["mel"][0, : reference["frames"][0]],
        read_reference(recording("bob"), mel),
    )
    assert reference["frames"][1] == 0
    assert ours.shape == expected.shape
    assert np.abs(ours - expected).mean() < 0.02


@slow
@pytest.mark.parametrize("family", ["source_filter", "hifigan", "waveglow", "wavenet"])
def test_a_lone_vocoder_gives_the_librarys_audio_and_spares_its_batch(family):
    mel = np.stack([read_reference(recording("ann"), MEL)[20:28]] * 5)
    mel[1, 5:] = mel[2, 0] = np.nan
    frames, seeds = [8, 5, 8, 0, 9], [0, 7, 0, 0, 0]
    made = call(exported(family), "serving_default", mel=mel, frames=frames, seed=seeds)
    assert b" ".join(made["status"]) == b"ok ok not_finite empty bad_frames"
    assert made["lengths"].tolist() == [8 * 256, 5 * 256, 0, 0, 0]
    library = KerasVocoder(read_voice(folder_of(family)))
    for index in (0, 1):
        streams = {"mel": mel[None, index, : frames[index]], "frames": row(frames[index])}
        ((_, audio),) = vocode(library, library.complete(streams), seeds[index])
        assert audio.any()
        np.testing.assert_allclose(made["audio"][index, : len(audio)], audio.clip(-1, 1), atol=1e-3)


@slow
def test_a_lone_encoder_embeds_recordings():
    audio = padded(clip("ann", 16000), clip("bob", 16000), [])
    made = call(exported("encoder"), "serving_default", audio=audio)
    assert made["status"].tolist() == [b"ok", b"ok", b"bad_reference"]
    embed = load_encoder(read_voice(folder_of("encoder")))
    expected = [embed(read_reference(recording(name), MEL_16K)) for name in ("ann", "bob")]
    assert (made["embedding"][:2] @ np.transpose(expected)).argmax(axis=1).tolist() == [0, 1]
    assert not made["embedding"][2].any()
    offset = clip("ann", 16000) + 0.05
    as_batched = np.pad(offset, (0, 48000), constant_values=offset[0])
    both = call(exported("encoder"), "serving_default", audio=padded(offset, as_batched))
    np.testing.assert_allclose(*both["embedding"], atol=1e-4)


@slow
def test_litert_takes_hifigan_and_follows_a_reference(tmp_path):
    folders = folder_of("with_encoder"), folder_of("hifigan")
    litert = Voice.load(export(folders[0], tmp_path, "litert", vocoder=folders[1]))
    library = Voice.load(*folders)
    for reference in (None, recording("ann")):
        ours, expected = (v.synthesize(TEXTS[1], reference=reference) for v in (litert, library))
        np.testing.assert_allclose(ours.mel, expected.mel, atol=1e-3)
        np.testing.assert_allclose(ours.audio, expected.audio, atol=1e-3)
