"""Made a4e641b.json and a4e641b.tar.xz: what that release offers, stores and says.

Never make them with later code. Run this in a checkout of that commit, whose modules it imports:

    PYTHONPATH=. python PATH/TO/freeze_a4e641b.py
"""

import contextlib
import dataclasses
import json
import shutil
import signal
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
import yaml
from tacotron_tf.voice.folder import write_voice
from tacotron_tf.voice.spec import NetworkSpec

from tacotron_tf import Voice, config
from tacotron_tf.cli import main as cli
from tacotron_tf.serving.app import create_app
from tacotron_tf.serving.limits import Limits
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.workflows.hparams import load_hparams, presets
from tests import corpora, voices

LIKE_CLIP = {"reference": "corpus/0.flac"}
LOUD = {"volume": 20}  # Or a quiet voice could change much within the tolerance.
ENCODERS = ("speaker_encoder", "speaker_encoder_lstm", "speaker_encoder_small")
# Each voice's presets, for its acoustic model, vocoder and encoder, and the options it speaks with.
VOICES = {
    "fastpitch_small": (["fastpitch_small"] * 2, {"speaker": "bob", "pitch_shift": 2, **LOUD}),
    "fastpitch": (["fastpitch", "hifigan_v1"], {"pace": 1.2, "pitch_amplify": 1.5, "volume": 14}),
    "with_encoder": (["fastpitch", "fastpitch", "speaker_encoder_small"], LIKE_CLIP | LOUD),
    "tacotron": (["tacotron"], {}),
    "tacotron_lpc": (["tacotron_lpc"], LOUD),
    "tacotron_small": (["tacotron_small", "wavenet"], {"speaker": "bob"}),
    "tacotron2": (["tacotron2", "waveglow"], {"seed": 3}),
    "tacotron_style": (["tacotron_style_small", "hifigan_v3"], LIKE_CLIP | LOUD),
    "tacotron_print": (["tacotron_print_small", "hifigan_small"], LIKE_CLIP),
}
TRAIN = "train --input corpus/list.txt --run_dir run --model model.yaml --devices cpu --max_steps"


def run(command):
    cli.main(command.split())


def write_corpus():
    rows = []
    for index, (name, pitch) in enumerate([*corpora.SPEAKERS.items()][:2] * 3):
        text = " ".join(corpora.sentence(index).split()[1:4]) + "."
        audio = corpora.speak(text, pitch, seed=index, silence=0.08).audio
        soundfile.write(f"corpus/{index}.flac", audio, corpora.RATE)
        rows.append(f"{index}.flac|{name}|{text}\n")
    Path("corpus/list.txt").write_text("".join(rows))


def coarse(values):
    """With few distinct values, weights compress well."""
    return np.float32(np.round(values * 16) / 16 + 0.001)


def write_random_voice(name, by_role):
    networks = {}
    for role, preset in by_role.items():
        hparams = load_hparams(preset)
        settings = voices.shrunk(config.to_dict(hparams.networks[role]))
        if role == "acoustic" and "encoder" in by_role:
            settings["identity"]["embedding"] = 8
        if preset == "tacotron":  # Its own scale would make it all but silent.
            settings |= {"feature_mean": -2.0, "feature_scale": 3.0}
        bands = 12 if name == "tacotron2" else hparams.mel.bands  # WaveGlow grows by their square.
        networks[role] = NetworkSpec(settings, dataclasses.replace(hparams.mel, bands=bands))
    spec = dataclasses.replace(voices.tiny_spec(), networks=networks)
    # Many weights start at zero or one, where losing or swapping them would change nothing.
    random, weights = np.random.default_rng(0), voices.with_random_weights(spec).weights
    noisy = {key: coarse(w + random.normal(0, 0.05, w.shape)) for key, w in weights.items()}
    write_voice(Path("voices", name), spec, noisy)


def speak(name, voice, text, options):
    speech = Voice.load(voice).synthesize(text, **options)
    soundfile.write(f"speech/{name}.flac", speech.audio, speech.sample_rate)
    return {"voice": voice, "text": text, "options": options}


def freeze_voices():
    cases = {}
    for name, (sources, options) in VOICES.items():
        roles = ("acoustic", "vocoder", "encoder")
        write_random_voice(name, dict(zip(roles, sources, strict=False)))
        cases[name] = speak(name, f"voices/{name}", "The cat.", options)
    run("export --voice voices/fastpitch_small --format litert --output voice.tflite")
    cases["litert"] = speak("litert", "voice.tflite", "The cat.", {"speaker": "bob", **LOUD})
    cases["bundled"] = speak("bundled", "bundled", "The old king saw rain. Was it cold?", {})
    cases["bundled_fast"] = speak("bundled_fast", "bundled", "My fox likes jam.", {"pace": 1.4})
    for name in ENCODERS:
        write_random_voice(name, {"encoder": name})
        run(f"embed --encoder voices/{name} --input corpus --output embeddings/{name}.npz")
    write_random_voice("source_filter", {"vocoder": "fastpitch_small"})
    return cases


