import pytest

from tacotron_tf.text.languages.identify import likely_language

SERVED = ("en-GB", "de", "nl", "es")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The washing machine is done.", "en-GB"),
        ("Mies van der Rohe read Der Spiegel in the den.", None),
        ("Die Waschmaschine ist fertig.", "de"),
        ("GUTEN MORGEN!", "de"),
        ("Haustür seit 5 Minuten geöffnet", "de"),
        ("De wasmachine is klaar.", "nl"),
        ("¿Dónde está la estación?", "es"),
        ("La lavadora ha terminado.", "es"),
        ("Je ne sais pas où est la gare.", None),
        ("Non so dove sia la stazione.", None),
        ("Die, die, die!", None),
        ("Hallo", None),
        ("", None),
        ("21.5 \ud83d", None),
    ],
)
def test_a_text_goes_to_its_language_or_to_none(text, language):
    assert likely_language(text, SERVED) == language


def test_a_language_that_is_no_candidate_is_not_taken_for_its_neighbour():
    assert likely_language("Het is vandaag mooi weer, maar morgen niet.", ("en", "de")) is None
