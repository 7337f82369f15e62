"""The bundled speaker encoder, on the tests' formant voices."""

import numpy as np
import pytest
import soundfile

from tacotron_tf.cli.main import main
from tacotron_tf.evaluation.metrics import Rendition
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.similarity import OTHER_SPEAKERS, SpeakerSimilarity
from tacotron_tf.voice.assembly import BUNDLED_ENCODER, fingerprint, read_encoder
from tests.corpora import RATE, SPEAKERS, prepared_store, sentence, speak


def said_by(name, index):
    return speak(sentence(index), SPEAKERS[name], seed=index).audio


def test_the_encoder_is_small_credited_and_made_the_other_speakers_embeddings():
    encoder = read_encoder()
    assert sum(path.stat().st_size for path in BUNDLED_ENCODER.iterdir()) < 1.5e6
    assert "LibriSpeech" in encoder.spec.credit
    assert "CC BY 4.0" in encoder.spec.credit.partition("speechocean762")[2]
    with np.load(OTHER_SPEAKERS) as others:
        assert others["encoder"] == fingerprint(encoder) == fingerprint(read_encoder("bundled"))


def test_similarity_lies_between_the_speakers_recordings_and_other_people(tmp_path):
    similarity = SpeakerSimilarity(prepared_store(tmp_path, speakers=2), default_speaker="bob")
    prompts = [Prompt("")] * 3 + [Prompt("", "ann")] * 3 + [Prompt("")]
    audio = [*(said_by("bob", index) for index in range(50, 56)), np.zeros(RATE, np.float32)]
    scores = similarity.scores(prompts, [Rendition(each, RATE, ()) for each in audio])
    assert scores.keys() == set(range(6))
    as_bob, as_ann = np.reshape([scores[index] for index in range(6)], (2, 3)).mean(axis=1)
    scale = similarity.scale(prompts[:1])
    assert as_bob == pytest.approx(scale.own_recordings, abs=0.08) and as_bob <= 1
    assert as_ann < as_bob - 0.1 and scale.other_people < scale.similar_people < as_bob


def test_embed_needs_no_encoder_of_the_users(tmp_path, capsys):
    for name, speaker, index in (("a", "ann", 0), ("b", "ann", 1), ("c", "bob", 0)):
        soundfile.write(tmp_path / f"{name}.wav", said_by(speaker, index), RATE)
    main(["embed", "--input", str(tmp_path), "--output", str(tmp_path / "out.npz")])
    with np.load(tmp_path / "out.npz") as saved:
        ann, again, bob = saved["embeddings"]
    assert ann @ again > ann @ bob
