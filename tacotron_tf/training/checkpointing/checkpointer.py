"""Moves a run between memory and its folder: starts, saves, resumes and restores it."""

import logging
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.training.checkpointing.checkpoints import Checkpoints
from tacotron_tf.training.checkpointing.records import DamagedCheckpointError, Record, difference
from tacotron_tf.training.checkpointing.remote import fetch_checkpoint
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.ema import EMA, averaged
from tacotron_tf.training.recipe import Recipe
from tacotron_tf.training.run import Run
from tacotron_tf.training.state import Rollbacks, RunState, StageState

logger = logging.getLogger(__name__)

_AVERAGES = "average/"


class Checkpointer:
    """The chief alone writes. The other workers then load what it chose, from the shared folder."""

    def __init__(
        self,
        run: Run,
        recipe: Recipe,
        cluster: Cluster,
        variables: Mapping[str, tf.Variable],
        averages: Mapping[str, EMA],
    ) -> None:
        self._run, self._recipe, self._cluster = run, recipe, cluster
        self._averages = averages
        self._variables = dict(variables) | {
            f"{_AVERAGES}{role}/{name}": variable
            for role, average in averages.items()
            for name, variable in average.state.items()
        }
        self.checkpoints = Checkpoints(run.checkpoints)
        self._run_id = uuid.uuid4().hex
        self._saved_step: int | None = None  # The checkpoint whose tensors are those in memory.

    def begin(self, stages: Sequence[str]) -> RunState:
        """Loads the checkpoint to go on from. A new run first makes one."""
        state = None
        if self._cluster.is_chief:
            state = self._resume() if self.checkpoints.steps() else self._create(stages)
            state.restored_step = self._run.launch.restore_step
            self._recipe.accept()
            self.save(state)
        return self._share(state)

    def save(self, state: RunState) -> None:
        """Also publishes the voice, unless the latest steps cast doubt on the weights."""
        if not self._cluster.is_chief:
            return
        record = Record(self._run_id, self._recipe.identity, state)
        if state.step == self._saved_step:
            record.write(self.checkpoints.folder)
        else:
            step = tf.Variable(state.step, dtype=tf.int64)
            self.checkpoints.write(record, self._variables | {"step": step})
            self._saved_step = state.step
            self.checkpoints.rotate(self._recipe.settings)
        if not any(stage.suspects for stage in state.stages.values()):
            with averaged(self._averages):
                self._recipe.publish(state.trained)

    def roll_back(self, steps: Sequence[int], rollbacks: Rollbacks, keep_later: bool) -> RunState:
        """Makes the last readable of these checkpoints the run's newest."""
        state = None
        if self._cluster.is_chief:
            state = self._load_last_good(steps)
            state.rollbacks, state.restored_step = rollbacks, self._run.launch.restore_step
            for stage in state.stages.values():
                stage.suspects = ()
            self.save(state)
            remove = self.checkpoints.set_aside if keep_later else self.checkpoints.delete
            remove(self._later_than(state.step))
        return self._share(state)

    def all_finite(self) -> bool:
        return all(np.isfinite(variable.numpy()).all() for variable in self._variables.values())

    def _create(self, stages: Sequence[str]) -> RunState:
        launch = self._run.launch
        if any(self.checkpoints.folder.glob("ckpt-[1-9]*")):
            raise TrainingError(
                f"The checkpoints in {self.checkpoints.folder} lack their .json records. "
                "Put those back, or use another --run_dir."
            )
        if (launch.run_dir / "voice").exists():
            raise TrainingError(
                f"{launch.run_dir} holds a voice, but no checkpoint.\n{self._run.carry_on}"
            )
        if launch.restore_path is None:
            if launch.restore_step is not None:
                raise TrainingError(f"{launch.run_dir} has no checkpoint for --restore_step.")
            return RunState(
                {name: StageState() for name in stages}, tuple(self._recipe.initialize())
            )
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=launch.run_dir) as folder:
            step = fetch_checkpoint(launch.restore_path, launch.restore_step, Path(folder))
            try:
                state = self._load(Checkpoints(Path(folder)), step).state
            except DamagedCheckpointError:
                raise TrainingError(
                    f"Checkpoint {step} at --restore_path is damaged. Pick another."
                ) from None
        for stage in state.stages.values():
            stage.best_loss = stage.best_step = None  # That checkpoint stays with the other run.
        self._run.announce("restore", state.step, f"Going on from step {step} of --restore_path.")
        return state

    def _resume(self) -> RunState:
        steps, wanted = self.checkpoints.steps(), self._run.launch.restore_step
        state = self._load_last_good(steps)
        if wanted is not None and wanted == state.restored_step:
            logger.info(
                "--restore_step %d has already acted. Run once without it to reuse it.", wanted
            )
        elif wanted is not None:
            if wanted not in steps:
                raise TrainingError(
                    f"{self._run.folder} has no checkpoint at step {wanted}. "
                    f"Choose from: {', '.join(map(str, steps))}."
                )
            state = self._load_last_good([wanted])
        if later := self._later_than(state.step):
            logger.info("Later checkpoints were moved to %s.", self.checkpoints.set_aside(later))
        self._run.announce("resume", state.step, f"Resuming from step {state.step}.")
        return state

    def _load_last_good(self, steps: Sequence[int]) -> RunState:
        for step in reversed(steps):
            try:
                record = self._load(self.checkpoints, step)
            except DamagedCheckpointError as error:
                logger.warning("Passing over the damaged checkpoint %d: %s.", step, error)
                continue
            self._run_id, self._saved_step = record.run_id, step
            return record.state
        raise TrainingError(
            f"No checkpoint that could serve is readable in {self.checkpoints.folder}. "
            f"{self._run.carry_on}"
        )

    def _load(self, checkpoints: Checkpoints, step: int) -> Record:
        record, tensors = checkpoints.read(step)
        # Averaging may be switched on later: an average that was not saved starts anew.
        for name, variable in self._variables.items():
            if name.startswith(_AVERAGES):
                tensors.setdefault(name, np.zeros(variable.shape, variable.dtype.as_numpy_dtype))
        saved = {name: tensor.shape for name, tensor in tensors.items()}
        shapes = {name: tuple(variable.shape) for name, variable in self._variables.items()}
        self._run.refuse(
            difference(record.identity, self._recipe.identity)
            or next((f"no {name}" for name in shapes if name not in saved), None)
            or difference(saved, shapes)
        )
        for name, variable in self._variables.items():
            variable.assign(tensors[name])
        return record

    def _share(self, state: RunState | None) -> RunState:
        step = int(self._cluster.from_chief(state.step if state else 0))
        return state or self._load(self.checkpoints, step).state

    def _later_than(self, step: int) -> list[int]:
        return [saved for saved in self.checkpoints.steps() if saved > step]
