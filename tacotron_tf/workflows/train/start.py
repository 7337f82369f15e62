"""From recordings or prepared features to a run folder that speaks."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError, suggest
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import check_features
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.text.g2p.characters import warn_of_many_signs
from tacotron_tf.training.checkpointing.records import difference, read_records, saved_steps
from tacotron_tf.training.launch import Launch
from tacotron_tf.training.run import ActiveRun, open_run
from tacotron_tf.voice.assembly import read_encoder
from tacotron_tf.workflows.hparams import SETTINGS_FILE, Hparams, Inherited
from tacotron_tf.workflows.train import features, origin, settings
from tacotron_tf.workflows.train.export_best import AddGraphs, ExportBest, KeepBest
from tacotron_tf.workflows.train.origin import Sources
from tacotron_tf.workflows.train.settings import TrainRequest

logger = logging.getLogger(__name__)


class Ending(NamedTuple):
    step: int
    finished: bool  # The budget is spent.
    signal: int | None  # The one that stopped the run, if any did.


def train(request: TrainRequest, launch: Launch) -> Ending:
    """Starts or resumes the run."""
    require(
        not (request.init_from and launch.restore_path),
        "--init_from starts a new run and --restore_path continues an old one. Give only one.",
    )
    require(
        bool(request.init_from) or not (request.init_include or request.init_exclude),
        "--init_include and --init_exclude choose among the weights of --init_from. Give that too.",
    )
    request = settings.following_recipe(settings.following_model(request))
    with open_run(launch) as run:
        if run.is_chief:
            run.add(AddGraphs(run.folder))
            if request.export_best:
                run.add(ExportBest(run.folder, request.export_best))
        # The chief prepares before it joins the others, who then find everything in place.
        plan = _plan(request, run) if run.is_chief else None
        load_tensorflow()
        from tacotron_tf.training.distribute.cluster import Cluster
        from tacotron_tf.training.trainer import Trainer
        from tacotron_tf.workflows.train.recipe import VoiceRecipe

        batches = plan[0].batches if plan else []
        cluster = Cluster(launch.devices, launch.replicas, run.workers, batches)
        hparams, store, sources = plan or _plan(request, run)
        if hparams.encoder and run.is_chief:
            run.add(KeepBest(run.folder))
        recipe = VoiceRecipe(hparams, store, run.folder, sources)
        trainer = Trainer(run, recipe, cluster, request.callbacks, _optimizers(request, hparams))
        trainer.train()
    return Ending(trainer.state.step, trainer.finished, run.signal)


def _optimizers(request: TrainRequest, hparams: Hparams) -> dict[str, Any]:
    """The user's Keras optimisers, by stage."""
    import keras

    if (given := request.optimizer) is None:
        return {}
    by_stage = given if isinstance(given, Mapping) else dict.fromkeys(hparams.stages, given)
    for name in sorted(by_stage.keys() - hparams.stages.keys()):
        raise SettingsError(f"`optimizer` names no stage '{name}'. {suggest(name, hparams.stages)}")
    try:
        return {name: keras.optimizers.get(each) for name, each in by_stage.items()}
    except ValueError:
        raise SettingsError(f"`optimizer` is {given!r}. Give a Keras optimiser.") from None


def _plan(request: TrainRequest, run: ActiveRun) -> tuple[Hparams, FeatureStore, Sources]:
    store = features.opened(request.inputs[0], run) if len(request.inputs) == 1 else None
    if store and request.reading.speaker:
        raise SettingsError("Give --speaker to `prepare`, not with features.")
    hparams, sources = _settle(request, run, store)
    if store or not _has_arrays_alone(run.folder / "features"):
        # Refuses another model before the slow work. Loading the checkpoint checks again.
        for record in read_records(run.checkpoints)[-1:]:
            run.refuse(difference(record.fingerprint, settings.architecture(hparams)))
    features.check_extras(request, hparams)
    if store:
        store = features.as_the_run_knows_it(store, run)
        warn_of_many_signs(store.text, store.symbols.symbols)
    else:
        store = features.prepared(request, run, hparams)
        if "waveform" not in store.streams:  # Another program's arrays bring their own settings.
            hparams, sources = _settle(request, run, store)
    store.pin()
    hparams = origin.inheriting(hparams, store, sources, request.keep_speakers)
    return hparams, store, replace(sources, extras=features.read_extras(request, run, hparams))


def _settle(
    request: TrainRequest, run: ActiveRun, store: FeatureStore | None
) -> tuple[Hparams, Sources]:
    """The run's settings, and for a new run the voices that it takes weights from."""
    start = vocoder = None
    if own := _own_settings(run):
        hparams = settings.resumed_settings(request, own)
        if own.parent == run.folder and (request.model or request.init_from):
            logger.info("%s has begun already, so it goes on from its own checkpoints.", run.folder)
    else:
        start, hparams = origin.starting_point(request, store)
        if not run.launch.restore_path:  # A copy of another run's settings brings none of its past.
            hparams = replace(hparams, inherited=Inherited())
    if store:
        hparams = settings.with_features(hparams, store, request.overrides)
    if not own:
        hparams, vocoder = origin.choose_vocoder(request, hparams, start)
    if vocoder:
        check_features(hparams.mel, vocoder.spec.vocoder.mel)
    if store:
        hparams = settings.within_streams(hparams, store)
    if encoder := _encoder(request, run, hparams):
        hparams = origin.conditioned_on(hparams, encoder)
    return hparams, Sources(start, request.init_include, request.init_exclude, vocoder, encoder)


def _own_settings(run: ActiveRun) -> Path | None:
    """The file of the run that is resumed, or of the one that `--restore_path` lies in."""
    folders = [run.folder] if saved_steps(run.checkpoints) else []
    if run.launch.restore_path:  # At the deepest, it is RUN/checkpoints/kept/ckpt-N.
        restored = Path(run.launch.restore_path).expanduser()
        folders += [restored, *restored.parents[:3]]
    files = (each / SETTINGS_FILE for each in folders if saved_steps(each / "checkpoints"))
    return next(filter(Path.is_file, files), None)


def _has_arrays_alone(folder: Path) -> bool:
    """Another program's arrays bring their own settings, which only preparing them tells."""
    return FeatureStore.exists(folder) and "waveform" not in FeatureStore.open(folder).streams


def _encoder(request: TrainRequest, run: ActiveRun, hparams: Hparams) -> StoredVoice | None:
    if request.encoder:
        return read_encoder(request.encoder)
    if not (hparams.conditioning and hparams.conditioning.embedding):
        return None
    resuming = bool(saved_steps(run.checkpoints))
    require(resuming, "acoustic.identity.embedding needs a speaker encoder. Give it as --encoder.")
    return read_encoder(run.folder)
