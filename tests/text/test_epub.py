import contextlib
import random

import pytest

from tacotron_tf.errors import TextError
from tacotron_tf.text.documents import epub as reader
from tacotron_tf.text.documents.archive import LARGEST_MEMBER
from tacotron_tf.text.documents.formats import parse
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tests.books import PAGE, PAGES, epub

ENGLISH = FrontEnd(TextSettings())
LOCKED = '<encryption><CipherReference URI="OPS/{}"/></encryption>'


@pytest.mark.parametrize("version", [2, 3])
def test_pages_chapters_and_tags(version, tmp_path):
    (path := tmp_path / "Book.EPUB").write_bytes(epub(version=version))
    book = parse(path)
    assert (book.tags.title, book.tags.author) == ("Tides & Times", "Zoë Marsh")
    assert [chapter.title for chapter in book.chapters] == ["Ebb", "Flood", "Slack água"]
    last = list(ENGLISH.sentences(book.part(book.chapters[-1].start, book.end)))
    assert [sentence.spoken for sentence in last] == ["slack.", "all was still."]
    assert [book.source[word.start : word.end] for word in last[1].words] == ["All", "was", "still"]
    assert len(list(ENGLISH.sentences(book))) == 6


def test_headings_stand_in_for_broken_contents_and_scrambled_fonts_do_no_harm():
    files = {"OPS/toc.xhtml": "<open>", "META-INF/encryption.xml": LOCKED.format("font.otf")}
    titles = [chapter.title for chapter in parse(epub(files=files), "epub").chapters]
    assert titles == ["Ebb", "Flood", "Slack"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"OPS/book.opf": None}, "lacks the .opf file"),
        ({"OPS/page 0.xhtml": None, "OPS/page 1.xhtml": None}, "lacks 'OPS/page 0.xhtml'"),
        ({"OPS/book.opf": "<package>"}, "damaged"),
        ({"OPS/book.opf": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}, "entities"),
        ({"META-INF/encryption.xml": LOCKED.format("page%200.xhtml")}, "DRM"),
        ({"OPS/page 1.xhtml": " " * (LARGEST_MEMBER + 1)}, "over 10 MB"),
    ],
    ids=range(6),
)
def test_faults_are_named(files, message):
    with pytest.raises(TextError, match=message):
        parse(epub(files=files), "epub")


def read(*arguments, **keywords):
    book = parse(epub(*arguments, **keywords), "epub")
    return book, " ".join(sentence.spoken for sentence in ENGLISH.sentences(book))


def replacing(old, new):
    return lambda package: package.replace(old, new)


SPINE = "<spine>"
COVER = '<item id="c" href="cover.{}" {}/>'
FLAWS = {
    "no container": ({"files": {"META-INF/container.xml": None}}, ""),
    "backslashes": ({"rename": replacing("/", "\\")}, ""),
    "enclosing folder": ({"rename": "My Book/{}".format}, ""),
    "other case": ({"rename": str.lower}, ""),
    "dangling spine": ({"edit": replacing(SPINE, SPINE + '<itemref idref="x"/>')}, "no page 'x'"),
    "no cover": ({"items": COVER.format("png", 'properties="cover-image"')}, "cover.png"),
    "no cover page": (
        {
            "items": COVER.format("xhtml", ""),
            "edit": replacing(SPINE, SPINE + '<itemref idref="c"/>'),
        },
        "cover.xhtml",
    ),
    "bad link": ({"contents": {"Site": "http://[site]/#x"}}, "'Site' leads nowhere"),
    "one entry": ({"contents": {"Start": "page%200.xhtml"}}, ""),
    "fallback": (
        {
            "items": COVER.format("png", 'media-type="image/png" fallback="p0"'),
            "edit": replacing('idref="p0"', 'idref="c"'),
        },
        "",
    ),
}


@pytest.mark.parametrize(("flaw", "warning"), FLAWS.values(), ids=FLAWS)
def test_one_flaw_loses_nothing_else(flaw, warning, caplog):
    book, spoken = read(**flaw)
    assert spoken == "ebb. the tide went out. flood. it came back. slack. all was still."
    assert [chapter.title[:5] for chapter in book.chapters] == ["Ebb", "Flood", "Slack"]
    assert warning in caplog.text if warning else not caplog.text


def test_pages_whose_names_differ_only_in_case_are_both_read():
    files = {"OPS/PAGE 0.xhtml": PAGE.format("Capitals.")}
    _, spoken = read(["Small.", ""], {}, files=files, edit=replacing("page%201", "PAGE%200"))
    assert spoken == "small. capitals."


def test_illustrators_are_not_authors():
    people = (
        '<dc:creator id="i">Ivy</dc:creator><meta refines="#i" property="role">ill</meta>'
        '<dc:creator role="trl">Tom</dc:creator>'
        '<dc:creator id="a">Ann</dc:creator><meta refines="#a" property="role">aut</meta>'
    )
    book, _ = read(edit=replacing("</metadata>", people + "</metadata>"))
    assert book.tags.author == "Zoë Marsh, Ann"


def test_a_style_sheet_applies_to_the_pages_that_link_to_it():
    text = '<p>Seen <span class="x">twice</span>.</p>'
    pages = ['<link rel="stylesheet" href="a.css"/>' + text, text]
    assert read(pages, {}, files={"OPS/a.css": ".x { display: none }"})[1] == "seen. seen twice."


def test_what_nobody_reads_out_is_left_out_and_named(caplog):
    links = "".join(f'<p><a href="page%202.xhtml#{n}">Entry {n}</a></p>' for n in range(3))
    pages = [
        "<p>Copyright © 2020 Zoë Marsh. All rights reserved.</p><p>ISBN 978-0</p><p>Leeds</p>",
        f"<h2>Index</h2>{links}",
        PAGES[0] + "<p>All rights reserved, said the lawyer.</p>",
        '<section epub:type="colophon"><p>Set in Caslon.</p></section>',
        "<h2>The License</h2><p>Permission is hereby granted.</p>",
    ]
    book, spoken = read(pages, {})
    assert spoken == "ebb. the tide went out. all rights reserved, said the lawyer."
    assert [chapter.title for chapter in book.chapters] == ["Ebb"]
    assert "2 imprints, 1 page of links, 1 licence" in caplog.text
    whole = parse(epub(pages, {}), "epub", keep_boilerplate=True)
    assert all(
        word in whole.written(0, whole.end) for word in ("ISBN", "Entry", "Caslon", "hereby")
    )


def test_all_pages_together_have_a_limit(monkeypatch):
    monkeypatch.setattr(reader, "MOST_BYTES", 300)
    with pytest.raises(TextError, match="of text"):
        parse(epub(), "epub")


def test_a_damaged_archive_is_refused_or_reported_or_read_alike(caplog):
    whole, chance = epub(), random.Random(0)
    source = parse(whole, "epub").source
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        with contextlib.suppress(TextError):
            caplog.clear()
            book = parse(bytes(damaged), "epub")
            assert book.source == source or any("Left out" not in x for x in caplog.messages)
