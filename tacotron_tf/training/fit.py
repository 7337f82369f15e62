"""Assembles the engine round a recipe, and runs it."""

import logging
from collections.abc import Mapping

import keras
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.training.callbacks.advice import Advice
from tacotron_tf.training.callbacks.console import Console, duration
from tacotron_tf.training.callbacks.profiler import Profiler
from tacotron_tf.training.callbacks.samples import Samples
from tacotron_tf.training.callbacks.tensorboard import TensorBoard
from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.distribute.stopping import Stopper
from tacotron_tf.training.ema import EMA
from tacotron_tf.training.interval import Interval
from tacotron_tf.training.recipe import Recipe
from tacotron_tf.training.run import Run
from tacotron_tf.training.stage_runner import StageRunner
from tacotron_tf.training.trainer import Trainer

logger = logging.getLogger(__name__)


def join_cluster(run: Run) -> Cluster:
    """Waits for the other workers, if any. What the chief did before this, all can rely on."""
    cluster = Cluster(run.launch.devices, run.launch.replicas, run.workers)
    cluster.total(0)
    return cluster


def fit(run: Run, recipe: Recipe, cluster: Cluster) -> None:
    """Trains until the budget is spent or a stop is asked for. `run.signal` tells of a signal."""
    stopper = Stopper(run.seconds_left())
    with stopper.catching_signals(), cluster.reporting_lost_workers():
        trainer = _assemble(run, recipe, cluster)
        if trainer.finished:
            logger.info(
                "This run is finished: it has spent its %s. A larger budget continues it.",
                trainer.budget,
            )
            return
        message = f"Training {run.folder} on {cluster} for {trainer.budget}."
        run.announce("start", trainer.state.step, message, devices=str(cluster), **run.provenance)
        trainer.train(stopper)
    _conclude(run, trainer, stopper)


def _assemble(run: Run, recipe: Recipe, cluster: Cluster) -> Trainer:
    settings = recipe.settings
    keras.utils.set_random_seed(settings.seed)
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(settings.precision)  # A layer keeps the policy it was made under.
    try:
        with cluster.strategy.scope():
            stages = recipe.build()
            averages = {
                role: EMA(network, settings.ema_decay)
                for role, network in recipe.networks.items()
                if settings.ema_decay and network.trainable_weights
            }
            runners = [StageRunner(stage, settings, averages, cluster) for stage in stages]
    finally:
        keras.config.set_dtype_policy(policy)

    networks = dict(recipe.networks)
    for stage in stages:
        own = stage.task.networks.keys() - recipe.networks.keys()
        networks |= {f"{stage.name}/{role}": stage.task.networks[role] for role in sorted(own)}
    counts = (
        f"{role} {network.count_params():,}"
        for role, network in networks.items()
        if network.weights
    )
    logger.info("Weights: %s.", ", ".join(counts))
    variables = _variables_of(networks)
    for runner in runners:
        variables |= runner.variables
    checkpointer = Checkpointer(run, recipe, cluster, variables, averages)
    trainer = Trainer(run, settings, runners, checkpointer, averages, cluster)

    if cluster.is_chief:
        tensorboard = TensorBoard(run.folder / "tensorboard", settings, runners[0].validation.graph)
        tasks = {stage.name: stage.task for stage in stages}
        run.metrics.interval = Interval.parse(settings.log_interval)
        run.add(Console(run.metrics.interval))
        run.add(tensorboard)
        run.add(Advice(run, tasks))
        run.add(Samples(run.folder / "samples", recipe, tasks, averages, tensorboard))
        if run.launch.profile:
            run.add(Profiler(run.folder / "tensorboard", *run.launch.profile))
    return trainer


def _variables_of(networks: Mapping[str, keras.Layer]) -> dict[str, tf.Variable]:
    weights = named_weights(networks)
    named = set(map(id, weights.values()))
    for network in networks.values():
        for weight in network.weights:
            if id(weight) not in named:
                raise TrainingError(
                    f"The weight {weight.path} has no stable name, so it would be neither trained "
                    "nor saved. Hold it in a public attribute, or in a list of layers."
                )
    return {name: weight.value for name, weight in weights.items()}


def _conclude(run: Run, trainer: Trainer, stopper: Stopper) -> None:
    state = trainer.state
    if not trainer.finished:
        run.signal, run.out_of_time = stopper.signal, stopper.signal is None
        cause = "The job's time is nearly up" if run.out_of_time else "Interrupted"
        message = f"{cause}. Step {state.step} is saved, and the same command resumes from it."
        run.announce("stop", state.step, message)
        return
    for name, stage in state.stages.items():
        figure = trainer.runners[name].stage.task.best_by
        best = f", best validation {figure} {stage.best_loss:.4g}" if stage.best_loss else ""
        logger.info(
            "Stage %s: %d steps, %.1f epochs, %s%s.",
            *(name, stage.spent.steps, stage.spent.epochs, duration(stage.spent.minutes), best),
        )
    run.announce(
        "end",
        state.step,
        f"Finished: {state.step} steps in {duration(state.spent.minutes)} of training, "
        f"with {state.rollbacks.total} rollbacks. The voice is in {run.folder / 'voice'}.",
    )
