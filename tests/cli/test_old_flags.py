import logging
import math
import shlex
from pathlib import Path

import pytest

from tacotron_tf.cli import train
from tacotron_tf.cli.flags import Flags
from tacotron_tf.compat.flags.names import KEITHITO_FLAGS, KEITHITO_HPARAMS, NVIDIA_FLAGS
from tacotron_tf.errors import SettingsError
from tacotron_tf.training.optimizers import learning_rate
from tacotron_tf.workflows.hparams import load_hparams
from tacotron_tf.workflows.keywords import TRAIN, Keywords

NVIDIA = "--cuda -o out --training-files train.txt --validation-files val.txt --epochs 1000 "
TASK_1_1 = "--kl-loss-start-epoch 0 --text-cleaners english_cleaners_v2 --p-arpabet 1.0"


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path, caplog):
    for name in ("WORLD_SIZE", "LOCAL_RANK"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    caplog.set_level(logging.INFO)


def meaning(command):
    """Our flags and every setting, as `train` would read them."""
    train.define(flags := Flags())
    values = flags.parse("train", train.rewrite(shlex.split(command)))
    overrides = Keywords(vars(values), TRAIN).overrides()
    return values, load_hparams(values.model or "fastpitch_small", overrides)


def test_our_own_commands_pass_untouched(caplog):
    for command in ("--input a --run_dir b -devices cpu --hparams data.batch_size=2", ""):
        assert train.rewrite(command.split()) == command.split()
    assert not caplog.text


def test_a_bare_command_finds_keithitos_data(tmp_path):
    (data := tmp_path / "tacotron" / "training").mkdir(parents=True)
    (data / "train.txt").touch()
    values, hparams = meaning("")
    assert values.input == [data / "train.txt"]
    assert Path(values.run_dir) == tmp_path / "tacotron" / "logs-tacotron"
    assert (hparams.data.batch_size, hparams.text.cleaners) == (32, "english_cleaners")
    for step in (1, 4000, 50_000):
        his = 0.002 * 4000**0.5 * min(step * 4000**-1.5, step**-0.5)
        assert learning_rate(hparams.optimizer, step, 0) == pytest.approx(his)


def test_keithitos_flags_and_hparams():
    values, hparams = meaning(
        "--base_dir b --input=my/train.txt --name two --restore_step 7 --checkpoint_interval 5 "
        "--hparams='batch_size=16,outputs_per_step=2,sample_rate=16000,num_freq=513,adam_beta2=0.9,"
        "prenet_depths=[64,32],encoder_depth=64,decay_learning_rate=False,use_cmudict=True,"
        "initial_learning_rate=1e-5,power=1.5,training.seed=3'"
    )
    assert (Path(values.input[0]), Path(values.run_dir)) == (
        Path("b/my/train.txt"),
        Path("b/logs-two"),
    )
    assert (values.restore_step, values.checkpoint_interval, hparams.training.seed) == (7, "5", 3)
    mel, model = hparams.mel, hparams.acoustic
    assert (mel.fft_size, mel.window_size, mel.hop_size, mel.high_hz) == (1024, 800, 200, 8000)
    assert (hparams.data.batch_size, model.decoder.frames_per_step) == (16, 2)
    assert (model.prenet.widths, model.encoder.width, hparams.vocoder.power) == ((64, 32), 32, 1.5)
    assert (hparams.optimizer.betas, hparams.text.resolved_mode) == ((0.9, 0.9), "phonemes")
    assert (
        learning_rate(hparams.optimizer, 1, 0) == learning_rate(hparams.optimizer, 9000, 0) == 1e-5
    )


@pytest.mark.parametrize("warm_up", [0, 10, 1000])
def test_nvidias_rate_scales_its_schedule(warm_up):
    optimizer = meaning(NVIDIA + f"-lr 0.1 -bs 1 --warmup-steps {warm_up}")[1].optimizer
    for step in (1, 10, 1000, 40_000):
        scale = min(step / warm_up**1.5, 1 / math.sqrt(step)) if warm_up else 1
        assert learning_rate(optimizer, step, 0) == pytest.approx(0.1 * scale, rel=1e-5)


def test_nvidias_batch_is_for_each_gpu_and_pass(monkeypatch):
    assert meaning(NVIDIA + "-bs 16")[1].data.batch_size == 16
    assert meaning(NVIDIA + "-bs 16 --devices 0,2,3")[1].data.batch_size == 48
    monkeypatch.setenv("WORLD_SIZE", "8")
    values, hparams = meaning(NVIDIA + "-bs 16 --grad-accumulation 2")
    assert (hparams.data.batch_size, hparams.data.accumulation, values.replicas) == (256, 2, 8)
    with pytest.raises(SystemExit, match="0"):
        meaning(NVIDIA + "-bs 16 --local_rank=3")


@pytest.mark.parametrize(
    ("more", "name", "limit"),
    [("", "lamb", 1), ("--optimizer adam", "adam", 1000), ("--weight-decay 0", "adam", 1)],
)
def test_nvidias_lamb_clips_inside(more, name, limit):
    optimizer = meaning(NVIDIA + f"--grad-clip-thresh 1000.0 {more}")[1].optimizer
    assert (optimizer.name, optimizer.clip_norm) == (name, limit)


def test_each_version_gets_its_own_model():
    values, old = meaning(
        NVIDIA + "--pitch-mean-std-file s.json -d LJ --dur-predictor-loss-scale 0.1"
    )
    task = old.stages["acoustic"].task
    assert (values.corpus_root, values.pitch_statistics, values.max_epochs) == (
        Path("LJ"),
        Path("s.json"),
        1000,
    )
    assert (old.acoustic.learn_alignment, old.acoustic.energy) == (False, False)
    assert (task.duration_weight, task.pitch_weight, old.text.nvidia.version) == (0.1, 1, 1.0)
    _, new = meaning(NVIDIA + f"{TASK_1_1} --energy-conditioning --amp --ema-decay 0.99")
    assert new.acoustic.learn_alignment and new.acoustic.energy and new.text.nvidia.arpabet
    assert (new.training.precision, new.training.ema_decay) == ("mixed_float16", 0.99)


@pytest.mark.parametrize(
    ("epochs", "expected"), [(1000, (0.25, 0.1, 1)), (300, (5 / 6, 1 / 6, 0.5)), (9, (0, 0.1, 0))]
)
def test_binarisation_rises_in_the_same_epochs(epochs, expected):
    task = meaning(NVIDIA + f"--epochs {epochs}")[1].stages["acoustic"].task
    assert (task.ramp_start, task.ramp, task.binarisation_weight) == pytest.approx(expected)


def test_the_result_is_printed_without_secrets_and_means_the_same(caplog):
    first = meaning(NVIDIA + f"{TASK_1_1} --symbol-set english_basic_lowercase --num-workers 4")
    assert "--num-workers has no meaning here" in caplog.text
    assert meaning(caplog.messages[-1].partition("tacotron-tf train")[2])[1] == first[1]
    values, _ = meaning("--base_dir b --slack_url https://example.invalid/secret --git")
    assert "secret" in values.slack_url and "secret" not in caplog.text


def test_every_plain_name_leads_to_a_setting_that_exists():
    sample = {int: 2, float: 0.5, list: [4, 4], str: "basic_cleaners"}
    for table, preset in ((NVIDIA_FLAGS, "fastpitch"), (KEITHITO_HPARAMS, "tacotron")):
        for old in table.values():
            for name in () if old.means.startswith("--") else old.means.split():
                family = {"vocoder.family": "griffin_lim"} if name.startswith("vocoder") else {}
                try:
                    load_hparams(preset, {name: sample.get(old.kind, True), **family})
                except SettingsError as error:
                    assert "Unknown setting" not in str(error)


def test_the_manual_names_every_old_name():
    manual = (Path(__file__).parents[2] / "docs" / "migrating.md").read_text().replace("-", "_")
    sizes = ("_fft_", "_predictor_")  # It gives these by their patterns.
    for name in NVIDIA_FLAGS | KEITHITO_FLAGS | KEITHITO_HPARAMS:
        assert name in manual or any(part in name for part in sizes)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (NVIDIA + "-bs many", "invalid int value"),
        (NVIDIA + "--checkpoint-path FastPitch_checkpoint_9.pt", "tacotron-tf import"),
        (NVIDIA + "--dur-predictor-n-layers 2 --pitch-predictor-n-layers 3", "Make them equal"),
        (NVIDIA + "--base_dir b", "mixes"),
        ("--input a --run_dir b --learning_rate 1e-3", "optimizer.learning_rate"),
        ("--base_dir b --hparams num_freq=lots", "num_freq must be a whole number"),
    ],
)
def test_refusals(command, words):
    with pytest.raises(SettingsError, match=words):
        meaning(command)
