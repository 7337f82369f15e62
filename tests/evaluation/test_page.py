"""What the page claims, given scores that are made up here."""

import dataclasses

import pytest

from tacotron_tf.evaluation.metrics import MCD, METRICS, MOS, SIMILARITY, WER, Rendition, Score
from tacotron_tf.evaluation.page import write_page
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.results import Results
from tacotron_tf.evaluation.scoring import RECORDINGS, VOICE, ScoredSpeech
from tacotron_tf.evaluation.similarity import SimilarityScale
from tests.corpora import RATE, speak

SPEECH = Rendition(speak("Oh.").audio, RATE, ())
SCALE = SimilarityScale(own_recordings=0.98, similar_people=0.6, other_people=0.1)


def results(voice, recordings=()):
    """Each argument has, for each sentence, the metrics' values."""

    def scored(values):
        return ScoredSpeech(SPEECH, {name: Score(x) for name, x in values.items()}, None)

    rows = [{VOICE: scored(values)} for values in voice]
    for row, values in zip(rows, recordings, strict=False):
        row[RECORDINGS] = scored(values)
    names = {VOICE: "mine"} | ({RECORDINGS: "features"} if recordings else {})
    prompts = [Prompt(f"Sentence {index}.") for index in range(len(voice))]
    return Results(names, prompts, rows, None, [], [], SCALE)


def page_of(results, folder):
    write_page(results, folder / "page.html")
    return (folder / "page.html").read_text("utf-8")


@pytest.mark.parametrize("values", [{}, {WER: 0}])
def test_no_ranking_is_claimed_when_nothing_tells_sentences_apart(values, tmp_path):
    page = page_of(results([values] * 2), tmp_path)
    assert "The first 2 of 2 sentences" in page and "worst" not in page


def test_only_sentences_that_were_measured_are_ranked():
    assert results([{}, {MCD: 4}, {}, {MCD: 6}]).ranking == ([MCD], [3, 1])
    tied = [{WER: 0, MOS: 4, MCD: 9}, {WER: 0, MOS: 3}, {WER: 20, MOS: 4.5}]
    assert results(tied).ranking == ([WER, MOS], [2, 1, 0])


@pytest.mark.parametrize(
    ("values", "level", "headline"),
    [
        (
            {WER: 4, MOS: 3.9, SIMILARITY: 0.9},
            "good",
            "is good: it is easy to understand, sounds cl",
        ),
        (
            {SIMILARITY: 0.9},
            "warn",
            "Too little was measured to say whether this voice is good, though it sounds like",
        ),
        (
            {WER: 4, SIMILARITY: 0.7},
            "warn",
            "at best fair: it only resembles the speaker, though it is easy",
        ),
        ({WER: 4, SIMILARITY: 0.9}, "warn", "Too little was measured"),
        ({WER: 60, MOS: 3.9}, "bad", "not good yet: it is hard to understand"),
        ({SIMILARITY: 0.2}, "bad", "does not sound like the speaker"),
        ({}, "warn", "Nothing was measured"),
    ],
)
def test_the_judgement_follows_the_metrics(values, level, headline):
    judgement = results([values] * 8).judgement
    assert judgement.level == level and headline in judgement.headline


def test_a_voice_is_not_blamed_for_what_whisper_misses_in_the_recordings_too():
    assert results([{WER: 32, MOS: 4}] * 8, [{WER: 30}] * 8).judgement.level == "good"
    assert results([{WER: 32}] * 8, [{WER: 30}]).judgement.level == "bad"


def test_the_page_opens_with_the_judgement_and_explains_every_metric(tmp_path):
    page = page_of(results([dict.fromkeys(METRICS, 5.22)]), tmp_path)
    assert page.partition("<h2>")[2].startswith("This voice is good")
    assert "as few as 1 sentence," in page
    cards = page.split('<div class="card metric">')[1:]
    for card, metric in zip(cards, METRICS.values(), strict=True):
        assert metric.meaning in card and " get" in card.partition("muted")[2].partition("</p>")[0]
    assert page.count("MOS") == page.count("MOS (DNSMOS)") + page.count("DNSMOS")
    assert "5.22 dB" in cards[3] and "4.8 dB" in cards[3]


def test_a_comparison_shows_both_sides_on_the_sentences_that_they_share(tmp_path):
    found = results([{WER: 66.7}, *[{WER: 0}] * 18], [{WER: 0}])
    gap = found.to_json()["against_recordings"][WER]
    assert (gap["voice"], gap["other"], gap["value"], gap["sentences"]) == (66.7, 0, 66.7, 1)
    table = page_of(found, tmp_path).partition("Against the recordings</h2>")[2]
    row = table.partition("</table>")[0]
    assert '"Sentences">1<' in row and '"Voice">66.7%<' in row and "3.5%" not in row


@pytest.mark.slow
def test_the_page_fits_a_phone_and_plays_by_keyboard(tmp_path):
    from tests.browser import (
        assert_one_plays_at_a_time,
        assert_readable_on_a_phone,
        chromium,
        expect,
    )

    found = results([dict.fromkeys(METRICS, 0.9)], [{WER: 0}])
    page_of(dataclasses.replace(found, notes=["x" * 200]), tmp_path)
    with chromium() as browser, browser.new_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        assert_readable_on_a_phone(page)
        expect(page.locator(".verdict")).to_be_in_viewport()
        labels = page.locator(".bars span").all_inner_texts()
        assert labels[:2] == ["The speaker's own recordings", "This voice"]
        expect(page.locator("audio").first).to_have_js_property("readyState", 4)
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        expect(page.locator("audio").first).to_have_js_property("ended", True)
        assert_one_plays_at_a_time(page)
