"""What `extraction` does for recordings, for clips that come as arrays."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tacotron_tf.audio.mel import frame_energy
from tacotron_tf.corpus.arrays.conversion import convert
from tacotron_tf.corpus.clips import PendingClip, Sound
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.intonation import voiced_sums
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.streams import content_key, file_key
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import CorpusError

VERSION = 1  # Raise it when a result changes, so that stored features are converted again.


def store_arrays(
    clips: Sequence[PendingClip], recipe: FeatureSettings, space: Workspace, findings: Findings
) -> list[PendingClip]:
    """Returns the clips whose arrays can be used, with `sound` set and their streams stored."""
    kept = []
    results = space.in_threads(partial(_store, recipe, space), clips, "Converting arrays")
    for clip, fault in zip(clips, results, strict=True):
        if fault:
            findings.skip(clip.entry, "bad_array", fault)
            continue
        if "f0" in clip.keys:
            f0 = space.streams.read("f0", clip.keys["f0"])
            space.journal.put(clip.keys["f0"], voiced_sums(f0))
        kept.append(clip)
    return kept


def _store(recipe: FeatureSettings, space: Workspace, clip: PendingClip) -> str | None:
    """Gives what is wrong with the clip, if anything is."""
    mel, corpus, arrays = recipe.mel, recipe.corpus, clip.entry.arrays
    assert arrays
    try:
        streams = convert(arrays, mel, corpus)
    except CorpusError as error:
        return str(error)
    if "durations" in streams and len(streams["durations"]) != len(clip.symbols):
        return (
            f"There are {len(streams['durations'])} durations, and the text has "
            f"{len(clip.symbols)} symbols. Set text.cleaners as it was when they were extracted."
        )
    digest = content_key([file_key(Path(path)) for path in arrays.paths])
    key = content_key(VERSION, digest, mel, arrays.pitch, corpus.min_level_db, corpus.ref_level_db)
    for name, values in (streams | {"energy": frame_energy(streams["mel"])}).items():
        clip.keys[name] = key
        if not space.streams.holds(name, key):
            space.streams.write(name, key, values)
    samples = (len(streams["mel"]) - mel.frames(0)) * mel.hop_size
    clip.sound = Sound(mel.sample_rate, channels=1, digest=digest, samples=samples)
    return None
