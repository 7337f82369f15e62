import contextlib
import random

import pytest

from tacotron_tf.errors import TextError
from tacotron_tf.text.documents import epub as reader
from tacotron_tf.text.documents.archive import LARGEST_MEMBER
from tacotron_tf.text.documents.formats import parse
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tests.books import epub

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


def test_all_pages_together_have_a_limit(monkeypatch):
    monkeypatch.setattr(reader, "MOST_BYTES", 300)
    with pytest.raises(TextError, match="of text"):
        parse(epub(), "epub")


def test_a_damaged_archive_is_refused_or_reported_or_read_alike():
    whole, chance = epub(), random.Random(0)
    source = parse(whole, "epub").source
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        with contextlib.suppress(TextError):
            book = parse(bytes(damaged), "epub", quiet=True)
            assert book.source == source or book.warnings
