"""What the distances of `evaluate` come to between two real recordings of one sentence.

    python benchmarks/distance_references.py FEATURES OTHER_FEATURES

The first store must have sentences that were recorded twice, and the second some of the same
sentences by another speaker.
"""

import argparse
from collections import defaultdict

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.evaluation.metrics import METRICS, describe, distances, summarise
from tacotron_tf.evaluation.prompts import recorded_prompt

PAIRS = 40


def by_words(store: FeatureStore) -> dict[str, list[Clip]]:
    clips = defaultdict(list)
    for clip in store.all_clips:
        clips["".join(filter(str.isalpha, clip.text.lower()))].append(clip)
    return clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=FeatureStore.open)
    parser.add_argument("other_features", type=FeatureStore.open)
    arguments = parser.parse_args()

    ours, theirs = by_words(arguments.features), by_words(arguments.other_features)
    retakes = [clips[:2] for clips in ours.values() if len(clips) > 1]
    shared = [[ours[words][0], theirs[words][0]] for words in ours if words in theirs]
    groups = {
        "One speaker": (arguments.features, retakes),
        "Two speakers": (arguments.other_features, shared),
    }
    for title, (second_store, pairs) in groups.items():
        scores = []
        for first, second in pairs[:PAIRS]:
            one = recorded_prompt(arguments.features, first).recording
            other = recorded_prompt(second_store, second).recording
            if one and other:
                scores.append(distances(other, one))
        for name, estimate in summarise(scores).items():
            value = describe(name, estimate)
            print(f"{title}, {METRICS[name].label}: {value} over {estimate.sentences} pairs")


if __name__ == "__main__":
    main()
