import contextlib
import dataclasses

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
from tacotron_tf.text.ssml import is_document
from tests.books import docx, epub, pdf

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
        ("Set the <title> first, and go.", "set the title first, and go."),
        ("Put <title> and </title> there.", "put title and there."),
        ("<script> is a tag.\n\nIt runs code.", "script is a tag. it runs code."),
        ("Use a List<String> <b>here</b>.", "use a list string here."),
        ("See [[Plans|the plans]] ![[map.png]] and ==go==.", "see the plans and go."),
        ("## IV. Fog\n## V. Inn", "four. fog. five. inn."),
        ("## B. Fog\n## C. Inn\n## I Agree", "b fog. c inn. i agree."),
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
        ('It cost 40<a href="b.html#r3">3</a> crowns.', "it cost forty crowns."),
        ('It thawed. <a href="#a">5</a> See page <a href="#b">6</a>.', "it thawed. see page six."),
        ('<style>.s{vertical-align:super}</style>It fell.<i class="s">2</i>', "it fell."),
        ('Boats asleep.<span class="lnum">10</span>', "boats asleep."),
        (
            "<style>.a, div > b{display:none} p.a{display:block}"
            "@media print{i{display:none}}</style>"
            '<div>One <b>x</b><u class="a">x</u><i>two <b>three</b></i></div><p class="a">Four',
            "one two three. four.",
        ),
        ('<style>.a{display:none} .b{display:block}</style><p class="a b">One<p class=a>x', "one."),
        ('<div><img alt="T"></div><p>he ferry left.', "the ferry left."),
        ('<img alt="T"><p>The ferry left.', "the ferry left."),
        ('<p><img alt="A"> ferry left.', "a ferry left."),
        ("<math><mi>f</mi><mfenced><mi>x</mi><mi>y</mi></mfenced></math>", "f of x, y."),
        ('<ol type="a"><li>Red<li value="4">Blue</ol>', "a, red. d, blue."),
        ("<h2>I</h2>Fog.<h2>II</h2>Rain.", "one. fog. two. rain."),
        (
            '<div class="stanza"><p>Boats asleep</p><p>On sand.</p><p>Gulls</div><p>Prose.',
            "boats asleep, on sand. gulls. prose.",
        ),
        (
            "<div>The boats lie still,</div><div>And gulls fly.</div>",
            "the boats lie still, and gulls fly.",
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


def titles(text, text_format="plain"):
    document = parse(text, text_format)
    document = Document.of_plain_text(document) if isinstance(document, str) else document
    return [title for title, _ in document.chapter_parts("Front")]


def test_a_book_in_parts_has_a_mark_for_each_chapter():
    text = "# Part One\n## Ebb\na\n## Flood\nb\n# Part Two\nOf tides.\n## Slack\nc\n### Note\nd"
    assert titles(text, "markdown") == ["Ebb", "Flood", "Part Two", "Slack"]


@pytest.mark.parametrize("text_format", ["plain", "markdown"])
@pytest.mark.parametrize(
    "headings",
    [
        ["I.", "II.", "III."],
        ["IX. The Fog", "X. The Inn"],
        ["Hoofdstuk 1", "Hoofdstuk twee"],
        ["Erstes Kapitel", "ZWEITES KAPITEL"],
        ["Capítulo primero", "Capítulo II"],
        ["1", "2"],
    ],
)
def test_chapters_are_found_where_nothing_marks_them(headings, text_format):
    body = "Chapter 9 has more.\n\nC. Smith\n\nThe end."
    text = "THE FERRY\n\n" + "\n\n".join(f"{heading}\n\n{body}" for heading in headings)
    assert titles(text, text_format) == headings


def test_roman_chapters_of_plain_text_are_read_as_numbers():
    assert spoken("I.\n\nI left.\n\nII.\n\nFog.", "plain") == "one. i left. two. fog."


@pytest.mark.parametrize("text_format", ["plain", "markdown"])
def test_project_gutenbergs_notices_are_left_out(text_format, caplog):
    text = (
        "Title: Tides\n\nThis eBook is free.\n\n"
        "*** START OF THE PROJECT GUTENBERG EBOOK TIDES ***\n\n"
        "The tide went out.\n\n*** END OF THE PROJECT GUTENBERG EBOOK TIDES ***\n\nDonate now."
    )
    assert spoken(text, text_format) == "the tide went out."
    assert "2 Project Gutenberg notices" in caplog.text


def test_a_story_may_end_on_the_page_of_its_imprint():
    text = "# One\nIt rained.\n# Two\nIt froze.\n\n© 2020 Ann Marsh. All rights reserved."
    assert spoken(text, "markdown").endswith("it froze.")


def test_a_text_that_is_only_an_imprint_is_read():
    assert spoken("ISBN one. All rights reserved.", "markdown").endswith("all rights reserved.")


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('"Go. Now," she said, "or stay."', "go now or stay"),
        ("‘Don’t wet the boys’ hats,’ she said. It’s late.", "don't wet the boys hats"),
        ("„Geh“, sagte sie. »Nein.«", "geh nein"),
        ('The so-called "mist" rose. \'Tis late.', ""),
        ('"Left open.\n\nShe left.', "left open"),
    ],
)
def test_quoted_speech_gets_its_own_speaker(text, quoted):
    document = dataclasses.replace(Document.of_plain_text(text), dialogue_speaker="bob")
    sentences = [each for each in ENGLISH.sentences(document) if each.speaker == "bob"]
    words = (text[word.start : word.end] for each in sentences for word in each.words)
    assert " ".join(words).lower().replace("’", "'") == quoted


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fb2", "<FictionBook/>", "FB2"),
        ("a.txt", '<?xml version="1.0"?>\n<FictionBook/>', "FB2"),
        ("a.xml", '<?xml version="1.0"?><book/>', "XML"),
        ("a", r"{\rtf1 Hi}", "RTF"),
        ("a.odt", "PK", "OpenDocument"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(name, content, message, tmp_path):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(TextError, match=f"{message}.*not read"):
        parse(path)


@pytest.mark.parametrize(
    "content", ["<!DOCTYPE html><p>Hi.", "1\n00:00:01,000 --> 00:00:02,000\nHi.", "Hi."]
)
def test_a_file_without_an_ending_is_known_by_its_start(content):
    assert spoken(content.encode("utf-16"), None) == "hi."


def test_ssml_is_known_after_a_comment():
    text = '<?xml version="1.0"?>\n<!-- By hand. -->\n<speak>Hi.</speak>'
    assert is_document(text) and is_document(text.partition("\n")[2])


@pytest.mark.parametrize(
    ("source", "text_format"),
    [
        (epub(["<p>a" * 50_000]), "epub"),
        (epub(["<b></b>" * 50_000]), "epub"),
        (epub(files={"OPS/toc.xhtml": "<a/>" * 50_000}), "epub"),
        (docx([("", "a")] * 2000), "docx"),
        (pdf([[(72, 12, "Some words.")]] * 300), "pdf"),
        ("a\n\n" * 50_000, "markdown"),
    ],
    ids=range(6),
)
def test_a_watcher_can_stop_the_work_early(source, text_format):
    seen, stop = [], type("Stop", (Exception,), {})

    def watch(characters):
        seen.append(characters)
        if characters > 100:
            raise stop

    with pytest.raises(stop):
        parse(source, text_format, watch=watch)
    assert len(seen) < 1100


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
    *("<img alt='T'>", "<div>", "<h2>I", "[[a|b]]", "<style>", "<ol type=a>", "<mfenced>"),
]


@pytest.mark.parametrize("text_format", ["markdown", "html"])
@given(text=st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_in_order_or_refused(text_format, text):
    with contextlib.suppress(TextError):
        words = [word for sentence in read(text, text_format) for word in sentence.words]
        assert all(0 <= word.start <= word.end <= len(text) for word in words)
        assert [word.start for word in words] == sorted(word.start for word in words)
