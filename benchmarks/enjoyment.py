"""Scores speech as the manual's tables do: by word errors, Distill-MOS and enjoyment.

    pip install '.[whisper]' && pip install --no-deps distillmos xls-r-sqa audiobox-aesthetics
    python benchmarks/enjoyment.py sentences.txt [--voice bundled] [--speaker heart]
    python benchmarks/enjoyment.py sentences.txt --audio FOLDER [--language de]

With --audio, line N belongs to the folder's Nth .wav. Enjoyment is Audiobox Aesthetics' content
enjoyment, from 1 to 10. Longer clips score higher, so compare only on the same sentences.
--like adds the likeness to a folder of recordings, and needs resemblyzer and webrtcvad-wheels.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import soundfile
import torch
import transformers
from audiobox_aesthetics.model.aes import AesMultiOutput
from rapidfuzz.distance import Levenshtein
from voice_scores import distill_mos

from tacotron_tf import Voice
from tacotron_tf.evaluation.scoring import RATE, levelled

JOINED_SECONDS = 27


def enjoyment(clips: list[np.ndarray]) -> float:
    """Of each clip's first ten seconds."""
    model = AesMultiOutput.from_pretrained("facebook/audiobox-aesthetics").eval()
    scores = [float(model({"wav": torch.tensor(x[None, None, : 10 * RATE])})["CE"]) for x in clips]
    scale = model.target_transform["CE"]
    return float(scale["mean"] + scale["std"] * np.mean(scores))


def word_error_rate(texts: list[str], clips: list[np.ndarray], language: str) -> float:
    """By Whisper base for English, and otherwise by Whisper small."""
    name = f"openai/whisper-{'base' if language == 'en' else 'small'}"
    processor = transformers.WhisperProcessor.from_pretrained(name)
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(name)

    def words(text: str) -> list[str]:
        text = re.sub(r"[^\w']", " ", text.lower())
        return str(processor.tokenizer.normalize(text) if language == "en" else text).split()

    errors = 0
    for text, clip in zip(texts, clips, strict=True):
        padded = np.pad(clip, RATE // 4)  # Whisper loses a word that starts abruptly.
        features = processor(padded, sampling_rate=RATE, return_tensors="pt").input_features
        limit = min(len(text), 400)
        tokens = whisper.generate(features, language=language, max_new_tokens=limit)
        heard = processor.decode(tokens[0], skip_special_tokens=True)
        errors += Levenshtein.distance(words(text), words(heard))
    return errors / sum(len(words(text)) for text in texts)


def joined(texts: list[str], clips: list[np.ndarray]) -> tuple[list[str], list[np.ndarray]]:
    """Fills each of Whisper's windows with several clips, which is many times quicker."""
    groups: list[list[int]] = [[]]
    samples = 0
    for index, clip in enumerate(clips):
        samples += len(clip) + RATE // 2
        if groups[-1] and samples >= JOINED_SECONDS * RATE:
            groups.append([])
            samples = len(clip) + RATE // 2
        groups[-1].append(index)
    return (
        [" ".join(texts[index] for index in group) for group in groups],
        [np.concatenate([np.pad(clips[index], RATE // 4) for index in group]) for group in groups],
    )


def likeness(clips: list[np.ndarray], recordings: list[np.ndarray]) -> float:
    """Resemblyzer's mean cosine to the speaker of the recordings."""
    from resemblyzer import VoiceEncoder, preprocess_wav

    encoder = VoiceEncoder("cpu", verbose=False)
    speaker = encoder.embed_speaker([*map(preprocess_wav, recordings)])
    return float(np.mean([encoder.embed_utterance(preprocess_wav(x)) @ speaker for x in clips]))


def read_clips(folder: Path) -> list[np.ndarray]:
    paths = sorted(folder.glob("*.wav"))
    return [levelled(*soundfile.read(path, dtype="float32")) for path in paths]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--voice", default="bundled")
    parser.add_argument("--speaker")
    parser.add_argument("--audio", type=Path, help="a folder of mono speech, in place of a voice")
    parser.add_argument("--language", default="en")
    parser.add_argument("--like", type=Path, help="a folder of the speaker's recordings")
    parser.add_argument("--join", action="store_true", help="Whisper hears several clips at once")
    args = parser.parse_args()
    texts = [line for line in args.sentences.read_text("utf-8").splitlines() if line.strip()]
    if args.audio:
        clips = read_clips(args.audio)
    else:
        voice = Voice.load(args.voice)
        speeches = (voice.synthesize(text, speaker=args.speaker) for text in texts)
        clips = [levelled(speech.audio, speech.sample_rate) for speech in speeches]
    with torch.no_grad():
        said, heard = joined(texts, clips) if args.join else (texts, clips)
        print(f"WER {word_error_rate(said, heard, args.language):.1%}")
        print(f"Distill-MOS {np.mean(distill_mos()(texts, clips)):.2f}")
        print(f"Enjoyment {enjoyment(clips):.2f}")
        if args.like:
            print(f"Likeness {likeness(clips, read_clips(args.like)):.3f}")


if __name__ == "__main__":
    main()
