"""Write the speaker embeddings of recordings, or compare two recordings.

embed --encoder RUN --input clips/ --output clips.npz
embed --encoder RUN --input a.wav --compare b.wav      prints their cosine, from -1 to 1
"""

from pathlib import Path

from absl import flags

from tacotron_tf.config import require


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "encoder", None, "A speaker encoder's run, or a voice that carries one.", flag_values=values
    )
    flags.DEFINE_multi_string(
        "input", [], "A recording, or a folder of them. It may repeat.", flag_values=values
    )
    flags.DEFINE_string("output", None, "The .npz file to write.", flag_values=values)
    flags.DEFINE_string(
        "compare", None, "A recording to compare with the one --input.", flag_values=values
    )
    flags.DEFINE_bool("overwrite", False, "Replace a file that is already there.", values)


def run(values: flags.FlagValues) -> None:
    require(bool(values.encoder), "Name a trained speaker encoder with --encoder RUN.")
    require(bool(values.input), "Name the recordings with --input.")
    require(
        bool(values.output) != bool(values.compare),
        "Give either --output FILE.npz, or --compare with a second recording.",
    )
    from tacotron_tf.workflows.embed import compare, write_embeddings

    inputs = [Path(name).expanduser() for name in values.input]
    if values.compare:
        require(len(inputs) == 1, "--compare takes one --input.")
        print(f"{compare(values.encoder, inputs[0], Path(values.compare).expanduser()):.4f}")
    else:
        output = Path(values.output).expanduser()
        write_embeddings(values.encoder, inputs, output, values.overwrite)
        print(output)
