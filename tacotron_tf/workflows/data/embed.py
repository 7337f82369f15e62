"""Speaker embeddings of recordings. An `encoder` of None is the bundled one."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tacotron_tf.config import require
from tacotron_tf.corpus.readers.source import recordings
from tacotron_tf.errors import AudioError
from tacotron_tf.evaluation.similarity import embedder
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.io.outputs import PathLike, check_outputs
from tacotron_tf.voice.assembly import fingerprint, read_encoder
from tacotron_tf.voice.reference import read_reference

logger = logging.getLogger(__name__)

FORMAT = "tacotron_tf embeddings"
VERSION = 1


def compare(encoder: PathLike | None, first: Path, second: Path) -> float:
    """The cosine of two recordings' embeddings: 1 if they are the same."""
    stored = read_encoder(encoder)
    mels = [read_reference(path, stored.spec.mel) for path in (first, second)]
    one, other = map(embedder(stored), mels)
    return float(one @ other)


def write_embeddings(
    encoder: PathLike | None, inputs: Sequence[Path], output: Path, overwrite: bool = False
) -> None:
    """Of these files, and of those in these folders. A faulty one within a folder is skipped."""
    require(output.suffix == ".npz", f"--output must name an .npz file, not {output}.")
    check_outputs({"--output": output}, inputs)
    require(overwrite or not output.exists(), f"{output} exists. Add --overwrite to replace it.")
    for path in inputs:
        require(path.exists(), f"{path} does not exist. Name a recording, or a folder of them.")
    files = [file for path in inputs for file in recordings(path)]
    require(files, f"There are no recordings in {', '.join(map(str, inputs))}.")

    stored = read_encoder(encoder)
    embed, rows = embedder(stored), {}
    for file in files:
        try:
            rows[str(file)] = embed(read_reference(file, stored.spec.mel))
        except AudioError as error:
            if file in inputs:
                raise
            logger.warning("Skipped: %s", error)
    if not rows:
        raise AudioError(f"None of the {len(files)} recordings is usable, so nothing was written.")
    with atomic_file(output) as temporary:
        np.savez(
            temporary,
            format=FORMAT,
            version=VERSION,
            encoder=fingerprint(stored),
            paths=list(rows),
            embeddings=np.array(list(rows.values())),
        )
    logger.info("Embedded %d of %d recordings.", len(rows), len(set(files)))
