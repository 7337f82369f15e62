"""The recordings that a run hears besides its corpus: noises, rooms and unpaired references."""

from pathlib import Path

from tacotron_tf.config import require
from tacotron_tf.corpus.layouts.options import ReadingOptions
from tacotron_tf.corpus.settings import Recipe
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.tasks.speakers.settings import Extras, StyleTaskSettings
from tacotron_tf.training.run import Run
from tacotron_tf.workflows.hparams import Hparams


def check_extras(
    hparams: Hparams, noise: str | None, rooms: str | None, unpaired: str | None
) -> None:
    """Quick, so that a mistake is told before the corpus is prepared."""
    require(
        bool(hparams.encoder) or not (noise or rooms),
        "--noise and --reverberation are for training a speaker encoder. Leave them out.",
    )
    tasks = [stage.task for stage in hparams.stages.values()]
    require(
        not unpaired or any(isinstance(task, StyleTaskSettings) for task in tasks),
        "--unpaired is for the adversarial style recipe. Use --model tacotron_style_small.",
    )
    for path in filter(None, map(_path, (noise, rooms, unpaired))):
        require(path.exists(), f"{path} does not exist. Name a folder of recordings.")


def read_extras(
    run: Run, hparams: Hparams, noise: str | None, rooms: str | None, unpaired: str | None
) -> Extras:
    references = _prepared(path, run, hparams) if (path := _path(unpaired)) else None
    return Extras(_path(noise), _path(rooms), references)


def _path(name: str | None) -> Path | None:
    return Path(name).expanduser() if name else None


def _prepared(path: Path, run: Run, hparams: Hparams) -> FeatureStore:
    from tacotron_tf.workflows.prepare import prepare_by_recipe

    if not FeatureStore.exists(path):
        recipe = Recipe(hparams.mel, hparams.text, hparams.corpus, frozenset({"mel"}))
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
    return store
