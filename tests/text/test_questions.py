import pytest

from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.questions import QUESTION_WORDS, classify
from tacotron_tf.text.settings import TextSettings

# Each question with its kind, and the words over which it rises.
CASES = {
    "en": [
        ("Is the door locked?", "yes_no", "locked"),
        ("Did you see it?", "yes_no", "see it"),
        ("You're leaving?", "yes_no", "leaving"),
        ("Do you know where he lives?", "yes_no", "lives"),
        ("Is Tom, who lives here, coming?", "yes_no", "coming"),
        ("When you get home, will you call me?", "yes_no", "call me"),
        ("What he said is true, isn't it?", "yes_no", "isn't it"),
        ("Do you have any cats or dogs?", "yes_no", "dogs"),
        ("Can it wait a day or two?", "yes_no", "two"),
        ("Do you want tea or coffee?", "alternative", "tea"),
        ("Are you coming or not?", "alternative", "coming"),
        ("So, what’s the plan?", "wh", ""),
        ("Will, where are you?", "wh", ""),
        ("And in which year was that?", "wh", ""),
        ("If it rains, what do we do?", "wh", ""),
        ("When does it open, Anna?", "wh", ""),
        ("What, then, is the answer?", "wh", ""),
        ("Why?", "wh", ""),
    ],
    "de": [
        ("Kommst du morgen?", "yes_no", "morgen"),
        ("Verstehst du, warum er geht?", "yes_no", "geht"),
        ("Das ist schön, oder?", "yes_no", "oder"),
        ("Möchtest du Tee oder Kaffee?", "alternative", "tee"),
        ("Anna, mit wem sprichst du?", "wh", ""),
        ("Wenn es regnet, was machen wir?", "wh", ""),
    ],
    "nl": [
        ("Kom je morgen?", "yes_no", "morgen"),
        ("Weet je of hij komt?", "yes_no", "komt"),
        ("Wil je thee of koffie?", "alternative", "thee"),
        ("Maar hoeveel kost dat?", "wh", ""),
        ("Wanneer komt hij, Anna?", "wh", ""),
    ],
}


@pytest.mark.parametrize(
    ("language", "text", "kind", "rising"), [(name, *row) for name in CASES for row in CASES[name]]
)
def test_a_question_is_known_by_its_words(language, text, kind, rising):
    words = FrontEnd(TextSettings(language)).transcript(text).words
    question = classify(words, QUESTION_WORDS[language])
    assert (question.kind, " ".join(words[i].spoken for i in question.rising)) == (kind, rising)
