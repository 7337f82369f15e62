"""Small EPUB books, written on the spot."""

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


def epub(pages=PAGES, contents=CONTENTS, version=3, files=None, items=""):
    """The book's bytes. `files` adds to its files or replaces them, and `items` to its manifest."""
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
    content["OPS/book.opf"] = PACKAGE.format(items=items, spine=spine)
    content["META-INF/container.xml"] = CONTAINER
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (content | (files or {})).items():
            if text is not None:
                archive.writestr(name, text)
    return data.getvalue()
