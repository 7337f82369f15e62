"""Small EPUB, PDF and DOCX books, written on the spot."""

import io
import zipfile

CONTAINER = """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>"""
PACKAGE = """<?xml version="1.0"?>
<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
<metadata><dc:title>Tides &amp; Times</dc:title><dc:creator>Zoë Marsh</dc:creator></metadata>
<manifest>{items}</manifest><spine>{spine}</spine></package>"""
PAGE = """<?xml version="1.0"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "xhtml11.dtd">
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">
<head><title/><style>p {{ margin: 0 }}</style></head><body>{}</body></html>"""
PAGES = [
    "<h2>Ebb</h2><p>The tide went out.</p>",
    '<h2>Flood</h2><p>It came back.</p><h2 id="z">Slack</h2><p>All was <i>still</i>.</p>',
]
CONTENTS = {"Ebb": "page%200.xhtml", "Flood": "page%201.xhtml", "Slack água": "page%201.xhtml#z"}


def epub(pages=PAGES, contents=CONTENTS, version=3, files=None, items="", rename=str, edit=str):
    """The book's bytes. `files` adds to its files or replaces them, and `items` to its manifest.

    `rename` changes each file's name, and `edit` the package file.
    """
    content = {f"OPS/page {n}.xhtml": PAGE.format(page) for n, page in enumerate(pages)}
    for n in reversed(range(len(pages))):
        items += f'<item id="p{n}" href="page%20{n}.xhtml" media-type="application/xhtml+xml"/>'
    if version == 3:
        items += '<item id="toc" href="toc.xhtml" properties="nav"/>'
        links = "".join(
            f'<li><a href="{to}">{name}&nbsp;</a></li>' for name, to in contents.items()
        )
        content["OPS/toc.xhtml"] = PAGE.format(f'<nav epub:type="toc"><ol>{links}</ol></nav>')
    else:
        items += '<item id="toc" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
        points = "".join(
            f'<navPoint><navLabel><text>{name}</text></navLabel><content src="{to}"/></navPoint>'
            for name, to in contents.items()
        )
        content["OPS/toc.ncx"] = f"<ncx><navMap>{points}</navMap></ncx>"
    spine = "".join(f'<itemref idref="p{n}"/>' for n in range(len(pages)))
    content["OPS/book.opf"] = edit(PACKAGE.format(items=items, spine=spine))
    content["META-INF/container.xml"] = CONTAINER
    return zipped({rename(name): text for name, text in (content | (files or {})).items()})


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            if text is not None:
                archive.writestr(name, text)
    return data.getvalue()


def pdf(pages, bookmarks=()):
    """A page is a list of (y from the top, size, text), and a bookmark is (title, page)."""
    first = 5 + 2 * len(pages)
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 4 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</First {first} 0 R>>" if bookmarks else "<<>>",
    ]
    for n, lines in enumerate(pages):
        content = "".join(
            f"BT/F {size} Tf 72 {792 - y} Td({text})Tj ET " for y, size, text in lines
        )
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {6 + 2 * n} 0 R"
            "/Resources<</Font<</F 3 0 R>>>>>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    for n, (title, page) in enumerate(bookmarks, start=1):
        following = f"/Next {first + n} 0 R" * (n < len(bookmarks))
        objects.append(f"<</Title({title})/Dest[{5 + 2 * page} 0 R/Fit]{following}>>")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def docx(paragraphs, footnote=""):
    """Each paragraph is (style, text). A "^" in the text refers to the footnote. A "~" hides
    what follows it.
    """
    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    mark = '</w:t><w:footnoteReference w:id="1"/><w:t>'

    hide = "</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>"

    def paragraph(style, text):
        run = f"<w:r><w:t>{text.replace('^', mark).replace('~', hide)}</w:t></w:r>"
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run}</w:p>'

    body = "".join(paragraph(*each) for each in paragraphs)
    note = f'<w:footnote w:id="1">{paragraph("", footnote)}</w:footnote>'
    return zipped(
        {
            "word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {names}>{note}</w:footnotes>",
            "docProps/core.xml": "<core><title>Tides</title><creator>Zoë Marsh</creator></core>",
        }
    )
