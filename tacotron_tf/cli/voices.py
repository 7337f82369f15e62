"""List the ready voices, as JSON lines of name, language and speakers.

--voice, --vocoder, --init_from and Voice.load take these names. A path that exists wins.
"""

import json

from tacotron_tf.cli.flags import Flags, Values


def define(flags: Flags) -> None:
    """It has no flags."""


def run(values: Values) -> None:
    from tacotron_tf.formats.voice_folder import ready_voices

    for name, spec in ready_voices().items():
        speakers = [speaker.name for speaker in spec.speakers]
        line = {"name": name, "language": spec.text.language, "speakers": speakers}
        print(json.dumps(line, ensure_ascii=False))
