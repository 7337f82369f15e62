"""A first transcript by Whisper, for a person to correct. It needs the `whisper` extra."""

import logging
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from tacotron_tf.audio.conditioning import SILENT_DB, loud_level, step_levels
from tacotron_tf.corpus.readers.source import recordings as audio_files
from tacotron_tf.corpus.segmentation.analysis import Analysis, analyse_recording, to_frames
from tacotron_tf.errors import AudioError, CorpusError, needs_extra
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.progress import progress
from tacotron_tf.text.language import table

log = logging.getLogger(__name__)

_RATE = 16000
# Whisper's code, where it is not the usual one.
_WHISPER_CODES = table("""
    nb no, nob no, nno nn, jv jw, fil tl, iw he, in id, ji yi, mo ro, arb ar, pes fa, prs fa,
    swh sw, zsm ms, ekk et, lvs lv, npi ne, khk mn, uzn uz, azj az""")
_LONGEST = to_frames(25)  # Whisper hears 30 s at once.

Recogniser = Callable[[np.ndarray], str]


def write_draft(recordings: Path, draft: Path, load: Callable[[], Recogniser]) -> None:
    """For one recording, writes its text. For a folder of clips, writes `path|text` rows."""
    if draft.exists():
        raise CorpusError(f"{draft} exists, and may hold corrections. Give --draft a new file.")
    if not recordings.exists():
        raise CorpusError(f"'{recordings}' does not exist. Name a recording, or a folder of clips.")
    files = audio_files(recordings) if recordings.is_dir() else []
    if recordings.is_dir() and not files:
        raise CorpusError(f"{recordings} holds no audio files. Name a folder of recordings.")
    with atomic_file(draft) as temporary, temporary.open("w", encoding="utf-8") as output:
        recognise = load()
        if recordings.is_file():
            output.writelines(f"{line}\n" for line in _lines(recordings, recognise, "Drafting"))
        for file in progress(files, len(files), "Drafting"):
            try:
                text = " ".join(_lines(file, recognise)).replace("|", " ")
            except AudioError as error:
                log.warning("%s", error)
                continue
            path, base = file.resolve(), draft.resolve().parent
            name = path.relative_to(base) if path.is_relative_to(base) else path
            output.write(f"{name.as_posix()}|{text}\n")


def load_whisper(model: str, language: str) -> Recogniser:
    """`model` is a name on the Hugging Face hub, or a folder."""
    try:
        import torch
        import transformers
    except ImportError:
        raise CorpusError(needs_extra("--draft", "whisper")) from None
    transformers.logging.set_verbosity_error()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        processor = transformers.WhisperProcessor.from_pretrained(model)
        network = transformers.WhisperForConditionalGeneration.from_pretrained(model)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        message = f"Cannot load '{model}'; choose another with --whisper.\n{cause}"
        raise CorpusError(message) from error
    network = network.float().to(device)
    multilingual = getattr(network.generation_config, "is_multilingual", False)
    languages = network.generation_config.lang_to_id if multilingual else ["<|en|>"]
    code = _WHISPER_CODES.get(language, language)
    if f"<|{code}|>" not in languages:
        raise CorpusError(f"'{model}' does not know '{language}'. Change --language or --whisper.")
    options = {"language": code, "task": "transcribe"} if multilingual else {}

    def recognise(audio: np.ndarray) -> str:
        inputs = processor(audio, sampling_rate=_RATE, return_tensors="pt").input_features
        tokens = network.generate(inputs.to(device), **options)
        return processor.batch_decode(tokens, skip_special_tokens=True)[0]

    return recognise


def _lines(path: Path, recognise: Recogniser, label: str = "") -> Iterator[str]:
    analysis = analyse_recording(path)
    spans = list(pairwise(_bounds(analysis)))
    for audio in progress(analysis.excerpts(spans, _RATE), len(spans), label):
        levels = step_levels(audio, _RATE)
        if len(levels) and loud_level(levels) > SILENT_DB:  # Whisper makes words of silence.
            yield " ".join(recognise(audio / np.abs(audio).max()).split())


def _bounds(analysis: Analysis) -> list[int]:
    """Frames at which to cut: each in the longest pause of its stretch's second half."""
    pauses = analysis.pauses(shortest=1)
    middles, lengths = pauses.sum(axis=1) // 2, pauses[:, 1] - pauses[:, 0]
    bounds = [0]
    while (limit := bounds[-1] + _LONGEST) < len(analysis.is_speech):
        within = (middles > limit - _LONGEST // 2) & (middles <= limit)
        bounds.append(int(middles[np.argmax(lengths * within)]) if within.any() else limit)
    return [*bounds, len(analysis.is_speech)]
