"""What sherpa-onnx and Piper need beside a model in order to read text."""

import json
import struct

from tacotron_tf.export.onnx.spelling import (
    Sounds,
    Spelling,
    code_points,
    halves,
    is_spelled,
    mark_ids,
)
from tacotron_tf.export.words import word_sounds
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.g2p.espeak import espeak_name
from tacotron_tf.text.symbols import GAP, PAD, START

_NUMBERS = range(2101)  # sherpa-onnx reads no digits, so these are listed as words.
_SIGNS = "%&+=@°"  # These are read where they stand, unlike "$".
_PAUSES = "()—–…"  # sherpa-onnx takes these for words.


def sherpa_metadata(spec: VoiceSpec) -> dict[str, str]:
    marks = mark_ids(spec.symbols).keys() - {START, GAP}
    return {
        "model_type": "vits",
        "comment": "piper",  # It chooses the model's inputs.
        "language": "English" if spec.text.base_language == "en" else spec.text.language,
        "voice": espeak_name(spec.text.language),
        "sample_rate": str(spec.mel.sample_rate),
        "n_speakers": str(len(spec.speakers)),
        "punctuation": " ".join(sorted(marks)),
        "credit": spec.credit,
    }


def tokens_text(spec: VoiceSpec) -> str:
    return "".join(f"{token} {index}\n" for token, index in _tokens(spec).items())


def lexicon_sounds(spec: VoiceSpec) -> Sounds:
    """Each word and sign of the lexicon. An entry there cannot hold a space."""
    known = word_sounds(spec, (*map(str, _NUMBERS), *_SIGNS))
    known = {word: [each for each in symbols if each != GAP] for word, symbols in known.items()}
    return {**halves(known), **known} if spec.text.base_language == "en" else known


def lexicon_text(spec: VoiceSpec, sounds: Sounds) -> str:
    """A line for each word and sign, in the tokens of `tokens_text`."""
    spell = (lambda symbols: code_points("".join(symbols))) if is_spelled(spec) else list
    tokens = {word: spell(symbols) for word, symbols in sounds.items()}
    tokens |= {"’": [PAD]} | {mark: [mark] for mark in _PAUSES if mark in mark_ids(spec.symbols)}
    return "".join(sorted(f"{word} {' '.join(each)}\n" for word, each in tokens.items()))


def hyphen_rules() -> bytes:
    """sherpa-onnx cuts a text at each hyphen, unless these rules have made that a space first.

    They are a transducer of bytes, in OpenFst's vector format. Its second state follows a space,
    where a hyphen is a dash, and becomes a comma.
    """
    header = struct.pack(
        "<ii6si8siiQqqq", 2125659606, 6, b"vector", 8, b"standard", 2, 0, 3, 0, 2, 0
    )
    states = (
        struct.pack("<fq", 0, 255)  # Its final weight, and its count of arcs.
        + b"".join(
            struct.pack("<iifi", byte, hyphen if byte == ord("-") else byte, 0, byte == ord(" "))
            for byte in range(1, 256)
        )
        for hyphen in b" ,"
    )
    return header + b"".join(states)


def piper_config(spec: VoiceSpec) -> str | None:
    """None if Piper cannot send this voice's symbols."""
    if not is_spelled(spec):
        return None
    spelling, by_letters = Spelling(spec.symbols), spec.text.resolved_mode == "characters"
    ids = spelling.code_points
    if by_letters:  # Piper sends them as they are written.
        capitals = {name.upper(): ids[name] for name in ids if len(name.upper()) == 1}
        apostrophe = {"’": ids["'"]} if "'" in ids else {}
        ids = capitals | apostrophe | dict.fromkeys("\t\n", ids[GAP]) | ids
    config = {
        "audio": {"sample_rate": spec.mel.sample_rate},
        "espeak": {"voice": espeak_name(spec.text.language)},
        "language": {"code": spec.text.language},
        "inference": {"noise_scale": 0.0, "length_scale": 1.0, "noise_w": 0.0},
        "hop_length": spec.mel.hop_size,
        "phoneme_type": "text" if by_letters else "espeak",
        "phoneme_id_map": {name: [index] for name, index in ids.items()},
        "num_symbols": len(spelling.symbols),
        "num_speakers": len(spec.speakers),
        "speaker_id_map": {speaker.name: index for index, speaker in enumerate(spec.speakers)},
    }
    return json.dumps(config, indent=2, ensure_ascii=False) + "\n"


def _tokens(spec: VoiceSpec) -> dict[str, int]:
    if is_spelled(spec):
        return Spelling(spec.symbols).code_points
    own = {name: index for index, name in enumerate(spec.symbols.symbols)}
    return own | spec.symbols.index | mark_ids(spec.symbols)
