"""The base of the models that turn symbols into frames. Shapes: B rows, L symbols, T frames."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import keras
import tensorflow as tf

from tacotron_tf.config import from_dict, to_dict
from tacotron_tf.errors import SettingsError
from tacotron_tf.feeders.features import table_key
from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.layers.basic import Tensors
from tacotron_tf.layers.losses import Loss
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.base import SpeechModel
from tacotron_tf.models.context import row_names


@dataclass(frozen=True)
class Objective:
    """What the losses depend on, besides the batch and the outputs."""

    settings: Any  # Such as their weights. The engine gives those of the stage's task.
    progress: tf.Tensor | float  # The share of the training that is done, from 0 to 1.

    @property
    def ramp(self) -> tf.Tensor:
        """A factor that rises from 0 to 1, for the losses that an untrained model cannot use."""
        start, length = self.settings.ramp_start, self.settings.ramp
        return tf.clip_by_value((self.progress - start) / length, 0, 1)


@dataclass(frozen=True)
class NoLossSettings:
    """For a model whose losses have no settings."""


class AcousticModel(SpeechModel):
    """Turns symbols into frames, and trains with `fit` or in the engine, by the same losses.

    A subclass defines `call` and `compute_losses`. `call` takes int32 `symbols` [B, L], and
    `lengths`, `speaker` and `seed`, each [B]. In training, the inputs also hold the recording's
    streams and `frames`. It gives its own streams, [B, T, channels] but for `f0` [B, T] in Hz with
    0 for unvoiced, and int32 `frames` [B] and `durations` [B, L].

    Args:
        settings: Its sizes and options. Their `streams` say what it predicts.
        context: The corpus's features, symbols and speakers.
        **kwargs: As for `keras.Model`, such as `name` or `dtype`.
    """

    role = ACOUSTIC
    loss_settings_class: ClassVar[type] = NoLossSettings
    # The keys of `NEUTRAL_CONTROLS` that it obeys. Each comes as a float32 input, [B, L].
    controls: tuple[str, ...] = ()
    # The weights whose rows are symbols or speakers, for warm starts: name -> "symbols"|"speakers".
    # Left empty, it gets each embedding that has as many rows as there are of either.
    tables: Mapping[str, str] = {}
    # Whether `infer` takes int32 `horizon` [1], and then saves work by giving only that many of
    # the streams' first frames. `frames` and `durations` still describe the whole.
    has_horizon = False

    def __init__(self, settings: Any, context: Any, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        self.streams: tuple[str, ...] = settings.streams
        self.loss_settings: Any = self.loss_settings_class()  # What `fit` trains by.
        self.supports_jit = False  # In `fit`, XLA would compile each batch's lengths anew.
        self._progress = tf.Variable(0.0, trainable=False)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(inputs, Mapping):
            self._require_own_tables(inputs)
        return super().__call__(inputs, *args, **kwargs)

    def compute_losses(
        self, batch: Tensors, outputs: Tensors, objective: Objective
    ) -> dict[str, Loss]:
        """The named losses of what `call` gave for this batch."""
        raise NotImplementedError

    def infer(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """What a voice runs. No row depends on its batch, and an empty one has 0 frames.

        A model that must find its own end also says whether each row `stopped`, a boolean [B].
        """
        outputs = self(dict(inputs), training=False)
        names = (*self.streams, "frames", "durations", "stopped")
        results = {name: outputs[name] for name in names if name in outputs}
        if "mel" in results:
            results["mel"] = self.sharpened(results["mel"])
        return results

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        """A predicted mel as the vocoder gets it."""
        return mel

    def example_inputs(self) -> dict[str, tf.Tensor]:
        inputs = {"symbols": [[1, 2]], "lengths": [2], "speaker": [0], "seed": [0]}
        return {name: tf.constant(values) for name, values in inputs.items()}

    @property
    def objective(self) -> Objective:
        """The loss settings, and how far `fit` has come."""
        return Objective(self.loss_settings, tf.convert_to_tensor(self._progress))

    def fit(self, x: Any, *, callbacks: Sequence[Any] | None = None, **kwargs: Any) -> Any:
        """Trains as in Keras, with no targets. The losses' ramps run over all the steps."""
        kwargs.setdefault("shuffle", not isinstance(x, tf.data.Dataset))  # A dataset does its own.
        return super().fit(x, callbacks=[_Progress(), *(callbacks or ())], **kwargs)

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is None or force:
            if not self.optimizer.built:
                with self.distribute_strategy.scope():
                    self.optimizer.build(self.trainable_weights)
            super().make_train_function(force)
            self.train_function: Any = self._for_all_lengths(self.train_function)

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force:
            super().make_test_function(force)
            self.test_function: Any = self._for_all_lengths(self.test_function)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        """Keras's hook: the weighted sum of `compute_losses`, each of which it also logs."""
        replicas = tf.distribute.get_replica_context()
        terms = [tf.nn.scale_regularization_loss(loss) for loss in self.losses]
        losses = self.compute_losses(x, y_pred, self.objective)
        for loss in losses.values():
            count = replicas.all_reduce("sum", tf.stop_gradient(loss.count))
            terms.append(loss.weight * tf.math.divide_no_nan(loss.total, count))
        self._loss_means().update_state(losses)
        return tf.add_n(terms)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"loss_settings": to_dict(self.loss_settings)}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        model = super().from_config(config)
        model.loss_settings = from_dict(cls.loss_settings_class, config["loss_settings"])
        return model

    def _finish(self) -> None:
        super()._finish()
        kinds = {len(names): kind for kind, names in row_names(self.context).items()}
        if not self.tables and len(kinds) == 2:
            weights = named_weights({"": self}).items()
            rows = {name[1:]: each.shape[0] for name, each in weights if name.endswith("/rows")}
            self.tables = {name: kinds[count] for name, count in rows.items() if count in kinds}

    def _with_preset(self, preset: Mapping[str, Any]) -> Self:
        """`fit` trains by the losses of the first stage."""
        task = next(iter(preset["stages"].values()))["task"]
        names = {field.name for field in fields(self.loss_settings_class)}
        own = {name: value for name, value in task.items() if name in names}
        self.loss_settings = from_dict(self.loss_settings_class, own, "task")
        return self

    def _for_all_lengths(self, run_steps: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Traces a step once, by the dataset's open shapes. Keras would trace by each batch's."""
        with self.distribute_strategy.scope():
            self._loss_means()  # A variable that is made in a trace causes a second one.
        if self.run_eagerly or self.steps_per_execution > 1:
            return run_steps
        step = tf.function(lambda batch: run_steps([batch]), autograph=False)
        return lambda batches: step.get_concrete_function(batches.element_spec)(next(batches))

    def _loss_means(self) -> "_LossMeans":
        """Made on first use, so that a model that is only loaded has no such variables."""
        if not hasattr(self, "_means"):
            self._means = _LossMeans()
        return self._means

    def _require_own_tables(self, batch: Tensors) -> None:
        """Refuses a batch of `Features.dataset` whose ids mean something else to this model."""
        for kind, names in row_names(self.context).items():
            for key in (key for key in batch if key.startswith(f"{kind}:")):
                count = int(key.split(":")[1])
                if key != table_key(kind, names[:count]) and not count == len(names) == 1:
                    raise SettingsError(
                        f"This dataset numbers its {kind} by another table than the model's. "
                        "Make the model for its features: from_voice(voice, features) or "
                        "from_preset(preset, features)."
                    )


class _LossMeans(keras.metrics.Metric):
    """The mean of each named loss. Its variable exists before the names are known."""

    MOST = 64

    def __init__(self) -> None:
        super().__init__(name="losses")
        self._names: list[str] = []
        self._sums = self.add_variable((self.MOST, 2), "zeros")  # Totals and counts.

    def update_state(self, losses: Mapping[str, Loss]) -> None:
        self._names += [name for name in losses if name not in self._names]
        rows = [losses[name][:2] if name in losses else (0, 0) for name in self._names]
        sums = tf.stack([[tf.cast(value, tf.float32) for value in row] for row in rows])
        self._sums.assign_add(tf.pad(sums, [[0, self.MOST - len(rows)], [0, 0]]))

    def result(self) -> dict[str, tf.Tensor]:
        means = tf.math.divide_no_nan(*tf.unstack(1.0 * self._sums, axis=1))
        return {name: means[index] for index, name in enumerate(self._names)}


class _Progress(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        steps = self.params["steps"]  # An epoch of unknown length counts as done from its start.
        share = batch / steps if steps else 1.0
        self.model._progress.assign((self._epoch + share) / self.params["epochs"])
