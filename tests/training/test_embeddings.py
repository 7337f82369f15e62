import sys

import numpy as np
import pytest
from google.protobuf import text_format
from tensorboard.plugins import projector

from tacotron_tf.training.callbacks.plots import embedding_plot, write_projector

NAMES = ["ann"] * 7 + ["$b\tob$"] * 2  # Speakers need not have the same number of clips.
EMBEDDINGS = np.random.default_rng(0).normal(size=(9, 4))


def has_both_colours(pixels):
    return all((pixels == colour).all(axis=-1).any() for colour in [(31, 119, 180), (255, 127, 14)])


def test_the_projector_finds_each_clip_and_its_speaker(tmp_path):
    write_projector(tmp_path, EMBEDDINGS, NAMES)
    text = (tmp_path / "projector_config.pbtxt").read_text()
    (entry,) = text_format.Parse(text, projector.ProjectorConfig()).embeddings
    np.testing.assert_allclose(np.loadtxt(tmp_path / entry.tensor_path), EMBEDDINGS, atol=1e-5)
    assert (tmp_path / entry.metadata_path).read_text().splitlines() == ["ann"] * 7 + ["$b ob$"] * 2


def test_the_map_does_without_umap(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    assert has_both_colours(embedding_plot(EMBEDDINGS, NAMES, "step 1"))


@pytest.mark.slow
def test_the_map_uses_umap(monkeypatch):
    pytest.importorskip("umap")
    pixels = embedding_plot(EMBEDDINGS, NAMES, "step 1")
    monkeypatch.setitem(sys.modules, "umap", None)
    assert has_both_colours(pixels)
    assert not np.array_equal(pixels, embedding_plot(EMBEDDINGS, NAMES, "step 1"))
