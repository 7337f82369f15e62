"""Makes the aligner's prior from the speakers of en-fast, who read the recording prompts.

python scripts/train_alignment_prior.py
"""

import itertools
from collections.abc import Sequence

import numpy as np

from tacotron_tf import Speech, Voice
from tacotron_tf.corpus.alignment import aligner
from tacotron_tf.corpus.alignment.hmm import PRIOR_FILE, PRIOR_SILENCE, PRIOR_STATES, Inventory
from tacotron_tf.io.text import read_lines
from tacotron_tf.recording.prompts import ENGLISH_PROMPTS

SENTENCES_EACH = 12


def utterances_of(readings: Sequence[Speech], inventory: Inventory) -> list[aligner.Utterance]:
    """One speaker's, as `prepare` would give them to the aligner."""
    timbre = aligner.timbre(speech.mel for speech in readings)
    return [
        aligner.Utterance.of(
            speech.mel, timbre, inventory.chain([symbol for symbol, _ in speech.symbols])
        )
        for speech in readings
    ]


def main() -> None:
    voice, prompts = Voice.load("en-fast"), itertools.cycle(read_lines(ENGLISH_PROMPTS))
    by_speaker = [
        [voice.synthesize(next(prompts), speaker=name) for _ in range(SENTENCES_EACH)]
        for name in voice.speakers
    ]
    symbols = {symbol for own in by_speaker for speech in own for symbol, _ in speech.symbols}
    inventory = Inventory(symbols, PRIOR_STATES)
    utterances = [each for own in by_speaker for each in utterances_of(own, inventory)]

    model = aligner.train(utterances, inventory)
    frames = np.concatenate([each.frames for each in utterances])
    labels = np.concatenate([u.chain.classes[aligner.align(model, u).states] for u in utterances])
    means = np.stack([frames[labels == label].mean(axis=0) for label in range(inventory.size)])
    names = (PRIOR_SILENCE, *inventory.sounds)
    parts = np.split(means, range(1, inventory.size, PRIOR_STATES))
    np.savez_compressed(PRIOR_FILE, **dict(zip(names, parts, strict=True)))
    print(f"Wrote {len(inventory.sounds)} sounds from {len(frames)} frames to {PRIOR_FILE}.")


if __name__ == "__main__":
    main()
