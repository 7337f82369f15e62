import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from tacotron_tf.text.english import numbers
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

LINES = Path(__file__).with_name("english_readings.txt").read_text("utf-8").splitlines()
CASES = [line.split(" | ") for line in LINES if " | " in line and not line.startswith("# ")]


def read(text, language="en"):
    sentences = list(FrontEnd(TextSettings(language)).sentences(text, strict=True))
    return ". ".join(" ".join(word.spoken for word in each.words) for each in sentences)


@pytest.mark.parametrize(("written", "spoken"), CASES)
def test_reading(written, spoken):
    assert read(written) == spoken


def test_the_region_orders_a_numeric_date():
    assert read("3/4/2021") == "march fourth twenty twenty one"
    assert read("3/4/2021", "en-GB") == "the third of april twenty twenty one"


@given(st.integers(0, 10**18 - 1))
def test_number_words_agree_with_num2words(value):
    for ours, kind in ((numbers.cardinal, "cardinal"), (numbers.ordinal, "ordinal")):
        assert ours(value).split() == re.findall(r"\b(?!and\b)\w+", num2words(value, to=kind))
