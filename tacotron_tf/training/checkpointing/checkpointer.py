"""Moves a run between memory and its folder: starts, saves, resumes and restores it."""

import logging
import posixpath
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.io.atomic import PARTIAL_PREFIX
from tacotron_tf.io.remote import Remote
from tacotron_tf.training.checkpointing import records
from tacotron_tf.training.checkpointing.checkpoints import Checkpoints, MismatchError, prefixed
from tacotron_tf.training.checkpointing.records import DamagedCheckpointError, Record
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.state import Rollbacks, RunState, StageState
from tacotron_tf.training.step.ema import EMA, averaged
from tacotron_tf.training.step.train_step import TrainStep
from tacotron_tf.training.task import Recipe

logger = logging.getLogger(__name__)


class Checkpointer:
    """The chief alone writes. The other workers then load what it chose, from the shared folder."""

    def __init__(
        self,
        run: ActiveRun,
        recipe: Recipe,
        cluster: Cluster,
        steps: Mapping[str, TrainStep],
        emas: Mapping[str, EMA],
    ) -> None:
        self._run, self._recipe, self._cluster, self._emas = run, recipe, cluster, emas
        self._stages = list(steps)
        networks = dict(recipe.networks)
        optimizer_state: dict[str, tf.Variable] = {}
        for name, step in steps.items():
            own = step.stage.task.networks
            networks |= prefixed(name, {r: own[r] for r in own if r not in recipe.networks})
            for update, updater in step.updaters.items():
                optimizer_state |= prefixed(f"{name}/{update}", updater.state)
        counts = (f"{role} {net.count_params():,}" for role, net in networks.items() if net.weights)
        logger.info("Weights: %s.", ", ".join(counts))
        self._saved = networks, emas, optimizer_state
        self.checkpoints = Checkpoints(run.checkpoints, *self._saved)
        self._record: Record | None = None  # Of the checkpoint that was last saved or loaded.
        self._saved_step: int | None = None

    def begin(self) -> RunState:
        """Loads the checkpoint to go on from. A new run first makes one."""
        state = None
        if self._run.is_chief:
            is_new = not self.checkpoints.steps()
            state = self._create() if is_new else self._resume()
            state.restored_step = self._run.launch.restore_step
            self.save(state)
            self._recipe.accept()
            if is_new and self._run.launch.restore_path:
                message = f"Going on from step {state.step} of --restore_path."
                self._run.announce("restore", state.step, message)
        return self._share(state)

    def save(self, state: RunState) -> None:
        """Also publishes the voice, unless the latest steps cast doubt on the weights."""
        if not self._run.is_chief:
            return
        if self._record and state.step == self._saved_step:  # Its tensors are those in memory.
            home = records.home(self.checkpoints.folder, state.step)
            replace(self._record, state=state).write(home)
        else:
            run_id = self._record.run_id if self._record else uuid.uuid4().hex
            self._record = Record(run_id, self._recipe.fingerprint, state)
            self.checkpoints.save(self._record, self._recipe.settings)
            self._saved_step = state.step
        if not any(stage.bad_batches for stage in state.stages.values()):
            with averaged(self._emas):
                self._recipe.publish(state.trained)

    def roll_back(self, steps: Sequence[int], rollbacks: Rollbacks, keep_later: bool) -> RunState:
        """Makes the last readable of these checkpoints the run's newest."""
        state = None
        if self._run.is_chief:
            state = self._load_last_good(steps)
            state.rollbacks, state.restored_step = rollbacks, self._run.launch.restore_step
            for stage in state.stages.values():
                stage.bad_batches = ()
            if keep_later:
                self.checkpoints.set_aside(self._later_than(state.step))
            self._saved_step = None  # It is written anew, to become the manager's latest.
            self.save(state)
            self.checkpoints.delete(self._later_than(state.step))
        return self._share(state)

    def _create(self) -> RunState:
        launch = self._run.launch
        if launch.restore_path is None:
            if launch.restore_step is not None:
                raise TrainingError(f"{launch.run_dir} has no checkpoint for --restore_step.")
            stages = {name: StageState() for name in self._stages}
            return RunState(stages, trained=tuple(self._recipe.initialize()))
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=launch.run_dir) as folder:
            step = _fetch(launch.restore_path, launch.restore_step, Path(folder))
            try:
                state = self._load(Checkpoints(Path(folder), *self._saved), step).state
            except DamagedCheckpointError:
                message = f"Checkpoint {step} at --restore_path is damaged. Pick another."
                raise TrainingError(message) from None
        for stage in state.stages.values():
            stage.best_loss = stage.best_step = None  # That checkpoint stays with the other run.
        return state

    def _resume(self) -> RunState:
        steps, wanted = self.checkpoints.steps(), self._run.launch.restore_step
        state = self._load_last_good(steps)
        if wanted is not None and wanted == state.restored_step:
            logger.info("--restore_step %d has already acted. To reuse it, omit it once.", wanted)
        elif wanted is not None:
            if wanted not in steps:
                raise TrainingError(
                    f"{self._run.folder} has no checkpoint at step {wanted}. "
                    f"Choose from: {', '.join(map(str, steps))}."
                )
            state = self._load_last_good([wanted])
        if later := self._later_than(state.step):
            logger.info("Later checkpoints were moved to %s.", self.checkpoints.set_aside(later))
            self._saved_step = None
        self._run.announce("resume", state.step, f"Resuming from step {state.step}.")
        return state

    def _load_last_good(self, steps: Sequence[int]) -> RunState:
        for step in reversed(steps):
            try:
                record = self._load(self.checkpoints, step)
            except DamagedCheckpointError as error:
                logger.warning("Passing over the damaged checkpoint %d: %s.", step, error)
                continue
            self._record, self._saved_step = record, step
            return record.state
        raise TrainingError(
            f"No checkpoint that could serve is readable in {self.checkpoints.folder}. "
            f"{self._run.new_run_advice}"
        )

    def _load(self, checkpoints: Checkpoints, step: int) -> Record:
        record = Record.read(checkpoints.folder, step)
        self._run.refuse(records.difference(record.fingerprint, self._recipe.fingerprint))
        try:
            checkpoints.load(record)
        except MismatchError as error:
            self._run.refuse(str(error))
        if set(record.state.stages) != set(self._stages):
            raise DamagedCheckpointError("its record names other stages")
        return record

    def _share(self, state: RunState | None) -> RunState:
        step = int(self._cluster.from_chief(state.step if state else 0))
        return state or self._load(self.checkpoints, step).state

    def _later_than(self, step: int) -> list[int]:
        return [saved for saved in self.checkpoints.steps() if saved > step]


def _fetch(location: str, step: int | None, target: Path) -> int:
    """Copies from a run, its checkpoints folder, or any file of a checkpoint. Gives the step."""
    parent, name = posixpath.split(location.replace("\\", "/").rstrip("/"))
    if (named := records.step_of(name)) is not None:
        location, step = parent or ".", named
    remote = Remote(location)
    folders = ("", f"{records.KEPT}/", "checkpoints/", f"checkpoints/{records.KEPT}/")
    try:
        homes = {s: at for at in folders for s in records.steps_among(remote.names(at.strip("/")))}
        step = max(homes, default=None) if step is None else step
        if step is None:
            raise FileNotFoundError
        for file in (f"ckpt-{step}.{end}" for end in ("json", "index", "data-00000-of-00001")):
            remote.download(homes.get(step, "") + file, target / file)
    except FileNotFoundError:
        which = "checkpoint" if step is None else f"whole checkpoint {step}"
        raise TrainingError(
            f"There is no {which} at {remote}. Give --restore_path a run folder, or a ckpt-N "
            "that has its .index, .data and .json files."
        ) from None
    except OSError as error:
        raise TrainingError(f"Cannot read --restore_path {remote}: {error}") from None
    return step
