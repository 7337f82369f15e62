"""The page of an evaluation: a judgement, the metrics, and sentences to listen to."""

import io
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

import matplotlib.image

from tacotron_tf import pages
from tacotron_tf.errors import SettingsError, count
from tacotron_tf.evaluation.metrics import CONFIDENCE, METRICS, SIMILARITY, Difference, describe
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.results import Results, reference_values
from tacotron_tf.evaluation.scoring import BASELINE, RECORDINGS, VOICE, ScoredSpeech
from tacotron_tf.io.atomic import write_text
from tacotron_tf.training.callbacks.plots import spectrogram_plot

_TITLE = "Voice evaluation"
_SHOWN_SENTENCES = 8
_STYLE = Path(__file__).with_suffix(".css")


def check_target(path: Path) -> None:
    """Only an earlier evaluation may be replaced."""
    if path.is_file():
        with path.open("rb") as file:
            if f"<title>{_TITLE}</title>".encode() in file.read(1000):
                return
    if path.exists():
        raise SettingsError(f"{path} exists, and is no evaluation. Give --output a new file.")


def write_page(results: Results, path: Path) -> None:
    judgement = results.judgement
    remarks = pages.escaped(*judgement.caveats, *results.conclusions())
    notes = "".join(f"<li>{escape(note)}</li>" for note in results.notes)
    parts = [
        pages.head(_TITLE, _STYLE),
        pages.verdict(judgement.level, escape(judgement.headline), *remarks),
        *(f"<p>{who.title()}: <b>{escape(name)}</b></p>" for who, name in results.names.items()),
        _similarity(results),
        _metrics(results),
        *(_comparison(system, gaps) for system, gaps in results.differences.items()),
        notes and f"<h2>Notes</h2><ul>{notes}</ul>",
        _sentences(results),
    ]
    write_text(path, "\n".join(parts))


def _similarity(results: Results) -> str:
    scale, estimates = results.similarity_scale, results.estimates
    if scale is None or SIMILARITY not in estimates[VOICE]:
        return ""
    ours = "This voice"
    values = {
        "The speaker's own recordings": scale.own_recordings,
        ours: estimates[VOICE][SIMILARITY].value,
        "The most alike of 20 other people": scale.similar_people,
        "Other people, on average": scale.other_people,
    }
    if SIMILARITY in estimates.get(BASELINE, ()):
        values["The baseline"] = estimates[BASELINE][SIMILARITY].value
    bars = "".join(
        f'<span>{label}</span><i class="{"ours" * (label == ours)}" '
        f'style="width: {max(value, 0):.0%}"></i><b>{value:.2f}</b>'
        for label, value in sorted(values.items(), key=lambda item: -item[1])
    )
    pairs = zip(results.prompts, results.scored, strict=True)
    examples = (_players(prompt, scored) for prompt, scored in pairs if RECORDINGS in scored)
    return (
        f"<h2>Does it sound like the speaker?</h2><p>By {METRICS[SIMILARITY].label}.</p>"
        f'<div class="card bars">{bars}</div>{"".join(next(examples, ()))}'
    )


def _metrics(results: Results) -> str:
    cards = []
    for name, estimate in results.estimates[VOICE].items():
        metric = METRICS[name]
        cards.append(
            f'<div class="card metric"><h3>{metric.label}</h3><b>{describe(name, estimate)}</b>'
            f"<br><small>On {count(estimate.sentences, 'sentence')}. "
            f"{'Higher' if metric.higher_is_better else 'Lower'} is better.</small>"
            f"<p>{metric.meaning}</p>"
            f'<p class="muted">{reference_values(name, results.similarity_scale)}</p></div>'
        )
    note = (
        f"± gives the {CONFIDENCE:.0%} interval over the choice of sentences. These come from "
        "models and formulas, not from people, so listen too."
    )
    section = f'<h2>Metrics</h2><p>{note}</p><div class="grid">{"".join(cards)}</div>'
    return section if cards else ""


def _comparison(system: str, gaps: Mapping[str, Difference]) -> str:
    colours = {"better": "good", "worse": "bad"}
    rows = [
        (
            METRICS[name].label,
            str(gap.sentences),
            METRICS[name].format(gap.voice),
            METRICS[name].format(gap.other),
            describe(name, gap, "+"),
            f'<b class="{colours.get(gap.verdict, "muted")}">{gap.verdict}</b>',
        )
        for name, gap in gaps.items()
    ]
    columns = "", "Sentences", "Voice", system.title(), "Difference", "Verdict"
    note = "Each row counts only the sentences that both sides have."
    return pages.table(f"Against the {system}", columns, rows, note)


def _sentences(results: Results) -> str:
    by, order = results.ranking
    shown = order[:_SHOWN_SENTENCES]
    extent = f"{len(shown)} of {count(len(order), 'sentence')}"
    if by:
        title = f"The voice's worst {extent}"
        note = f"Ranked by {', then '.join(METRICS[name].label for name in by)}."
    else:
        title = f"The first {extent}"
        note = "They are in the order of reading, as no measurement tells them apart."
    sentences = (_sentence(results.prompts[index], results.scored[index]) for index in shown)
    return f"<h2>{title}</h2><p>{note}</p>" + "\n".join(sentences)


def _sentence(prompt: Prompt, scored: Mapping[str, ScoredSpeech]) -> str:
    source = escape(", ".join(filter(None, (prompt.clip, prompt.speaker))))
    mels = {system: speech.utterance.mel() for system, speech in scored.items()}
    picture = io.BytesIO()
    matplotlib.image.imsave(picture, spectrogram_plot(mels, prompt.text, ""), format="jpeg")
    return (
        f"<h3>{escape(prompt.text)} <small>{source}</small></h3>"
        + "".join(_players(prompt, scored))
        + '<details><summary>Spectrograms</summary><img alt="Mel spectrograms" '
        + f'src="{pages.data_url("image/jpeg", picture.getvalue())}"></details>'
    )


def _players(prompt: Prompt, scored: Mapping[str, ScoredSpeech]) -> Iterator[str]:
    for system, speech in scored.items():
        heard = ""
        if transcription := speech.transcription:
            heard = f"Heard: “{escape(transcription.hypothesis)}”"
            missed = " ".join(transcription.words[index] for index in sorted(transcription.missed))
            heard += f" Missed: <mark>{escape(missed)}</mark><br>" if missed else "<br>"
        scores = ", ".join(
            f"{metric.label} {metric.format(speech.scores[name].value)}"
            for name, metric in METRICS.items()
            if name in speech.scores
        )
        label = "Recording" if system == RECORDINGS else system.title()
        address = pages.audio_url(speech.utterance.audio, speech.utterance.rate)
        player = pages.player(f"{label}: {prompt.text}", address)
        yield f'<div class="row speech"><span>{label}</span>{player}'
        yield f"<div>{heard}<small>{scores}</small></div></div>"
