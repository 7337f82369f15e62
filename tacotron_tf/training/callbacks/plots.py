"""Pictures of alignments and spectrograms, as [height, width, 3] uint8 pixels."""

import itertools
import textwrap
import warnings
from collections.abc import Mapping

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


def alignment_plot(alignment: np.ndarray, text: str, caption: str) -> np.ndarray:
    """`alignment` is [frames, symbols]."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(alignment.T, aspect="auto", origin="lower", interpolation="none")
    axes.set(xlabel="Frame", ylabel="Symbol")
    figure.colorbar(image)
    return render(figure, text, caption)


def spectrogram_plot(spectrograms: Mapping[str, np.ndarray], text: str, caption: str) -> np.ndarray:
    """Each is [frames, bands]. They share their time axis and colours."""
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
    return render(figure, text, caption)


def curve_plot(curves: Mapping[str, np.ndarray], text: str, caption: str) -> np.ndarray:
    """Each is [frames]."""
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots()
    for (name, values), style in zip(curves.items(), itertools.cycle(("-", "--"))):
        axes.plot(values, style, label=name)
    axes.set(xlabel="Frame")
    axes.legend(loc="upper left")
    return render(figure, text, caption)


def render(figure: Figure, text: str, caption: str) -> np.ndarray:
    lines = [*textwrap.wrap(text, 90, max_lines=3), caption]
    figure.suptitle("\n".join(lines), fontsize=10, parse_math=False)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # Scripts the font lacks.
        canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
