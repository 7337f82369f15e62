"""Made e33f957.json and e33f957.tar.xz: what that release offers, stores and says.

Never make them with later code. Run this in a checkout of that commit, whose modules it imports:

    PYTHONPATH=. python PATH/TO/freeze_e33f957.py
"""

import contextlib
import dataclasses
import json
import re
import shutil
import signal
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
import yaml

import tacotron_tf
from tacotron_tf import Voice, config
from tacotron_tf.cli import main as cli
from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.workflows.hparams import load_hparams
from tests import corpora, voices

CHECKOUT = Path(tacotron_tf.__file__).parents[1]
TEXT, OPTIONS = "The cat.", {"speaker": "bob", "volume": 20}
TRAIN = (
    "train --input corpus/list.txt --run_dir run --model model.yaml --devices cpu --max_steps 18"
)
BOOK = "synthesize --voice onnx --text_file book.md --volume 20 --output_dir"
# Names that the manual shows outside an import statement.
MENTIONED = {
    "tacotron_tf": tacotron_tf.__all__,
    "tacotron_tf.models": [
        *("FastPitch", "Tacotron", "Tacotron2", "SpeakerEncoder"),
        *("SourceFilter", "HiFiGAN", "WaveGlow", "WaveNet", "GriffinLim"),
    ],
    "tacotron_tf.layers.fourier": [],
}


def run(command):
    cli.main(command.split())


def coarse(values):
    """With few distinct values, weights compress well."""
    return np.float32(np.round(values * 16) / 16 + 0.001)


def write_random_voice(name, acoustic, vocoder):
    networks = {}
    for role, preset in {"acoustic": acoustic, "vocoder": vocoder}.items():
        hparams = load_hparams(preset)
        settings = voices.shrunk(config.to_dict(hparams.networks[role]))
        mel = hparams.mel
        if name == "fastpitch":
            settings["width"] = 56  # Only matrices of 4,096 values are quantised.
            # Its ONNX graphs hold Fourier transforms as matrices.
            mel = dataclasses.replace(mel, fft_size=512, window_size=512, hop_size=128, bands=40)
        networks[role] = NetworkSpec(settings, mel)
    spec = dataclasses.replace(voices.tiny_spec(), networks=networks)
    # Many weights start at zero or one, where losing or swapping them would change nothing.
    random, weights = np.random.default_rng(0), voices.with_random_weights(spec).weights
    noisy = {key: coarse(w + random.normal(0, 0.05, w.shape)) for key, w in weights.items()}
    write_voice(name, spec, noisy)


def speak(voice):
    speech = Voice.load(voice).synthesize(TEXT, **OPTIONS)
    soundfile.write(f"speech/{voice}.flac", speech.audio, speech.sample_rate)
    return voice


def freeze_voices():
    write_random_voice("fastpitch", "fastpitch_small", "fastpitch_small")
    write_random_voice("transformer", "fastpitch", "hifigan_small")
    write_random_voice("tacotron2", "tacotron2_small", "hifigan_small")
    run("export --voice fastpitch --output quantised --bits 6 --float16")
    run("export --voice fastpitch --output voice.zip --float16")
    with mock.patch("tacotron_tf.export.onnx.companions.known_words", list):  # CMUdict is large.
        run("export --voice fastpitch --output onnx --format onnx")
    return [
        *map(speak, ("fastpitch", "transformer", "tacotron2", "quantised", "voice.zip", "onnx"))
    ]


def freeze_keras_files():
    import keras

    from tacotron_tf.models import FastPitch, HiFiGAN, SourceFilter, Tacotron2

    classes = {
        "fastpitch": (FastPitch, SourceFilter),
        "transformer": (FastPitch, HiFiGAN),
        "tacotron2": (Tacotron2, HiFiGAN),
    }
    for voice, pair in classes.items():
        for model in (each.from_voice(voice) for each in pair):
            if isinstance(model, FastPitch):  # As after `fit`.
                model.compile(optimizer=keras.optimizers.AdamW(1e-3))
                model.optimizer.build(model.trainable_variables)
            model.save(f"{voice}_{model.role}.keras")


def freeze_book():
    """Stops a book before its second chapter, and finishes another copy of it."""
    from tacotron_tf.workflows.audiobook.spool import Spool

    Path("book.md").write_text("# One\n\nThe cat.\n\n# Two\n\nA dog.\n")
    run(f"{BOOK} whole_book --format flac")

    def add(spool, section, real=Spool.add):
        if section.start:
            raise KeyboardInterrupt
        real(spool, section)

    with mock.patch.object(Spool, "add", add), contextlib.suppress(KeyboardInterrupt, SystemExit):
        run(f"{BOOK} book --format flac")


