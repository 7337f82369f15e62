import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.errors import SettingsError, TextError
from tacotron_tf.text.documents import elements
from tacotron_tf.text.documents.document import LONGEST_DOCUMENT, Document
from tacotron_tf.text.documents.formats import parse
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.settings import TextSettings

ENGLISH = FrontEnd(TextSettings())


def read(text, text_format):
    return list(ENGLISH.sentences(parse(text, text_format)))


def spoken(text, text_format):
    return " ".join(sentence.spoken for sentence in read(text, text_format))


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Ask [the desk](https://example.org/a_b) first.", "ask the desk first."),
        ("Ask [the desk][d].\n\n[d]: https://example.org", "ask the desk."),
        (
            "It is at https://www.example.org/a/b?c=1, I think.",
            "it is at example dot org, i think.",
        ),
        ("![An old mill](mill.png)", "an old mill."),
        ("Pour **2** kg, then wait _10_ min.", "pour two kilograms, then wait ten minutes."),
        ("+ Oats\n+ [ ] Milk", "oats. milk."),
        ("3. Stir\n3. Bake", "three, stir. four, bake."),
        ("1. Stir\n\n2. Bake", "one, stir. two, bake."),
        ("Run:\n\n```sh\nmake all\n```\n\nThen rest.", "run. then rest."),
        ("Call `main` now.", "call main now."),
        ("It fell.[^a] We left[4][5] early.\n\n[^a]: A note.", "it fell. we left early."),
        ("It fell.\\[12\\] We left.³", "it fell. we left."),
        ("---\ntitle: Notes\n---\n# Tides {#top}", "tides."),
        ("---\nNot settings.\n\n---\nMore.", "not settings. more."),
        ("\ufeff# Tides\rand\r\rmore", "tides. and. more."),
        ("Name | Age\n--- | ---\nAnn | 1\nBob | 200", "name, age. ann, one. bob, two hundred."),
        ("> [!NOTE]\n> It is ~~cold~~ hot.<!-- no -->", "note, it is hot."),
        (
            "<details><summary>Why</summary>\n\nFish &amp; chips\n\n</details>",
            "why. fish and chips.",
        ),
        (
            "Sort the list [3, 1] by x[0], as shown [2].",
            "sort the list, three, one, by x, zero, as shown.",
        ),
        ("From **$5** to **$6**.", "from five dollars to six dollars."),
        ("So $E = mc^2$ holds.", "so e equals m c squared holds."),
        (r"Take \(a_1 * b_1\).", "take a sub one times b sub one."),
        (r"$$\frac{1}{2} \le \sqrt{\pi}$$", "one over two is at most the square root of pi."),
    ],
)
def test_markdown(text, reading):
    assert spoken(text, "markdown") == reading


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("<!DOCTYPE html><title>No</title><style>p{}</style><p>Yes<script>a<b</script>", "yes."),
        ("Fish &amp; chips&nbsp;for&#32;Zo&euml;", "fish and chips for zoe."),
        ("<p>One<p>Two<ul><li>Three<li>Four</ul>Five", "one. two. three. four. five."),
        ("<table><tr><td>1<td>2<tr><td>3<td>4</table>", "one, two. three, four."),
        ("un<b>believ</b>able<br>line<br>\n<br>next", "unbelievable, line. next."),
        ('<img alt="T" src="t.png">he <img alt="grey cat">sat<img src="x">', "the grey cat sat."),
        ('It fell<sup><a href="#n1">1</a></sup> in the war<sup>2</sup>.', "it fell in the war."),
        ("The 1<sup>st</sup> has 5 m<sup>2</sup>.", "the first has five square meters."),
        ('A ca<span class="pagenum">[Pg 9]</span>t<p hidden>no</p><nav>Home</nav>', "a cat."),
        (
            "<pre>x = 1</pre><pre>The tide goes out,\nand it comes in.</pre>",
            "the tide goes out, and it comes in.",
        ),
        (
            "<math><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><mn>1</mn></math>",
            "x squared plus one.",
        ),
        ("10<sup>-3</sup>", "ten to the power of minus three."),
        ("<![CDATA[Kept]]> <![if x]>too<![endif]>", "kept too."),
    ],
)
def test_html(text, reading):
    assert spoken(text, "html") == reading


