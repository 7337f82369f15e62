import pytest

from tacotron_tf.errors import TextError
from tacotron_tf.text.documents import docx as docx_reader
from tacotron_tf.text.documents import pdf as pdf_reader
from tacotron_tf.text.documents.formats import parse
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tests.books import docx, pdf, zipped

ENGLISH = FrontEnd(TextSettings())
BODIES = [
    ["The ferry left the bay at dawn, and the", "people watched the town sink into the"],
    ["mist behind them. Nobody spoke to the cap-"],
    ["tain until the bell rang for the noon meal."],
]
SENTENCES = [
    "the ferry left the bay at dawn, and the people watched the town sink into the mist behind "
    "them.",
    "nobody spoke to the captain until the bell rang for the noon meal.",
]


def sentences(source, text_format=None):
    return [each.spoken for each in ENGLISH.sentences(parse(source, text_format))]


def body(lines, top=100):
    return [(top + 14 * n, 12, line) for n, line in enumerate(lines)]


@pytest.mark.parametrize(
    ("head", "foot"),
    [
        ("THE FERRY", "{}"),
        ("The Ferry", "Page {} of 90"),
        ("{} WHO LEFT?", "A Tale of the Sea"),
        ("Chapter 2. The Ferry {}", "- {} -"),
    ],
)
def test_sentences_cross_pages_without_their_heads_and_numbers(head, foot):
    numbered = list(enumerate(BODIES, start=11))
    pages = [[(50, 12, head.format(n)), *body(x), (750, 12, foot.format(n))] for n, x in numbered]
    assert sentences(pdf(pages)) == SENTENCES
    text = "\f".join(
        "\n".join([head.format(n), "", *x, "", foot.format(n), ""]) for n, x in numbered
    )
    assert sentences(text) == SENTENCES


def test_a_head_needs_no_space_below_it_and_a_year_is_no_page_number():
    bodies = [*BODIES[:2], [*BODIES[2], "It was the last crossing of the wet year", "1984"]]
    pages = [body(["The Ferry", *lines]) for lines in bodies]
    *first, last = sentences(pdf(pages))
    assert first == SENTENCES and last.endswith("year nineteen eighty four.")


def test_what_merely_recurs_at_the_top_of_pages_is_read():
    pages = [
        [(72, 12, f"Chapter {n}"), (110, 12, "It rained."), (150, 12, "It froze.")] for n in (1, 2)
    ]
    assert sentences(pdf(pages)) == [
        *("chapter one.", "it rained.", "it froze.", "chapter two.", "it rained.", "it froze.")
    ]


@pytest.mark.parametrize(
    ("bookmarks", "titles"), [((), ["Ebb", "Flood"]), ([("Out", 0), ("In", 1)], ["Out", "In"])]
)
def test_bookmarks_or_else_large_type_give_the_chapters(bookmarks, titles):
    pages = [
        [(72, 20, name), *body(["The tide turned on the flats."])] for name in ("Ebb", "Flood")
    ]
    parts = parse(pdf(pages, bookmarks)).chapter_parts("")
    assert [title for title, _ in parts] == titles
    assert parts[1][1].written(0, 1000).split()[:2] == ["Flood", "The"]


def test_a_footnote_does_not_break_into_the_sentence():
    marked = "It cost us 40)Tj 4 Ts/F 7 Tf(3)Tj 0 Ts/F 12 Tf( crowns, which was far more than we"
    pages = [[*body([marked]), (700, 9, "3 A coin.")], body(["had hoped to pay for it."])]
    assert sentences(pdf(pages)) == [
        "it cost us forty crowns, which was far more than we had hoped to pay for it."
    ]


def test_the_small_install_names_the_extra_that_reads_a_pdf(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(TextError, match=r"small\[pdf\]"):
        parse(pdf([]), "pdf")


def test_a_docx_has_chapters_and_tags_and_its_notes_are_left_out():
    paragraphs = [("Heading1", "Ebb"), ("", "It cost 40^ crowns.~ Check."), ("Heading1", "Flood")]
    book = parse(docx(paragraphs, footnote="A coin."))
    assert sentences(book) == ["ebb.", "it cost forty crowns.", "flood."]
    assert [chapter.title for chapter in book.chapters] == ["Ebb", "Flood"]
    assert (book.tags.title, book.tags.author) == ("Tides", "Zoë Marsh")


@pytest.mark.parametrize(
    ("source", "text_format", "message"),
    [
        (pdf([[], []]), "pdf", "no text: it is a scan"),
        (pdf([[]] * 4), "pdf", "over 3 pages"),
        (b"%PDF-1.4 and no more", "pdf", "damaged"),
        (zipped({"a.txt": "Hi"}), "docx", "no DOCX"),
        (zipped({"word/document.xml": "<open>"}), "docx", "damaged"),
        (zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "docx", "entities"),
        (docx([("", "a" * 2000)]), "docx", "MB of XML"),
    ],
    ids=range(7),
)
def test_refusals(source, text_format, message, monkeypatch):
    monkeypatch.setattr(pdf_reader, "MOST_PAGES", 3)
    monkeypatch.setattr(docx_reader, "MOST_BYTES", 2000)
    with pytest.raises(TextError, match=message):
        parse(source, text_format)