def write_corpus():
    rows = []
    for index, (name, pitch) in enumerate([*corpora.SPEAKERS.items()][:2] * 3):
        text = " ".join(corpora.sentence(index).split()[1:3]) + "."
        audio = corpora.speak(text, pitch, seed=index, silence=0.08).audio
        soundfile.write(f"corpus/{index}.flac", audio, corpora.RATE)
        rows.append(f"{index}.flac|{name}|{text}\n")
    Path("corpus/list.txt").write_text("".join(rows))


def freeze_run():
    """Stops a run inside its first stage. Gives that stage's losses in a copy that goes on.

    Without dropout, and with every clip in each batch, they depend on the checkpoint alone.
    """
    from tacotron_tf.training.step import TrainStep
    from tacotron_tf.workflows.train.recipe import VoiceRecipe

    settings = voices.shrunk(config.to_dict(load_hparams("fastpitch_small")))
    changes = {key: 0.0 for key in config.flatten(settings) if key.endswith(".dropout")}
    changes |= {f"stages.{stage}.share": 1 for stage in settings["stages"]}
    changes |= {"corpus.skip_mismatched": False, "corpus.validation_share": 0.2}
    changes |= {"optimizer.warmup_steps": 0, "optimizer.learning_rate": 0.02, "data.batch_size": 5}
    changes |= {"training.ema_decay": 0.5, "training.keep_checkpoints": 1}
    changes |= {"training.log_interval": 1, "training.sample_interval": 0}
    settings = config.apply_overrides(settings, changes)
    assert settings["optimizer"]["name"] == "muon"
    Path("model.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))

    def build(recipe, real=VoiceRecipe.build):
        stages = real(recipe)
        for network in (each for stage in stages for each in stage.task.networks.values()):
            network.set_weights([coarse(values) for values in network.get_weights()])
        return stages

    def train_until(last_step):
        def controls(step, state, progress, real=TrainStep.controls):
            if state.step == last_step - 1:
                signal.raise_signal(signal.SIGTERM)
            return real(step, state, progress)

        with (
            mock.patch.object(TrainStep, "controls", controls),
            mock.patch.object(VoiceRecipe, "build", build),
            contextlib.suppress(SystemExit),
        ):
            run(TRAIN)

    train_until(3)
    log = Path("run/train.log")
    log.write_text(log.read_text().replace(f"{Path.cwd()}/", ""))
    Path("run/features/report.html").unlink()  # It holds the clips once more.
    for folder in ("tensorboard", "samples"):  # Event files are named after the machine.
        shutil.rmtree(Path("run", folder), ignore_errors=True)
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(".", copy, dirs_exist_ok=True)
        with contextlib.chdir(copy):
            train_until(6)
            rows = list(map(json.loads, Path("run/metrics.jsonl").read_text().splitlines()))
    return [row["loss"] for row in rows if row.get("split") == "train"]


def documented_names():
    names = {module: set(each) for module, each in MENTIONED.items()}
    for path in [
        CHECKOUT / "README.md",
        *CHECKOUT.glob("docs/*.md"),
        *CHECKOUT.glob("examples/*.py"),
    ]:
        for module, listed in re.findall(
            r"from (tacotron_tf\S*) import ([\w, ]+)", path.read_text()
        ):
            names.setdefault(module, set()).update(listed.replace(",", " ").split())
    return {module: sorted(names[module]) for module in sorted(names)}


def interface():
    flags = {name: cli.Flags() for name in cli.COMMANDS}
    for name, own in flags.items():
        cli._command(name).define(own)
    presets = sorted(path.stem for path in CHECKOUT.glob("hparams/*.yaml"))
    keys = {key for name in presets for key in config.flatten(config.to_dict(load_hparams(name)))}
    return {
        "flags": {name: sorted(own._values) for name, own in flags.items()},
        "presets": presets,
        "settings": sorted(keys),
        "names": documented_names(),
    }


def freeze():
    for name in ("corpus", "speech"):
        Path(name).mkdir()
    release = interface() | {"text": TEXT, "options": OPTIONS, "voices": freeze_voices()}
    freeze_keras_files()
    freeze_book()
    write_corpus()
    return release | {"book": BOOK, "train": TRAIN, "losses": freeze_run()}


if __name__ == "__main__":
    load_tensorflow()
    stem = Path(__file__).resolve().with_name("e33f957")
    # From within the folder, so that no stored path is absolute.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        stem.with_suffix(".json").write_text(json.dumps(freeze(), indent=1) + "\n")
        shutil.make_archive(str(stem), "xztar", owner="root", group="root")
