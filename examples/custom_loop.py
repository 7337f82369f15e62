"""Fine-tunes the bundled voice in a plain GradientTape loop, which CheckpointManager resumes.

python custom_loop.py RECORDINGS RUN_DIR [STEPS]
"""

import sys

import keras
import tensorflow as tf

import tacotron_tf
from tacotron_tf.layers.random import random_scope
from tacotron_tf.models import FastPitch
from tacotron_tf.models.acoustic import Objective, Tensors

SEED = 0


def main(recordings: str, run_dir: str, steps: str = "300") -> None:
    features = tacotron_tf.prepare(recordings, f"{run_dir}/features")
    dataset = features.dataset("train", batch_size=8, seed=SEED).repeat()

    model = FastPitch.from_voice("bundled", features)
    optimizer = keras.optimizers.AdamW(1e-4, global_clipnorm=1.0)
    optimizer.build(model.trainable_weights)  # Only what exists can be restored.
    checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer)
    manager = tf.train.CheckpointManager(checkpoint, f"{run_dir}/checkpoints", max_to_keep=3)
    manager.restore_or_initialize()

    @tf.function(input_signature=[dataset.element_spec], autograph=False)
    def train_step(batch: Tensors) -> tf.Tensor:
        step = tf.cast(optimizer.iterations, tf.int32)
        objective = Objective(model.loss_settings, progress=tf.cast(step, tf.float32) / int(steps))
        # Dropout follows from the seed and the step, so a resumed run draws the same masks.
        with tf.GradientTape() as tape, random_scope([SEED, step]):
            outputs = model(batch, training=True)
            losses = model.compute_losses(batch, outputs, objective).values()
            loss = tf.add_n([x.weight * tf.math.divide_no_nan(x.total, x.count) for x in losses])
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    done = int(optimizer.iterations)
    for step, batch in enumerate(dataset.take(int(steps)).skip(done), done + 1):
        loss = train_step(batch)
        if step % 50 == 0 or step == int(steps):
            manager.save(step)
            print(f"step {step}: loss {loss:.5f}")

    voice = tacotron_tf.Voice.load(model, vocoder="bundled")
    voice.synthesize("I learnt in a loop of your own.").save(f"{run_dir}/sample.wav")


if __name__ == "__main__":
    main(*sys.argv[1:])
