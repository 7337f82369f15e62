"""Pictures of alignments, spectrograms and embeddings, as [height, width, 3] uint8 pixels."""

import itertools
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tacotron_tf.errors import needs_extra
from tacotron_tf.io.atomic import write_text

_NEIGHBOURS = 15
_PROJECTOR_CONFIG = """embeddings {
  tensor_name: "speakers"
  tensor_path: "embeddings.tsv"
  metadata_path: "speakers.tsv"
}
"""


def spectrogram_plot(spectrograms: Mapping[str, np.ndarray], text: str, caption: str) -> np.ndarray:
    """Each is [frames, bands], or an alignment's [frames, symbols]. All share their scales."""
    figure = Figure(figsize=(8, 1 + 2 * len(spectrograms)), layout="constrained")
    rows = figure.subplots(len(spectrograms), sharex=True, squeeze=False)[:, 0]
    low, high = np.percentile(np.concatenate([*spectrograms.values()], axis=None), [1, 100])
    for axes, (name, values) in zip(rows, spectrograms.items(), strict=True):
        image = axes.imshow(
            values.T, aspect="auto", origin="lower", interpolation="none", vmin=low, vmax=high
        )
        axes.set_ylabel(name)
    rows[-1].set(xlabel="Frame", xlim=(0, max(map(len, spectrograms.values()))))
    figure.colorbar(image, ax=rows)
    return _render(figure, text, caption)


def curve_plot(curves: Mapping[str, np.ndarray], text: str, caption: str) -> np.ndarray:
    """Each is [frames]."""
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots()
    for (name, values), style in zip(curves.items(), itertools.cycle(("-", "--"))):
        axes.plot(values, style, label=name)
    axes.set(xlabel="Frame")
    axes.legend(loc="upper left")
    return _render(figure, text, caption)


def _render(figure: Figure, text: str, caption: str) -> np.ndarray:
    lines = [*textwrap.wrap(text, 90, max_lines=3), caption]
    figure.suptitle("\n".join(lines), fontsize=10, parse_math=False)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # Scripts the font lacks.
        canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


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
    return _render(figure, method, caption)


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
            return method, np.linalg.svd(centred, full_matrices=False)[0][:, :2]
        neighbours = min(_NEIGHBOURS, len(embeddings) - 1)
        umap = UMAP(neighbours, metric="cosine", init="random", random_state=0)
        return "UMAP", umap.fit_transform(embeddings)
