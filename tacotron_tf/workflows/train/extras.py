"""The recordings that a run hears besides its corpus: noises, rooms and unpaired references."""

from pathlib import Path

from tacotron_tf.config import require
from tacotron_tf.corpus.layouts.options import ReadingOptions
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.tasks.speakers.settings import Extras, StyleTaskSettings
from tacotron_tf.training.run import Run
from tacotron_tf.workflows.hparams import Hparams
from tacotron_tf.workflows.train.request import TrainRequest


def check_extras(request: TrainRequest, hparams: Hparams) -> None:
    """Quick, so that a mistake is told before the corpus is prepared."""
    require(
        bool(hparams.encoder) or not (request.noise or request.reverberation),
        "--noise and --reverberation are for training a speaker encoder. Leave them out.",
    )
    tasks = [stage.task for stage in hparams.stages.values()]
    require(
        not request.unpaired or any(isinstance(task, StyleTaskSettings) for task in tasks),
        "--unpaired is for the adversarial style recipe. Use --model tacotron_style_small.",
    )
    for path in filter(None, (request.noise, request.reverberation, request.unpaired)):
        require(path.exists(), f"{path} does not exist. Name a folder of recordings.")


def read_extras(request: TrainRequest, run: Run, hparams: Hparams) -> Extras:
    references = _prepared(request.unpaired, run, hparams) if request.unpaired else None
    return Extras(request.noise, request.reverberation, references)


def _prepared(path: Path, run: Run, hparams: Hparams) -> FeatureStore:
    from tacotron_tf.workflows.prepare import prepare_by_recipe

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
    return store
