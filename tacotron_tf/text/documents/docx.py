"""Reads Word's DOCX, which Mammoth turns into HTML."""

import contextlib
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
p[style-name='Title'] => p.title:fresh
p[style-name^='TOC'] => nav > p:fresh
p[style-name^='Contents'] => nav > p:fresh
"""
# Without this, Mammoth would unpack each picture.
_PICTURES = mammoth.images.img_element(lambda picture: {})


def read(source: Path | bytes, builder: Builder) -> Markup:
    """The source that spans point into is the document as HTML."""
    with open_package(source, "DOCX", builder) as package:
        parts = [file for path, file in package.files.items() if path.endswith((".xml", ".rels"))]
        if sum(file.file_size for file in parts) > MOST_BYTES:
            raise TextError(f"{package.name} has over {MOST_BYTES // 10**6} MB of XML. Split it.")
        for file in parts:  # Mammoth cannot be stopped, so its work is reported beforehand.
            content = read_member(package.archive, file)
            if b"<!ENTITY" in content:
                raise TextError(f"{package.name} declares entities, which are refused.")
            builder.report_progress(steps=content.count(b"<"))
        with contextlib.suppress(DamagedMember):
            properties = package.xml("docProps/core.xml")
            builder.title = words_in(properties.find("{*}title"))
            builder.author = words_in(properties.find("{*}creator"))
        try:
            result = mammoth.convert_to_html(
                package.archive.fp,
                style_map=_STYLES,
                include_embedded_style_map=False,
                convert_image=_PICTURES,
            )
        except Exception as error:  # It checks nothing, so damage shows as any kind of error.
            raise TextError(f"{package.name} is damaged or no DOCX: {one_line(error)}.") from None
    if any("oMath" in each.message for each in result.messages):
        builder.warnings.append("Word's formulas are left out.")
    return html.read(result.value, builder)
