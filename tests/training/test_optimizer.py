import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.training.optimizer import FusedOptimizer
from tacotron_tf.training.packing import PackedWeights
from tacotron_tf.training.schedules import learning_rate
from tacotron_tf.training.settings import OptimizerSettings
from tacotron_tf.training.state import LossScale
from tests.training import toy

START = np.float32([0.5, -1.0, 2.0, 0.0, 0.0])

# From tensorflow-addons 0.23 on this problem; benchmarks/optimizers_against_addons.py prints them.
ADDONS = {
    "lamb": [0.3169374, -0.0398122, 0.8833542, 0.026599, 0.0264119],
    "radam": [0.4674748, -0.797569, 1.7877064, 0.0738283, 0.0749816],
}


def gradient(step, weights):
    return np.float32(weights - np.cos(step * np.arange(1, 6)) - 0.3)


class Pair(keras.Layer):
    """A kernel and a bias, which hold `START`."""

    def __init__(self):
        super().__init__()
        self.a, self.b = (keras.Variable(part) for part in (START[None, :3], START[3:]))


def optimize(name, steps=100, slope=gradient, **options):
    weights = PackedWeights({"net": Pair()})
    optimizer = FusedOptimizer(OptimizerSettings(name, 0.01, epsilon=1e-6, **options), weights)
    one, yes = tf.constant(1.0), tf.constant(True)
    for step in range(steps):
        vector = tf.constant(slope(step, weights.read()["net"].numpy()))
        optimizer.apply_gradients({"net": vector}, one, one, yes)
    return weights.read()["net"].numpy()


@pytest.mark.parametrize("name", ADDONS)
def test_follows_tensorflow_addons(name):
    np.testing.assert_allclose(optimize(name, weight_decay=0.01), ADDONS[name], atol=5e-5)


def test_adam_follows_keras():
    theirs, weights = keras.optimizers.AdamW(0.01, 0.1, epsilon=1e-9), keras.Variable(START)
    for step in range(100):
        theirs.apply([tf.constant(gradient(step, weights.numpy()))], [weights])
    np.testing.assert_allclose(optimize("adam", weight_decay=0.1), weights.numpy(), atol=5e-5)


class Weights(keras.Layer):
    def __init__(self, **starts):
        super().__init__()
        for name, start in starts.items():
            setattr(self, name, keras.Variable(start))


def after(name, starts, slopes):
    """The weights, by name, after a step along each of `slopes`."""
    weights = PackedWeights({"net": Weights(**starts)})
    optimizer = FusedOptimizer(OptimizerSettings(name, 0.01, weight_decay=0.1), weights)
    for slope in slopes:
        vectors = weights.pack({f"net/{each}": value for each, value in slope.items()})
        optimizer.apply_gradients(vectors, tf.constant(1.0), tf.constant(1.0), tf.constant(True))
    return {each: weights.variables[f"net/{each}"].numpy() for each in starts}


def random_weights(count, **shapes):
    random = np.random.default_rng(0)
    return [{k: np.float32(random.normal(size=s)) for k, s in shapes.items()} for _ in range(count)]


@pytest.mark.parametrize("shape", [(16, 40), (40, 16), (3, 8, 20)])
def test_muon_follows_keras_with_a_convolutions_taps_as_inputs(shape):
    start, *slopes = random_weights(20, kernel=shape)
    theirs = keras.optimizers.Muon(0.01, momentum=0.9, weight_decay=0.1)
    matrix = keras.Variable(start["kernel"].reshape(-1, shape[-1]))
    for slope in slopes:
        theirs.apply([tf.reshape(slope["kernel"], matrix.shape)], [matrix])
    ours = after("muon", start, slopes)["kernel"]
    np.testing.assert_allclose(ours, matrix.numpy().reshape(shape), atol=1e-5)


def test_muon_leaves_embeddings_biases_and_narrow_kernels_to_adam():
    shapes = {"rows": (20, 20), "bias": (20,), "kernel": (20, 20), "narrow_kernel": (3, 20, 2)}
    start, *slopes = random_weights(5, **shapes)
    adam, muon = (after(name, start, slopes) for name in ("adam", "muon"))
    assert [name for name in shapes if not np.allclose(adam[name], muon[name])] == ["kernel"]


def test_muon_comes_to_rest_when_a_kernels_gradient_ends():
    (slope,), still = random_weights(1, kernel=(16, 16)), {"kernel": np.zeros((16, 16), "float32")}
    early, late = (after("muon", still, [slope, *[still] * n])["kernel"] for n in (300, 301))
    np.testing.assert_allclose(late, early * (1 - 0.01 * 0.1), atol=1e-5)  # The decay alone.


