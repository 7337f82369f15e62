import numpy as np
import pytest
import scipy.stats

from tacotron_tf.evaluation.metrics import METRICS, Score, compare, summarise


def column(name, values):
    return [{name: Score(value)} for value in values]


def imagined_voice(random, hardness, words):
    """Word errors are rare and whole, as they are in life."""
    return [
        {name: Score(level + random.normal()) for name in METRICS}
        | {"word_errors": Score(100 * random.binomial(count, 0.05) / count, count)}
        for level, count in zip(hardness, words, strict=True)
    ]


def test_word_errors_are_a_share_of_all_words_not_a_mean_of_sentences():
    scores = [{"word_errors": Score(100, 1)}, {"word_errors": Score(0, 9)}, {}]
    estimate = summarise(scores)["word_errors"]
    assert (estimate.value, estimate.sentences, estimate.margin) == (10, 2, None)


def test_one_figure_has_the_interval_of_a_paired_t_test():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 20))
    gap = compare(column("f0_error", ours), column("f0_error", theirs))["f0_error"]
    interval = scipy.stats.ttest_rel(ours, theirs).confidence_interval()
    assert (gap.value - gap.margin, gap.value + gap.margin) == pytest.approx(interval)


@pytest.mark.parametrize(("name", "verdict"), [("opinion_score", "better"), ("f0_error", "worse")])
def test_a_small_steady_gain_shows_through_large_differences_between_sentences(name, verdict):
    random = np.random.default_rng(1)
    theirs = 10 * random.normal(size=30)
    ours = theirs + random.normal(0.1, 0.05, 30)
    assert compare(column(name, ours), column(name, theirs))[name].verdict == verdict


@pytest.mark.parametrize("sentences", [8, 50])
def test_equal_voices_are_seldom_told_apart_in_any_metric(sentences):
    random, alarms, rounds = np.random.default_rng(2), 0, 400
    for _ in range(rounds):
        test = 3 * random.normal(size=sentences), random.integers(4, 20, sentences)
        gaps = compare(imagined_voice(random, *test), imagined_voice(random, *test))
        alarms += any(gap.verdict != "within noise" for gap in gaps.values())
    assert 0.01 < alarms / rounds < 0.075


def test_a_few_sentences_prove_nothing_and_only_shared_ones_count():
    theirs = [*column("f0_error", [9] * 7), *[{}] * 13]
    gap = compare(column("f0_error", [1] * 20), theirs)["f0_error"]
    assert (gap.value, gap.sentences, gap.verdict) == (-8, 7, "too few sentences")
