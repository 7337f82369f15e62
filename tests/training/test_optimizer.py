import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.training import optimizers
from tacotron_tf.training.optimizers import learning_rate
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


OPTIMIZERS = {
    name.lower(): getattr(optimizers, name) for name in ("LAMB", "SGD", "Adam", "Muon", "RAdam")
}


def optimize(name, steps=100, **options):
    """Trains a kernel and a bias, which hold `START`."""
    weights = [keras.Variable(part) for part in (START[None, :3], START[3:])]
    optimizer = OPTIMIZERS[name](0.01, epsilon=1e-6, **options)
    apply = tf.function(lambda slope: optimizer.apply([slope[None, :3], slope[3:]], weights))
    for step in range(steps):
        apply(gradient(step, np.concatenate([each.numpy() for each in weights], axis=None)))
    return np.concatenate([each.numpy() for each in weights], axis=None)


@pytest.mark.parametrize("name", ADDONS)
def test_follows_tensorflow_addons(name):
    np.testing.assert_allclose(optimize(name, weight_decay=0.01), ADDONS[name], atol=5e-5)


def test_adam_follows_keras():
    theirs, weights = keras.optimizers.AdamW(0.01, 0.1, epsilon=1e-9), keras.Variable(START)
    for step in range(100):
        theirs.apply([tf.constant(gradient(step, weights.numpy()))], [weights])
    np.testing.assert_allclose(optimize("adam", weight_decay=0.1), weights.numpy(), atol=5e-5)


def after(name, starts, slopes):
    """The weights, by name, after a step along each of `slopes`."""
    weights = {each: keras.Variable(start, name=each) for each, start in starts.items()}
    optimizer = OPTIMIZERS[name](0.01, weight_decay=0.1)
    for slope in slopes:
        optimizer.apply([tf.constant(slope[each]) for each in weights], weights.values())
    return {each: weight.numpy() for each, weight in weights.items()}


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
    shapes = {
        "embeddings": (20, 20),
        "bias": (20,),
        "kernel": (20, 20),
        "narrow_kernel": (3, 20, 2),
    }
    start, *slopes = random_weights(5, **shapes)
    adam, muon = (after(name, start, slopes) for name in ("adam", "muon"))
    assert [name for name in shapes if not np.allclose(adam[name], muon[name])] == ["kernel"]


def test_muon_comes_to_rest_when_a_kernels_gradient_ends():
    (slope,), still = random_weights(1, kernel=(16, 16)), {"kernel": np.zeros((16, 16), "float32")}
    early, late = (after("muon", still, [slope, *[still] * n])["kernel"] for n in (300, 301))
    np.testing.assert_allclose(late, early * (1 - 0.01 * 0.1), atol=1e-5)  # The decay alone.


def test_weight_decay_can_leave_out_biases_and_norms(tmp_path):
    def weights(name, **options):
        return toy.train(tmp_path / name, 2, optimizer=OptimizerSettings("sgd", 1e-4, **options))

    plain = weights("plain").published[-1]
    decayed = weights("decayed", weight_decay=1e3, decay_biases_and_norms=False).published[-1]
    kernel, bias = "acoustic/stack/1/kernel", "acoustic/stack/1/bias"
    np.testing.assert_allclose(decayed[kernel], 0.81 * plain[kernel], atol=1e-4)
    first = weights("all", weight_decay=1e3).published[-1]
    assert np.abs(first[bias]).sum() < 0.97 * np.abs(decayed[bias]).sum()


def test_a_large_weight_is_fused_to_the_same_result(monkeypatch):
    plain = optimize("lamb", 10, weight_decay=0.01)
    monkeypatch.setattr("tacotron_tf.training.optimizers._LARGE", 3)
    np.testing.assert_allclose(optimize("lamb", 10, weight_decay=0.01), plain, rtol=1e-5)


@pytest.mark.parametrize("name", ["lamb", "muon", "radam"])
def test_it_works_in_a_plain_fit_and_is_saved_with_the_model(name, tmp_path):
    keras.utils.set_random_seed(0)
    x = np.random.default_rng(0).integers(20, size=(256, 1))
    layers = [keras.layers.Embedding(20, 16), keras.layers.Dense(16), keras.layers.Dense(1)]
    model = keras.Sequential([keras.Input([1]), *layers])
    model.compile(OPTIMIZERS[name](0.05, beta_2=0.9, weight_decay=0.01), "mse", jit_compile=False)
    losses = model.fit(x, np.sin(x)[..., None], epochs=8, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 5
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras").optimizer
    assert (type(loaded), loaded.beta_2, int(loaded.iterations)) == (OPTIMIZERS[name], 0.9, 64)
    np.testing.assert_array_equal(loaded.means[1], model.optimizer.means[1])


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


def test_the_average_is_validated_and_published_but_does_not_train(tmp_path, in_float32):
    settings = {"ema_decay": 0.5, "checkpoint_interval": 1, "validation_interval": 5}
    toy.train(tmp_path, 20, training=settings, **PLAIN)
    assert losses(tmp_path) == in_float32[:20]
    before, after = toy.tensors(tmp_path, 19), toy.tensors(tmp_path, 20)
    name = "acoustic/stack/0/bias"
    expected = (before["average/acoustic/value/network/stack/0/bias"] + after[name]) / 2
    np.testing.assert_allclose(np.load(tmp_path / "voice/weights.npz")[name], expected, atol=1e-7)
    (plain,), (averaged,) = (toy.records(tmp_path, step=20, split=s) for s in ("val", "val_ema"))
    assert plain["loss"] != averaged["loss"]