def freeze_run():
    """Stops a run as its first stage ends. Gives the losses of a copy that is given more steps."""
    from tacotron_tf.training.stage_runner import StageRunner

    from tacotron_tf.workflows.train.recipe import VoiceRecipe

    settings = voices.shrunk(config.to_dict(load_hparams("fastpitch_small")))
    changes = {key: 0.0 for key in config.flatten(settings) if key.endswith(".dropout")}
    changes |= {f"stages.{stage}.share": 1 for stage in settings["stages"]}
    changes |= {"corpus.skip_mismatched": False, "corpus.validation_share": 0.2}
    changes |= {"optimizer.warmup_steps": 0, "optimizer.learning_rate": 0.02, "data.batch_size": 2}
    changes |= {"training.ema_decay": 0.5, "training.keep_checkpoints": 1}
    changes |= {"training.log_interval": 1, "training.sample_interval": 0}
    settings = config.apply_overrides(settings, changes)
    Path("model.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))

    def controls(runner, state, progress, real=StageRunner.controls):
        if state.step == 1 and progress < 1:
            signal.raise_signal(signal.SIGTERM)
        return real(runner, state, progress)

    def build(recipe, real=VoiceRecipe.build):
        stages = real(recipe)
        for network in (each for stage in stages for each in stage.task.networks.values()):
            network.set_weights([coarse(values) for values in network.get_weights()])
        return stages

    with (
        mock.patch.object(StageRunner, "controls", controls),
        mock.patch.object(VoiceRecipe, "build", build),
        contextlib.suppress(SystemExit),
    ):
        run(f"{TRAIN} 6")
    log = Path("run/train.log")
    log.write_text(log.read_text().replace(f"{Path.cwd()}/", ""))
    for folder in ("tensorboard", "samples"):  # Event files are named after the machine.
        shutil.rmtree(Path("run", folder), ignore_errors=True)
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(".", copy, dirs_exist_ok=True)
        with contextlib.chdir(copy):
            run(f"{TRAIN} 15")
            rows = list(map(json.loads, Path("run/metrics.jsonl").read_text().splitlines()))
    return [
        row["loss"] for row in rows if (row.get("split"), row.get("stage")) == ("train", "acoustic")
    ]


def signatures(voice):
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as folder:
        run(f"export --voice voices/{voice} --format savedmodel --output {folder}")
        functions = tf.saved_model.load(f"{folder}/1").signatures
        return {
            name: [
                {key: [spec.dtype.name, *spec.shape] for key, spec in specs.items()}
                for specs in (function.structured_input_signature[1], function.structured_outputs)
            ]
            for name, function in functions.items()
        }


def interface():
    flags = {name: cli.Flags() for name in cli.COMMANDS}
    for name, own in flags.items():
        cli._command(name).define(own)
    keys = {key for name in presets() for key in config.flatten(config.to_dict(load_hparams(name)))}
    routes = create_app({"voice": Voice.load("voice.tflite")}, Limits())._app.routes
    return {
        "flags": {name: sorted(own._values) for name, own in flags.items()},
        "presets": sorted(presets()),
        "settings": sorted(keys),
        "routes": sorted([m, each.path] for each in routes for m in getattr(each, "methods", ())),
        "signatures": {n: signatures(n) for n in ("fastpitch_small", "source_filter", ENCODERS[2])},
    }


def freeze():
    for name in ("corpus", "speech", "embeddings"):
        Path(name).mkdir()
    write_corpus()
    release = {"speech": freeze_voices(), "train": TRAIN, "losses": freeze_run()}
    run("extract --voice run --input run/features --output teacher --write durations,teacher_mel")
    release["evaluate"] = "evaluate --voice run --whisper none --max_sentences 1"
    with Path("evaluation.json").open("w") as file, contextlib.redirect_stdout(file):
        run(release["evaluate"])
    Path("evaluation.html").unlink()
    return release | interface()


if __name__ == "__main__":
    load_tensorflow()
    stem = Path(__file__).resolve().with_name("a4e641b")
    # From within the folder, so that no stored path is absolute.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        stem.with_suffix(".json").write_text(json.dumps(freeze(), indent=1) + "\n")
        shutil.make_archive(str(stem), "xztar", owner="root", group="root")
