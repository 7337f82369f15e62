"""Fine-tunes the bundled voice with one more loss, and follows that loss in a Keras callback.

python custom_loss.py RECORDINGS RUN_DIR [STEPS]
"""

import sys
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

import tacotron_tf
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.tasks.fastpitch.task import FastPitchTask
from tacotron_tf.training.task import Batch, Outcome, Step, Task


@tacotron_tf.register_task
@dataclass(frozen=True)
class DeltaTaskSettings(FastPitchTaskSettings):
    name: str = "fastpitch_delta"
    delta_weight: float = 1.0

    families = ("fastpitch",)

    def build(self, networks: Any, store: Any) -> Task:
        return DeltaTask(self, networks, store)


class DeltaTask(FastPitchTask):
    """Also asks the mel to change from frame to frame as the recording's does."""

    def compute(self, batch: Batch, step: Step) -> Outcome:
        outputs = self.forward(batch, step)
        losses = self.model.compute_losses(batch, outputs, self.objective(step))
        error = outputs["mel"] - batch["mel"]  # [sentences, frames, bands]
        delta = tf.abs(error[:, 1:] - error[:, :-1])
        mask = sequence_mask(batch["frames"] - 1, delta)
        return Outcome(losses | {"delta": masked_mean(delta, mask, self.settings.delta_weight)})


class PrintDelta(keras.callbacks.Callback):
    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if batch % 10 == 0 and "delta" in logs:  # The later, adversarial stage has no such loss.
            print(f"batch {batch}: delta loss {logs['delta']:.3f}")


def main(recordings: str, run_dir: str, steps: str = "300") -> None:
    stage = {"task": {"name": "fastpitch_delta", "distance": "absolute", "delta_weight": 0.5}}
    run = tacotron_tf.train(
        recordings,
        run_dir,
        init_from="bundled",
        vocoder="bundled",
        hparams={"stages": {"acoustic": stage}},
        max_steps=int(steps),
        callbacks=[PrintDelta()],
    )
    run.voice.synthesize("I learnt from one more loss.").save(f"{run_dir}/sample.wav")


if __name__ == "__main__":
    main(*sys.argv[1:])
