"""The files of a book in a folder, and what an earlier version of the book left beside them."""

import re
from collections.abc import Collection
from pathlib import Path

from tacotron_tf.audio.io.tags import read_tags
from tacotron_tf.errors import SettingsError

GENRE = "Audiobook"


def file_name(number: int, count: int, title: str, kind: str) -> str:
    """Without what Windows forbids in a name, and short enough in any script."""
    title = " ".join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", title).split())[:50].strip(" .")
    return f"{number:0{max(2, len(str(count)))}} {title}".strip() + f".{kind}"


def former_chapters(folder: Path, names: Collection[str], album: str, kind: str) -> list[Path]:
    """Files that are tagged as this book's chapters, but have none of its present `names`.

    A player would mix them in. Refuses any that may belong to another book.
    """
    former = []
    for path in sorted(folder.glob(f"[0-9][0-9]*.{kind}")):
        if path.name in names or not re.fullmatch(r"\d+(?: .*)?", path.stem):
            continue
        tags = read_tags(path)
        if tags == (GENRE, album):
            former.append(path)
        elif tags is None or tags[0] == GENRE:
            raise SettingsError(
                f"{folder} holds {path.name}, which is no chapter of this book. Move it, or give "
                "--output_dir another folder."
            )
    return former