def test_structure_is_heard_as_pauses():
    sentences = read("Intro\n\n# Title\nText\n\nMore\n- a cat\n- a dog\n\n***\nEnd", "markdown")
    assert [sentence.pause_after for sentence in sentences] == [
        *(elements.BEFORE_HEADING, elements.AFTER_HEADING, PARAGRAPH_PAUSE, PARAGRAPH_PAUSE),
        *(elements.ITEM_PAUSE, elements.SCENE_PAUSE, 0),
    ]
    assert read("<p>One</p><p>* * *</p><p>Two</p>", "html")[0].pause_after == elements.SCENE_PAUSE


def test_a_star_between_digits_is_no_emphasis():
    assert spoken("2*3*4", "markdown") == spoken("2*3*4", "plain")


def test_emphasis_is_slower_and_louder():
    plain, stressed, strong = (word.prosody for word in read("go *go* **go**", "markdown")[0].words)
    assert strong.pace < stressed.pace < plain.pace == 1
    assert strong.volume > stressed.volume > plain.volume == 1


def test_what_is_left_out_is_counted(caplog):
    parse("[a](http://b) and <http://c>[1]\n\n    code\n\nd", "markdown")
    assert caplog.messages == ["Left out 2 link addresses, 1 footnote mark, 1 code block."]


def test_a_hard_formula_is_reported_and_so_is_any_in_another_language():
    document = parse(r"Then $\int_0^1 x$ and $x^2$.", "markdown")
    (sentence,) = ENGLISH.sentences(document)
    assert (sentence.spoken, sentence.dropped) == ("then and x squared.", (r"$\int_0^1 x$",))
    assert len(next(FrontEnd(TextSettings("de")).sentences(document)).dropped) == 2
    with pytest.raises(TextError, match="int_0"):
        list(ENGLISH.sentences(document, strict=True))


@pytest.mark.parametrize(
    ("source", "text_format"),
    [
        ("# Café\r\n\r\n> é [so](so) *so* &amp; `so`\r\n> \\*end", "markdown"),
        ("<h1>Café</h1>\r\n<p title='so'>é <a href=so>so</a> <i>so</i> &amp; so\n*end", "html"),
    ],
)
def test_spans_point_into_the_source(source, text_format):
    words = [word for sentence in read(source, text_format) for word in sentence.words]
    assert [source[w.start : w.end] for w in words] == [
        "Café",
        "é",
        "so",
        "so",
        "&amp;",
        "so",
        "end",
    ]
    assert source[words[3].start - 1] in "*>"


def test_one_long_paragraph_is_read_whole():
    sentences = read("<p>" + "They paid $2.5 million for <b>that</b> house. " * 200, "html")
    assert len(sentences) == 200
    assert len({sentence.spoken for sentence in sentences}) == 1


def test_chapters_start_at_the_highest_heading_that_recurs():
    document = parse("# Book\n## One\na\n### Detail\n## Two *more*\nb", "markdown")
    assert [chapter.title for chapter in document.chapters] == ["Book", "One", "Two more"]
    assert document.tags.title == "Book"
    plain = Document.of_plain_text("Title\n\nCHAPTER I.\nEbb\n\nPart of it.\n\nChapter Two\n\nEnd")
    assert [chapter.title for chapter in plain.chapters] == ["CHAPTER I. Ebb", "Chapter Two"]


@pytest.mark.parametrize(
    ("text", "text_format", "message"),
    [
        ("<div>" * 300, "html", "nested over 256"),
        (">" * 300 + " a", "markdown", "nested over 256"),
        ("a" * (LONGEST_DOCUMENT + 1), "html", "over 10,000,000"),
        ("book.epub", "epub", "not a string"),
        ("a", "markdwn", "Did you mean 'markdown'"),
    ],
    ids=range(5),
)
def test_refusals(text, text_format, message):
    with pytest.raises((TextError, SettingsError), match=message):
        parse(text, text_format)


PIECES = [
    *"*_`$[]()<>|#-!&\\^{}\n\r é😀\0",
    *("\n\n", "1. ", "word ", "x", "2", "```", "<p>", "</p>", "<li>", "<ol>", "<td>", "<br>"),
    *("<sup>", "</sup>", "<math>", "<mi>", "<a href='#fn'>", "</a>", "<pre>", "<h1>", "&amp;"),
    *("<img alt='ab'>", "<!--", "<![", "<title>", "http://a.b", "|-|\n"),
]


@pytest.mark.parametrize("text_format", ["markdown", "html"])
@given(text=st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_in_order_or_refused(text_format, text):
    with contextlib.suppress(TextError):
        words = [word for sentence in read(text, text_format) for word in sentence.words]
        assert all(0 <= word.start <= word.end <= len(text) for word in words)
        assert [word.start for word in words] == sorted(word.start for word in words)
