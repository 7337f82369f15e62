"""List the ready voices and their speakers, best first, or hear each speaker.

A terminal gets a table, and a pipe a line of JSON for each voice. --voice, --vocoder, --init_from
and Voice.load take the voices' names, though a path that exists wins. --speaker takes the
speakers' names, and blends of them such as heart+kathleen.
"""

import json
import sys
import textwrap

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import require
from tacotron_tf.formats.voice_folder import ready_voices
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.workflows.speak.reading import audition

_LEGEND = """\
Choose with --voice and --speaker, and listen with --audition DIR. Each voice's first speaker is
its default. Distill-MOS is a model's rating, from 1 to 5."""


def define(flags: Flags) -> None:
    flags.text("voice", "Only this ready voice, run or exported voice.")
    flags.path("audition", "A folder in which each speaker says a sentence, as VOICE-SPEAKER.wav.")
    flags.text("text", "The sentence of the audition.")


def run(values: Values) -> None:
    require(values.text is None or values.audition, "--text needs --audition.")
    specs = {values.voice: read_spec(values.voice)} if values.voice else ready_voices()
    if values.audition:
        for name in specs:
            audition(name, values.audition, values.text)
    if sys.stdout.isatty():
        print(*(_table(*each) for each in specs.items()), _LEGEND, sep="\n\n")
    else:
        print(*(_json_line(*each) for each in specs.items()), sep="\n")


def _json_line(name: str, spec: VoiceSpec) -> str:
    details = {speaker: each._asdict() for speaker, each in spec.speaker_details.items()}
    line: dict = {"name": name, "language": spec.text.language, "speakers": spec.speaker_names}
    line |= {"speaker_details": details, "credit": spec.credit}
    return json.dumps(line, ensure_ascii=False)


def _table(name: str, spec: VoiceSpec) -> str:
    rows = [("speaker", "sex", "pitch", "Distill-MOS", "")]
    for speaker, (sex, pitch, synthetic, mos) in spec.speaker_details.items():
        score, kind = f"{mos:.2f}" if mos else "-", "synthetic" if synthetic else ""
        rows.append((speaker, sex or "-", f"{pitch} Hz", score, kind))
    width = max(len(row[0]) for row in rows)
    lines = ("  {:{}}  {:6}  {:>6}  {:11}  {}".format(row[0], width, *row[1:]) for row in rows)
    credit = textwrap.wrap(spec.credit, 100, initial_indent="  ", subsequent_indent="  ")
    return "\n".join([f"{name} ({spec.text.language})", *map(str.rstrip, lines), *credit])
