"""The features that a run trains on. Once it has begun, it goes on only with the same clips."""

import contextlib
import dataclasses
import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tacotron_tf import config
from tacotron_tf.config import require
from tacotron_tf.corpus.audit.report import PAGE, REPORT, rejected_ids
from tacotron_tf.corpus.settings import WAVEFORM_VERSION, FeatureSettings, ReadingOptions
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.errors import CorpusError
from tacotron_tf.io.atomic import PARTIAL_PREFIX, link_or_copy
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.training.checkpointing.records import read_records
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.workflows.hparams import Hparams
from tacotron_tf.workflows.train.settings import TrainRequest

logger = logging.getLogger(__name__)

_OTHER_SYMBOLS = "its transcripts are now read as other symbols"

# The recordings that a run may use besides its corpus.
_PURPOSES = {
    "noise": "training a speaker encoder. Leave it out.",
    "reverberation": "training a speaker encoder. Leave it out.",
    "unpaired": "the adversarial style recipe. Use --model tacotron_style_small.",
}


def opened(path: Path, run: ActiveRun) -> FeatureStore | None:
    """The store at `path`, if it is one: as it was when the run began, whatever came since."""
    if known := _with_the_runs_clips(FeatureStore.pinned(path), run):
        present = FeatureStore.open(path).fingerprint if FeatureStore.exists(path) else None
        if present != known.fingerprint:
            logger.warning(
                "%s was prepared again, and the run goes on with the clips that it began on. To "
                "train on the new ones, start another with --init_from %s.",
                *(path, run.folder),
            )
        return known
    if not FeatureStore.exists(path):
        return None
    (store := FeatureStore.open(path)).pin()
    if FeatureStore.open(path).fingerprint != store.fingerprint:  # `prepare` missed the pin.
        return opened(path, run)
    if store.waveform_version < WAVEFORM_VERSION and not read_records(run.checkpoints):
        logger.warning(
            "An earlier release prepared %s. Run `prepare` again for cleaner audio.", path
        )
    return store


def prepared(request: TrainRequest, run: ActiveRun, hparams: Hparams) -> FeatureStore:
    """Prepares the recordings into RUN/features, which a run that refuses them keeps as it was."""
    from tacotron_tf.workflows.data.prepare import prepare

    folder = run.folder / "features"
    if not run.is_chief:
        return FeatureStore.open(folder)
    if not read_records(run.checkpoints):
        return prepare(request.inputs, folder, hparams, request.reading)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=run.folder) as scratch:
        if folder.is_dir():  # So that only what changed is computed.
            shutil.copytree(folder, scratch, copy_function=_share, dirs_exist_ok=True)
        version = known.waveform_version if (known := _known(run)) else WAVEFORM_VERSION
        fresh = prepare(
            request.inputs, scratch, hparams, request.reading, quiet=True, waveform_version=version
        )
        store = as_the_run_knows_it(fresh, run, from_recordings=True)
        if store is not fresh:
            for name in (REPORT, PAGE):  # The run's own describe the clips that it keeps.
                Path(scratch, name).unlink()
        store.save()
        folder.mkdir(exist_ok=True)
        for path in sorted(Path(scratch).rglob("*")):
            target = folder / path.relative_to(scratch)
            if path.is_dir():
                target.mkdir(exist_ok=True)
            elif not (target.exists() and target.samefile(path)):
                shutil.move(path, target)
    return dataclasses.replace(store, path=folder)


def as_the_run_knows_it(
    store: FeatureStore, run: ActiveRun, from_recordings: bool = False
) -> FeatureStore:
    """Refuses other clips. The same ones stay as they were when the run began.

    The store's fingerprint also changes when a folder that names a speaker is renamed, and when a
    new release corrects how some text is read.
    """
    records = read_records(run.checkpoints)
    if not records or records[-1].fingerprint.get("corpus") == store.fingerprint:
        return store
    if (known := _known(run)) is None:
        run.refuse("another corpus")
        return store
    difference = _difference(known, store)
    if difference == _OTHER_SYMBOLS and from_recordings and known.path == run.folder / "features":
        logger.info("Some transcripts would now be read otherwise. The run keeps its reading.")
    elif difference:
        run.refuse(f"another corpus: {difference}")
    else:
        names = ", ".join(speaker.name for speaker in known.speakers[:5])
        logger.info("These are the run's clips under other names. It keeps its own: %s.", names)
    return dataclasses.replace(known, path=store.path)


def _known(run: ActiveRun) -> FeatureStore | None:
    """The clips that the run began on, from whichever of its manifests lists them."""
    own, stores = run.folder / "features", []
    for folder in (own, run.checkpoints):
        with contextlib.suppress(CorpusError):
            stores.append(FeatureStore.open(folder))
    return _with_the_runs_clips([*FeatureStore.pinned(own), *stores], run)


def _with_the_runs_clips(stores: Iterable[FeatureStore], run: ActiveRun) -> FeatureStore | None:
    begun = [record.fingerprint.get("corpus") for record in read_records(run.checkpoints)[-1:]]
    return next((store for store in stores if store.fingerprint in begun), None) if begun else None


