"""What a run makes of the GPUs that it finds, with a stand-in for NVIDIA's driver."""

import os
import sys

import pytest
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.training.batches import accumulation_steps
from tacotron_tf.training.distribute import cluster, gpus
from tacotron_tf.training.settings import DataSettings, GPUSizes, TrainingSettings
from tacotron_tf.training.task import Stage
from tacotron_tf.workflows.hparams import load_hparams
from tests.training import toy

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script and fork")


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Two cards, of which other programs have filled the second."""
    rows = ["0, GPU-aa, NVIDIA H100 80GB, 81920, 4", "1, GPU-bb, NVIDIA H100 80GB, 81920, 79872"]
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '" + "\n".join(rows) + "'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TF_XLA_FLAGS", "")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    gpus.cards.cache_clear()
    yield
    gpus.cards.cache_clear()


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    make = cluster.Cluster.__init__

    def on_gpu(self, *arguments):
        make(self, *arguments)
        self.on_gpu, self.gpu_memory_gb = True, 8

    monkeypatch.setattr(cluster.Cluster, "__init__", on_gpu)


@pytest.mark.parametrize(
    ("shown", "used"), [("1,0", [78, 0]), ("GPU-b", [78]), ("-1", []), ("", [])]
)
def test_the_cards_are_those_that_cuda_shows(driver, monkeypatch, shown, used):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", shown)
    assert [round(card.used_gb) for card in gpus.cards()] == used


@pytest.mark.parametrize("symptom", ["OOM when allocating tensor", "No blas support for stream"])
def test_a_card_that_others_hold_gets_one_line(driver, symptom):
    def fail(devices):
        with gpus.explaining_gpu_failures(devices):
            raise TrainingError("Raise data.accumulation.") from RuntimeError(symptom)

    with pytest.raises(
        TrainingError, match=r"^Other programs hold 78 of the 80 GB of GPU 1, [^\n]*$"
    ):
        fail(None)
    for devices in ("0", "cpu"):
        with pytest.raises(TrainingError, match="accumulation"):
            fail(devices)


def test_a_damaged_cache_is_named(driver):
    cause = "Can't parse /home/a b/xla/2.22/xla_compile_cache__1__2__XLA_GPU_JIT.pb as binary proto"
    remedy = r"Delete /home/a b/xla/2\.22, "
    with pytest.raises(TrainingError, match=remedy), gpus.explaining_gpu_failures(None):
        raise RuntimeError(cause)


def test_another_error_on_a_busy_card_stays_as_it_is(driver):
    with pytest.raises(KeyError), gpus.explaining_gpu_failures(None):
        raise KeyError("bedroom")


@pytest.mark.skipif(sys.platform != "linux", reason="sets the cache's place as Linux has it")
def test_programs_are_kept_by_card_and_version_until_long_unused(driver, tmp_path):
    (old := tmp_path / "cache/tacotron_tf/xla/older/program.pb").parent.mkdir(parents=True)
    old.touch()
    os.utime(old, (0, 0))
    gpus.keep_compiled_programs()
    assert f"xla/{tf.__version__}-NVIDIA-H100-80GB" in os.environ["TF_XLA_FLAGS"]
    assert not old.exists()


@pytest.mark.slow
def test_a_resumed_run_compiles_nothing(tmp_path):
    flags = {"TF_XLA_FLAGS": f"--tf_xla_persistent_cache_directory={tmp_path / 'cache'}"}
    options = {"environment": flags, "training": {"xla": True}, "data": DataSettings(batch_size=30)}
    programs = []
    for steps in (2, 4):
        assert toy.finish(toy.start(tmp_path / "run", steps, **options)) == 0
        programs.append(set((tmp_path / "cache").iterdir()))
    assert len(programs[0]) == 2 and programs[1] == programs[0]
    options["training"] = {"xla": True, "deterministic": True}  # That needs programs of its own.
    assert toy.finish(toy.start(tmp_path / "run", 6, **options)) == 0
    assert len(list((tmp_path / "cache").iterdir())) == 4


@pytest.mark.parametrize(
    ("overrides", "gigabytes", "accumulation"),
    [({}, 80, 4), ({}, 16, 20), ({}, 0, 16), ({"data.micro_batch_size": 32}, 80, 8)],
)
def test_a_micro_batch_fits_the_card_unless_one_was_asked_for(overrides, gigabytes, accumulation):
    hparams = load_hparams("fastpitch", overrides)
    stage = Stage("any", None, 1.0, hparams.optimizer, hparams.data).on_gpu(gigabytes)
    assert accumulation_steps(stage, 1) == accumulation


def test_a_batch_that_was_asked_for_holds_on_a_gpu_and_so_does_its_rate():
    def sizes(**overrides):
        hparams = load_hparams("fastpitch_small", overrides)
        stage = Stage("any", None, 1.0, hparams.optimizer, hparams.data).on_gpu(80)
        return stage.data.batch_size, stage.optimizer.learning_rate

    assert sizes() == (64, 0.003)
    assert sizes(**{"data.batch_size": 5}) == (5, 0.004)


def test_a_run_says_how_it_is_sized_and_resumes_on_a_cpu(tmp_path, monkeypatch, as_on_a_gpu):
    data = DataSettings(batch_size=8, gpu=GPUSizes(40, clips_per_gb=2.5, learning_rate_scale=2))
    recipe = toy.train(tmp_path, 3, data=data)
    assert recipe.trainer.steps["regression"]._xla
    monkeypatch.undo()
    toy.train(tmp_path, 6, data=data)
    on_gpu, on_cpu = (row["message"] for row in toy.records(tmp_path, event="stage"))
    assert "batches of 40, as 2 micro-batches" in on_gpu and "rate 0.04" in on_gpu
    assert "batches of 8;" in on_cpu and "rate 0.02" in on_cpu


class InPython(toy.Regression):
    def fit(self, batch, step):
        x = tf.ensure_shape(tf.numpy_function(abs, [batch["x"]], tf.float32), batch["x"].shape)
        return super().fit({**batch, "x": x}, step)


def test_a_task_that_xla_cannot_compile_still_trains(tmp_path, as_on_a_gpu, caplog):
    toy.train(tmp_path, 2, tasks=(InPython,))
    assert "XLA cannot compile stage inpython" in caplog.text
    assert toy.saved(tmp_path)[-1] == 2


@pytest.mark.parametrize(
    ("capability", "precision"), [((7, 5), "float32"), ((8, 0), "mixed_bfloat16")]
)
def test_a_card_that_has_bfloat16_uses_it(monkeypatch, as_on_a_gpu, capability, precision):
    one = cluster.Cluster("cpu")
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: ["card"])
    details = {"compute_capability": capability}
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: details)
    assert one.resolved(TrainingSettings()).precision == precision
    assert one.resolved(TrainingSettings(precision="float32")).precision == "float32"
