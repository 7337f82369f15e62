"""Write the speaker embeddings of recordings, or compare two recordings.

embed --input clips/ --output clips.npz
embed --input a.wav --compare b.wav      prints their cosine, from -1 to 1
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError


def define(flags: Flags) -> None:
    flags.text(
        "encoder", "A speaker encoder's run, or a voice that has one. If absent, the bundled one."
    )
    flags.paths("input", "A recording, or a folder of them. It may repeat.")
    flags.path("output", "The .npz file to write.")
    flags.path("compare", "A recording to compare with the one --input.")
    flags.switch("overwrite", "Replace a file that is already there.")


def run(values: Values) -> None:
    require(values.input, "Name the recordings with --input.")
    if bool(values.output) == bool(values.compare):
        raise SettingsError("Give either --output FILE.npz, or --compare with a second recording.")
    from tacotron_tf.workflows.data.embed import compare, write_embeddings

    if values.compare:
        require(len(values.input) == 1, "--compare takes one --input.")
        print(f"{compare(values.encoder, values.input[0], values.compare):.4f}")
    else:
        write_embeddings(values.encoder, values.input, values.output, values.overwrite)
        print(values.output)