def _difference(known: FeatureStore, given: FeatureStore) -> str | None:
    for name, (old, new) in config.changes(_settings(known), _settings(given)).items():
        return f"{name} was {old}, and is now {new}"
    before, after = (Counter(map(_content, each.all_clips)) for each in (known, given))
    lost = [clip for clip in known.all_clips if before[_content(clip)] > after[_content(clip)]]
    added = [clip for clip in given.all_clips if after[_content(clip)] > before[_content(clip)]]
    if lost or added:
        # Under another reading or release, the audit may reject other clips of the same corpus.
        rejected = rejected_ids(known.path) | rejected_ids(given.path)
        is_older = known.waveform_version < WAVEFORM_VERSION
        is_judged_otherwise = is_older or _is_read_otherwise(known, given)
        if {clip.id for clip in lost + added} <= rejected and is_judged_otherwise:
            return _OTHER_SYMBOLS
        return _describe(lost, added)
    old, new = (sorted(each.all_clips, key=_content) for each in (known, given))
    if known.symbols != given.symbols or [c.symbols for c in old] != [c.symbols for c in new]:
        return _OTHER_SYMBOLS
    pairs = {(first.speaker, second.speaker) for first, second in zip(old, new, strict=True)}
    if not len(pairs) == len(known.speakers) == len(given.speakers):
        return "its clips are now divided among the speakers in another way"
    for first, second in zip(old, new, strict=True):
        if first.split != second.split:
            return f"clip {first.id} has moved between training and validation"
        for stream in sorted(first.keys.keys() | second.keys.keys()):
            if first.keys.get(stream) != second.keys.get(stream):
                return f"the '{stream}' of clip {first.id} has changed"
    return None


def _is_read_otherwise(known: FeatureStore, given: FeatureStore) -> bool:
    old, new = (
        {clip.text: [each.symbols.symbols[i] for i in clip.symbols] for clip in each.all_clips}
        for each in (known, given)
    )
    return any(old[text] != new[text] for text in old.keys() & new.keys())


def _describe(lost: list[Clip], added: list[Clip]) -> str:
    by_id = {clip.id: clip for clip in added}
    if changed := [clip for clip in lost if clip.id in by_id]:
        old, new = changed[0], by_id[changed[0].id]
        part = "transcript" if old.text != new.text else "audio"
        part = "label" if old.label != new.label else part
        more = f", and so have {len(changed) - 1} more clips" if len(changed) > 1 else ""
        return f"the {part} of clip {old.id} has changed{more}"
    groups = {"gone": lost, "new": added}
    return "; ".join(
        f"clip {clips[0].id} is {word}"
        if len(clips) == 1
        else f"{len(clips)} clips are {word}, such as {clips[0].id}"
        for word, clips in groups.items()
        if clips
    )


def _settings(store: FeatureStore) -> dict[str, object]:
    recipe = {"mel": store.mel, "text": store.text, "streams": store.streams}
    return config.flatten(config.to_dict(recipe))


def _content(clip: Clip) -> tuple[str, str, str]:
    return clip.keys.get("waveform") or clip.keys["mel"], clip.text, clip.label


def _share(source: str, target: str) -> None:
    """Arrays and audio are only ever replaced whole. Other files may be changed in place."""
    copy = link_or_copy if source.endswith((".npy", ".wav", ".flac")) else shutil.copyfile
    copy(source, target)


def check_extras(request: TrainRequest, hparams: Hparams) -> None:
    """Refuses noises, rooms or references that cannot be used, before the corpus is prepared."""
    used = {name for stage in hparams.stages.values() for name in stage.task.extras}
    for name, purpose in _PURPOSES.items():
        require(name in used or not getattr(request, name), f"--{name} is for {purpose}")
    for path in filter(None, (request.noise, request.reverberation, request.unpaired)):
        require(path.exists(), f"{path} does not exist. Name a folder of recordings.")


def read_extras(request: TrainRequest, run: ActiveRun, hparams: Hparams) -> Extras:
    references = _unpaired(request.unpaired, run, hparams) if request.unpaired else None
    return Extras(request.noise, request.reverberation, references)


def _unpaired(path: Path, run: ActiveRun, hparams: Hparams) -> FeatureStore:
    from tacotron_tf.workflows.data.prepare import prepare_by_recipe

    if not FeatureStore.exists(path):
        recipe = FeatureSettings(hparams.mel, hparams.text, hparams.corpus, frozenset({"mel"}))
        folder = run.folder / "unpaired"
        if run.is_chief:
            prepare_by_recipe([path], folder, recipe, ReadingOptions(needs_text=False))
        return FeatureStore.open(folder)
    store = FeatureStore.open(path)
    require(
        store.mel == hparams.mel,
        f"{path} was prepared with other mel settings than the corpus. "
        "Give its recordings as --unpaired.",
    )
    store.pin()
    return store
