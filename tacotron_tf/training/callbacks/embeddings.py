"""Speaker embeddings as a picture, and for TensorBoard's projector."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tacotron_tf.errors import needs_extra
from tacotron_tf.io.atomic import write_text
from tacotron_tf.training.callbacks.plots import render

_NEIGHBOURS = 15
_PROJECTOR_CONFIG = """embeddings {
  tensor_name: "speakers"
  tensor_path: "embeddings.tsv"
  metadata_path: "speakers.tsv"
}
"""


def embedding_plot(embeddings: np.ndarray, labels: Sequence[str], caption: str) -> np.ndarray:
    """[clips, E], with a speaker's name for each."""
    method, points = _flatten(embeddings)
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots()
    for name in dict.fromkeys(labels):
        x, y = points[np.equal(labels, name)].T
        axes.scatter(x, y, s=14)
    names = [name.replace("$", r"\$") for name in dict.fromkeys(labels)]
    figure.legend(axes.collections, names, loc="outside right center")
    axes.set(xticks=[], yticks=[])
    return render(figure, method, caption)


def write_projector(folder: Path, embeddings: np.ndarray, labels: Sequence[str]) -> None:
    """`folder` is the one that TensorBoard is given."""
    rows = ("\t".join(f"{value:.5f}" for value in row) for row in embeddings)
    write_text(folder / "embeddings.tsv", "".join(f"{row}\n" for row in rows))
    write_text(folder / "speakers.tsv", "".join(f"{' '.join(name.split())}\n" for name in labels))
    write_text(folder / "projector_config.pbtxt", _PROJECTOR_CONFIG)


def _flatten(embeddings: np.ndarray) -> tuple[str, np.ndarray]:
    """The method's name, and [clips, 2]."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # UMAP remarks on its seed, and on its optional parts.
        try:
            from umap import UMAP
        except ImportError:
            centred = embeddings - embeddings.mean(axis=0)
            method = f"Principal components. {needs_extra('UMAP', 'umap')}"
            return method, np.linalg.svd(centred)[0][:, :2]
        neighbours = min(_NEIGHBOURS, len(embeddings) - 1)
        umap = UMAP(neighbours, metric="cosine", init="random", random_state=0)
        return "UMAP", umap.fit_transform(embeddings)
