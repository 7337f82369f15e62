"""Reads Word's DOCX, which Mammoth turns into HTML."""

import contextlib
import io
import re
import zipfile
from pathlib import Path

import mammoth

from tacotron_tf.errors import TextError, one_line
from tacotron_tf.io.archives import read_member
from tacotron_tf.text.documents import html
from tacotron_tf.text.documents.archive import DamagedMember, open_package, words_in
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.markup import Markup

MOST_BYTES = 30_000_000  # Of XML, unpacked. Parsed, it takes some thirty times that.

_STYLES = """
p[style-name^='TOC'] => nav > p:fresh
p[style-name^='Contents'] => nav > p:fresh
"""
# Mammoth shows hidden text, so that is given to it as struck out.
_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true)")? ?/>')
_PICTURES = mammoth.images.img_element(lambda picture: {})  # Only their descriptions.


def read(source: Path | bytes, builder: Builder) -> Markup:
    """The source that spans point into is the document as HTML."""
    text_only = io.BytesIO()
    with open_package(source, "DOCX", builder) as package, zipfile.ZipFile(text_only, "w") as copy:
        parts = {
            path: file for path, file in package.files.items() if path.endswith((".xml", ".rels"))
        }
        if sum(file.file_size for file in parts.values()) > MOST_BYTES:
            raise TextError(f"{package.name} has over {MOST_BYTES // 10**6} MB of XML. Split it.")
        for path, file in parts.items():
            content = read_member(package.archive, file)
            if b"<!ENTITY" in content:
                raise TextError(f"{package.name} declares entities, which are refused.")
            builder.report_progress(steps=content.count(b"<"))  # Mammoth cannot be stopped later.
            copy.writestr(path, _HIDDEN.sub(b"<w:strike/>", content))
        with contextlib.suppress(DamagedMember):
            properties = package.xml("docProps/core.xml")
            builder.title = words_in(properties.find("{*}title"))
            builder.author = words_in(properties.find("{*}creator"))
    try:
        result = mammoth.convert_to_html(text_only, style_map=_STYLES, convert_image=_PICTURES)
    except Exception as error:  # It checks nothing, so damage shows as any kind of error.
        raise TextError(f"{package.name} is damaged or no DOCX: {one_line(error)}.") from None
    if any("oMath" in each.message for each in result.messages):
        builder.warnings.append("Word's formulas are left out.")
    return html.read(result.value, builder)