def test_weight_decay_can_leave_out_biases_and_norms():
    def after_decay(**options):  # The second step has nothing but the decay.
        options |= {"slope": lambda step, _: np.full(5, 1 - step, np.float32), "weight_decay": 10.0}
        return optimize("sgd", 2, **options) / optimize("sgd", 1, **options)

    np.testing.assert_allclose(after_decay(), [0.9] * 5, rtol=1e-6)
    np.testing.assert_allclose(after_decay(decay_biases_and_norms=False), [0.9] * 3 + [1] * 2, 1e-6)


def test_large_weights_train_alone_as_they_would_packed(tmp_path, monkeypatch):
    options = {"optimizer": OptimizerSettings("lamb", 0.02, weight_decay=0.01)}
    packed = toy.train(tmp_path / "packed", 10, training={"ema_decay": 0.5}, **options)
    monkeypatch.setattr("tacotron_tf.training.packing._LARGE", 64)
    alone = toy.train(tmp_path / "alone", 10, training={"ema_decay": 0.5}, **options)
    assert "optimizer/regression/fit/mean/acoustic/stack/0/kernel" in toy.tensors(alone.folder)
    for name, value in packed.published[-1].items():
        np.testing.assert_allclose(alone.published[-1][name], value, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize(
    ("schedule", "step", "progress", "share"),
    [
        ("constant", 5, 0.0, 0.5),
        ("constant", 999, 0.9, 1.0),
        ("linear", 50, 0.5, 0.55),
        ("cosine", 50, 1 / 3, 0.775),
        ("cosine", 50, 1.0, 0.1),
        ("cosine_restarts", 151, 0.0, 0.55),
        ("cosine_restarts", 201, 0.0, 1.0),
        ("noam", 10, 0.0, 1.0),
        ("noam", 40, 0.0, 0.5),
        ("inverse_root", 100, 0.0, 1.0),
        ("inverse_root", 400, 0.0, 0.5),
        ("step", 201, 0.0, 0.25),
        ("step", 9999, 0.0, 0.1),
    ],
)
def test_schedules(schedule, step, progress, share):
    settings = OptimizerSettings(
        learning_rate=2.0, schedule=schedule, warmup_steps=10, decay_steps=100, final_ratio=0.1
    )
    assert learning_rate(settings, step, progress) == pytest.approx(2 * share)


def test_the_loss_scale_falls_at_once_and_rises_slowly():
    scale = LossScale(1024.0)
    scale.adjust(overflowed=True)
    for _ in range(1999):
        scale.adjust(overflowed=False)
    assert scale.value == 512
    scale.adjust(overflowed=False)
    assert scale.value == 1024


# SGD shows a loss scale that was not taken off again.
PLAIN = {"optimizer": OptimizerSettings("sgd", 0.2, clip_norm=None)}


def losses(folder):
    return [row["loss"] for row in toy.records(folder, split="train")]


@pytest.fixture(scope="module")
def in_float32(tmp_path_factory):
    folder = tmp_path_factory.mktemp("float32")
    toy.train(folder, 200, **PLAIN)
    return losses(folder)


@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
def test_half_precision_follows_float32(tmp_path, in_float32, precision):
    recipe = toy.train(tmp_path, 200, training={"precision": precision}, **PLAIN)
    assert recipe.networks["acoustic"].compute_dtype == precision.removeprefix("mixed_")
    assert losses(tmp_path) == pytest.approx(in_float32, rel=0.05)
    assert keras.config.dtype_policy().name == "float32"


def test_float16_overflows_lower_the_scale_without_an_alarm(tmp_path):
    poison = dict.fromkeys(range(61), 2000.0)  # So large an error overflows for many steps.
    toy.train(tmp_path, 30, training={"precision": "mixed_float16"}, poison=poison)
    assert 1 < toy.records(tmp_path, split="train")[-1]["loss_scale"] < 2**9
    assert 0 < toy.tensors(tmp_path)["optimizer/regression/fit/steps"] < 25
    assert not toy.records(tmp_path, event="rollback")


def test_xla_gives_the_same_losses(tmp_path, in_float32):
    toy.train(tmp_path, 20, training={"xla": True}, **PLAIN)
    assert losses(tmp_path) == pytest.approx(in_float32[:20], rel=1e-4)


def test_the_average_is_validated_and_published_but_does_not_train(tmp_path, in_float32):
    settings = {"ema_decay": 0.5, "checkpoint_interval": 1, "validation_interval": 5}
    toy.train(tmp_path, 20, training=settings, **PLAIN)
    assert losses(tmp_path) == in_float32[:20]
    before, after = toy.tensors(tmp_path, 19), toy.tensors(tmp_path, 20)
    name, span = "acoustic/stack/0/bias", slice(0, 16)  # The first by name.
    expected = (before["average/acoustic/value/network"][span] + after[name]) / 2
    np.testing.assert_allclose(np.load(tmp_path / "voice/weights.npz")[name], expected, atol=1e-7)
    (plain,), (averaged,) = (toy.records(tmp_path, step=20, split=s) for s in ("val", "val_ema"))
    assert plain["loss"] != averaged["loss"]
