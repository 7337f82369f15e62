from hypothesis import given
from hypothesis import strategies as st

from scripts.train_letter_to_sound import error_rates, split_dictionary
from tacotron_tf.text.g2p.english import letter_to_sound
from tacotron_tf.text.symbols import ARPABET


def test_held_out_words_have_under_ten_percent_errors():
    _, held_out = split_dictionary()
    rates = error_rates(letter_to_sound.guess, held_out[::4])
    assert rates["phoneme errors, stress aside"] < 0.10


def test_errors_are_counted_as_edits():
    rates = error_rates(lambda word: ["K", "AE0"], [("cats", ("K", "AE1", "T", "S"))])
    assert list(rates.values()) == [0.5, 0.75, 1.0]


@given(st.text("abcdefghijklmnopqrstuvwxyz'", min_size=1, max_size=48))
def test_a_guess_is_arpabet_with_one_strong_vowel(word):
    phonemes = letter_to_sound.guess(word)
    stresses = [phoneme[-1] for phoneme in phonemes if phoneme[-1].isdigit()]
    assert set(phonemes) <= set(ARPABET)
    assert not stresses or stresses.count("1") == 1
