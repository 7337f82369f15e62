import re

import pytest

from tacotron_tf.text.english import heteronyms
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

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


def test_each_noun_is_stressed_before_its_verb():
    def stresses(word):
        forms = heteronyms.noun_and_verb(word)
        return [re.sub(r"\D", "", "".join(form)).rindex("1") for form in forms]

    assert [word for word in heteronyms.STRESS_SHIFTS if len(set(stresses(word))) < 2] == []
