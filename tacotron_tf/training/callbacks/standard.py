"""What the chief of every run tells: on the console, in TensorBoard and as samples."""

import logging
from collections.abc import Callable, Mapping

import tensorflow as tf

from tacotron_tf.training.callbacks.advice import Advice
from tacotron_tf.training.callbacks.console import Console, duration
from tacotron_tf.training.callbacks.profiler import Profiler
from tacotron_tf.training.callbacks.samples import Samples
from tacotron_tf.training.callbacks.tensorboard import TensorBoard
from tacotron_tf.training.recipe import Recipe, Stage
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.state import RunState
from tacotron_tf.training.step.ema import EMA

logger = logging.getLogger(__name__)


def add_standard_callbacks(
    run: ActiveRun,
    recipe: Recipe,
    stages: Mapping[str, Stage],
    emas: Mapping[str, EMA],
    graph: Callable[[], tf.Graph],
) -> None:
    tensorboard = TensorBoard(run.folder / "tensorboard", recipe, graph)
    tasks = {name: stage.task for name, stage in stages.items()}
    run.metrics.interval = recipe.settings.every("log")
    run.add(Console(run.metrics.interval))
    run.add(tensorboard)
    run.add(Advice(run, tasks))
    run.add(Samples(run.folder / "samples", recipe, tasks, emas, tensorboard))
    if run.launch.profile:
        run.add(Profiler(tensorboard.folder, *run.launch.profile))


def announce_end(
    run: ActiveRun, state: RunState, stages: Mapping[str, Stage], finished: bool
) -> None:
    if not finished:
        cause = "Interrupted" if run.signal else "A callback stopped training"
        if run.out_of_time:
            cause = "The job's time is nearly up"
        message = f"{cause}. Step {state.step} is saved, and the same command resumes from it."
        run.announce("stop", state.step, message)
        return
    for name, stage in state.stages.items():
        metric = stages[name].task.best_by
        best = f", best validation {metric} {stage.best_loss:.4g}" if stage.best_loss else ""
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
