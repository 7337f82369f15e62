"""The page of an evaluation: its figures, and the worst sentences to listen to."""

import io
from collections.abc import Mapping
from html import escape
from pathlib import Path

import matplotlib.image

from tacotron_tf import pages
from tacotron_tf.errors import SettingsError
from tacotron_tf.evaluation.figures import CONFIDENCE, FIGURES, Difference, Estimate
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.results import VOICE, Results, describe
from tacotron_tf.evaluation.trials import Trial
from tacotron_tf.storage.atomic import write_bytes
from tacotron_tf.training.callbacks.plots import spectrogram_plot

_TITLE = "Voice evaluation"
_WORST_SENTENCES = 8
_STYLE = """
h3 { font-size: 1rem; margin: 1.75rem 0 .25rem } h3 small { font-weight: normal }
td:first-child::first-letter, th::first-letter { text-transform: uppercase }
.note { border-left: 3px solid var(--faint); padding-left: .6rem }
.better { color: #2f9e44 } .worse, mark { color: var(--alarm) }
mark { background: none; font-weight: bold }
.take { display: flex; flex-wrap: wrap; gap: .25rem 1rem; align-items: center; padding: .35rem 0;
  border-bottom: 1px solid var(--faint) }
.take > span { width: 5.5rem } .take > div { flex: 1 1 20rem }
summary { cursor: pointer; opacity: .7; margin-top: .25rem } img { max-width: 100% }
"""


def check_target(path: Path) -> None:
    """Only an earlier evaluation may be replaced."""
    if path.is_file():
        with path.open("rb") as file:
            if f"<title>{_TITLE}</title>".encode() in file.read(1000):
                return
    if path.exists():
        raise SettingsError(f"{path} exists, and is no evaluation. Give --output a new file.")
    if not (parent := next(each for each in path.absolute().parents if each.exists())).is_dir():
        raise SettingsError(f"{parent} is a file, so it cannot hold --output. Choose another.")


def write_page(results: Results, path: Path) -> None:
    worst = results.worst(_WORST_SENTENCES)
    parts = [
        pages.head(_TITLE, _STYLE),
        *(f"<p>{who.title()}: <b>{escape(name)}</b></p>" for who, name in results.names.items()),
        "<h2>Findings</h2>" * bool(results.conclusions() or results.notes),
        *(f"<p>{escape(line)}</p>" for line in results.conclusions()),
        *(f'<p class="note">{escape(note)}</p>' for note in results.notes),
        _figures(results),
        f"<h2>The voice's worst {len(worst)} of {len(results.prompts)} sentences</h2>",
        *(_sentence(results.prompts[index], results.trials[index]) for index in worst),
    ]
    write_bytes(path, "\n".join(parts).encode("utf-8", "backslashreplace"))


def _figures(results: Results) -> str:
    columns: dict[str, Mapping[str, Estimate]] = {
        **{who: each for who, each in results.estimates.items() if each},
        **{f"voice less {who}": gaps for who, gaps in results.differences.items()},
    }
    rows = [
        [
            f"{figure.label}<br><small>{'higher' if figure.higher_is_better else 'lower'} is "
            "better</small>",
            *(_cell(name, column[name]) if name in column else "" for column in columns.values()),
        ]
        for name, figure in FIGURES.items()
        if name in results.estimates[VOICE]
    ]
    note = (
        f"± gives the {CONFIDENCE:.0%} range over the choice of sentences. A difference counts "
        "only the sentences that both sides have. Models judged these, so listen too."
    )
    return pages.table("Figures", ["", *columns], rows, note)


def _cell(name: str, estimate: Estimate) -> str:
    count = f"{estimate.sentences} sentence{'s' * (estimate.sentences > 1)}"
    if not isinstance(estimate, Difference):
        return f"{describe(name, estimate)}<br><small>{count}</small>"
    verdict = estimate.verdict
    label = f'<b class="{verdict}">{verdict}</b>' if verdict in ("better", "worse") else verdict
    return f"{describe(name, estimate, '+')}<br><small>{label}</small>"


def _sentence(prompt: Prompt, trials: Mapping[str, Trial]) -> str:
    source = escape(", ".join(filter(None, (prompt.clip, prompt.speaker))))
    mels = {who: trial.utterance.mel() for who, trial in trials.items()}
    picture = io.BytesIO()
    matplotlib.image.imsave(picture, spectrogram_plot(mels, prompt.text, ""), format="jpeg")
    return (
        f"<h3>{escape(prompt.text)} <small>{source}</small></h3>"
        + "".join(_take(who, trial) for who, trial in trials.items())
        + '<details><summary>Spectrograms</summary><img alt="Mel spectrograms" '
        + f'src="{pages.data_url("image/jpeg", picture.getvalue())}"></details>'
    )


def _take(who: str, trial: Trial) -> str:
    heard = ""
    if hearing := trial.hearing:
        missed = " ".join(hearing.words[index] for index in sorted(hearing.missed))
        heard = f"Heard: “{escape(hearing.heard)}”"
        heard += f" Missed: <mark>{escape(missed)}</mark><br>" if missed else "<br>"
    scores = ", ".join(
        f"{figure.label} {figure.format(trial.scores[name].value)}"
        for name, figure in FIGURES.items()
        if name in trial.scores
    )
    player = pages.player(trial.utterance.audio, trial.utterance.rate)
    return (
        f'<div class="take"><span>{who.title().removesuffix("s")}</span>{player}'
        f"<div>{heard}<small>{scores}</small></div></div>"
    )
