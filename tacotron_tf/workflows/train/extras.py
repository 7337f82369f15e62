"""The recordings that a run uses besides its corpus: noises, rooms and unpaired references."""

from pathlib import Path

from tacotron_tf.config import require
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.workflows.hparams import Hparams
from tacotron_tf.workflows.train.request import TrainRequest

_PURPOSES = {
    "noise": "training a speaker encoder. Leave it out.",
    "reverberation": "training a speaker encoder. Leave it out.",
    "unpaired": "the adversarial style recipe. Use --model tacotron_style_small.",
}


def check_extras(request: TrainRequest, hparams: Hparams) -> None:
    """Quick, so that a mistake is told before the corpus is prepared."""
    used = {name for stage in hparams.stages.values() for name in stage.task.extras}
    for name, purpose in _PURPOSES.items():
        require(name in used or not getattr(request, name), f"--{name} is for {purpose}")
    for path in filter(None, (request.noise, request.reverberation, request.unpaired)):
        require(path.exists(), f"{path} does not exist. Name a folder of recordings.")


def read_extras(request: TrainRequest, run: ActiveRun, hparams: Hparams) -> Extras:
    references = _prepared(request.unpaired, run, hparams) if request.unpaired else None
    return Extras(request.noise, request.reverberation, references)


def _prepared(path: Path, run: ActiveRun, hparams: Hparams) -> FeatureStore:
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
