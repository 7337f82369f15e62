import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.english import heteronyms
from tacotron_tf.text.sentence import Prosody, Token
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import ARPABET

# Model-labelled, and kept out of the classifier's training.
CASES = """
I will *read* it. | R IY1 D
She has already *read* it. | R EH1 D
He *read* the letter. | R EH1 D
Did he *read* it? | R IY1 D
Have you *read* it? | R EH1 D
I *read* it yesterday. | R EH1 D
I *read* every day. | R IY1 D
They *live* here. | L IH1 V
We like *live* music. | L AY1 V
Their *lives* changed. | L AY1 V Z
She *lives* alone. | L IH1 V Z
You *lead* the way. | L IY1 D
It is made of *lead*. | L EH1 D
The *wind* blew. | W IH1 N D
Please *wind* the clock. | W AY1 N D
The *wound* healed. | W UW1 N D
He *wound* the rope. | W AW1 N D
A *tear* ran down her cheek. | T IH1 R
Don't *tear* the page. | T EH1 R
He was moved to *tears*. | T IH1 R Z
She took a *bow*. | B AW1
A *bow* and arrow. | B OW1
Wait a *minute*. | M IH1 N AH0 T
In *minute* detail. | M AY0 N UW1 T
He plays *bass*. | B EY1 S
We caught a *bass*. | B AE1 S
*Close* the door. | K L OW1 Z
It is *close* to home. | K L OW1 S
We *use* it. | Y UW1 Z
It is no *use*. | Y UW1 S
They *record* a song. | R AH0 K AO1 R D
A new world *record*. | R EH1 K ER0 D
She *records* the talks. | R AH0 K AO1 R D Z
I *object*. | AH0 B JH EH1 K T
A small *object*. | AA1 B JH EH0 K T
Farmers *produce* wheat. | P R AH0 D UW1 S
The *produce* is fresh. | P R OW1 D UW0 S
They will never *desert* us. | D IH0 Z ER1 T
Across the *desert*. | D EH1 Z ER0 T
We *estimate* ten. | EH1 S T AH0 M EY2 T
A rough *estimate*. | EH1 S T AH0 M AH0 T
I am *content*. | K AH0 N T EH1 N T
A *Polish* town. | P OW1 L IH0 SH
*Polish* people came. | P OW1 L IH0 SH
*Polish* the shoes. | P AA1 L IH0 SH
Cats have nine *lives*. | L AY1 V Z
They played *live*. | L AY1 V
*Lead* is heavy. | L EH1 D
A cold *buffet* was served. | B AH0 F EY1
The room was thick with *incense*. | IH1 N S EH2 N S
She studied in *Bologna*. | B AH0 L OW1 N Y AH0
The lift is for staff *use* only. | Y UW1 S
Private *transport* costs more. | T R AE1 N S P AO0 R T
They showed the parade *live*. | L AY1 V
Our next *live* session is at two. | L AY1 V
Both sons *live* in Ohio. | L IH1 V
The pier is good for *bass* fishing. | B AE1 S
There is a *tear* in the curtain. | T EH1 R
She tied a neat *bow*. | B OW1
The mine yields zinc and *lead*. | L EH1 D
Please attach your *resume*. | R EH1 Z AH0 M EY2
Lessons *resume* next week. | R IH0 Z UW1 M
The shop *closes* soon. | K L OW1 Z IH0 Z
The barn *houses* ten cows. | HH AW1 Z IH0 Z
Their *mouths* fell open. | M AW1 DH Z
The *project's* end. | P R AA1 JH EH0 K T S
Plan *A* failed. | EY1
*A* plan failed. | AH0
It is *a* plan. | AH0
""".strip().splitlines()


@pytest.mark.parametrize("case", CASES)
def test_context_picks_the_sound(case):
    marked, phonemes = case.split(" | ")
    sentence = FrontEnd(TextSettings()).transcript(marked.replace("*", ""))
    (word,) = (word for word in sentence.words if word.start == marked.index("*"))
    assert " ".join(word.symbols) == phonemes


def test_each_word_has_two_sounds_in_arpabet():
    for heteronym in heteronyms.table().values():
        first, second = heteronym.sounds
        assert first != second
        assert set(first + second) <= set(ARPABET)
        assert len(heteronym.cues) in (0, 2)


@given(st.sampled_from(sorted(heteronyms.table())), st.text(max_size=12), st.text(max_size=12))
def test_any_context_gives_one_of_the_two_sounds(word, before, after):
    tokens = [Token(text, 0, 0, Prosody()) for text in (before, word, after)]
    assert heteronyms.choose(tokens, 1) in heteronyms.table()[word].sounds
