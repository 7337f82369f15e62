"""Packs CMU's cmudict.dict so that a word is found without unpacking the whole of it.

python scripts/pack_dictionary.py cmudict.dict

The result is an ordinary gzip file of the same content, with a named member for each section.
"""

import gzip
import sys
from itertools import groupby
from pathlib import Path

from tacotron_tf.text.g2p.english import dictionary

if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text("utf-8").splitlines(keepends=True)
    with dictionary.PACKED.open("wb") as packed:
        for name, section in groupby(
            sorted(lines, key=dictionary.section_of), dictionary.section_of
        ):
            with gzip.GzipFile(name, "wb", fileobj=packed, mtime=0) as member:
                member.write("".join(section).encode())
