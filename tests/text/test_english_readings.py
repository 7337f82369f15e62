import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.languages.en.language import NUMBERS
from tacotron_tf.text.settings import TextSettings

LINES = Path(__file__).with_name("english_readings.txt").read_text("utf-8").splitlines()
CASES = [line.split(" | ") for line in LINES if " | " in line and not line.startswith("# ")]


def read(text, language="en"):
    sentences = list(FrontEnd(TextSettings(language)).sentences(text, strict=True))
    return ". ".join(" ".join(word.spoken for word in each.words) for each in sentences)


@pytest.mark.parametrize(("written", "spoken"), CASES)
def test_reading(written, spoken):
    assert read(written) == spoken


@pytest.mark.parametrize(
    ("written", "sounds"),
    [
        ("B-b-but", "B AH0, B AH0, B AH1 T"),
        ("Th-that c-city", "DH AH0, DH AE1 T, S AH0, S IH1 T IY0"),
        ("st-stop", "S T AH0, S T AA1 P"),
        ("a t-test", "AH0, T IY1, T EH1 S T"),
        ("D-Day", "D IY1, D EY1"),
        ("Shhhh! Psst", "SH, P S T"),
        ("an A \n", "AH0 N, EY1"),
        ("an A\n\nGo", "AH0 N, EY1, G OW1"),
        ("plan A\nThen go", "P L AE1 N, EY1, DH EH1 N, G OW1"),
        ('say "A" now', "S EY1, EY1, N AW1"),
        ("saw a\n", "S AO1, AH0"),
        ("In A Box", "IH0 N, AH0, B AA1 K S"),
    ],
)
def test_stutters_hushes_and_the_letter_a(written, sounds):
    words = FrontEnd(TextSettings()).transcript(written).words
    assert ", ".join(" ".join(word.symbols) for word in words) == sounds


def test_the_region_orders_a_numeric_date():
    assert read("3/4/2021") == "march fourth twenty twenty one"
    assert read("3/4/2021", "en-GB") == "the third of april twenty twenty one"


@given(st.integers(0, 10**18 - 1))
def test_number_words_agree_with_num2words(value):
    for kind in ("cardinal", "ordinal"):
        assert NUMBERS.whole(str(value), kind).split() == re.findall(
            r"\b(?!and\b)\w+", num2words(value, to=kind)
        )
