"""A program that follows a release's manual still finds all that it used. See freeze_*.txt."""

import importlib
import re

import pytest
import tensorflow as tf

from tacotron_tf import Voice, config
from tacotron_tf.cli.main import main
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.server import make_server
from tacotron_tf.workflows.hparams import load_hparams
from tests.release.conftest import described
from tests.servers import client_of

both_releases = pytest.mark.parametrize("commit", ["a4e641b", "e33f957"])


@both_releases
def test_every_command_keeps_its_flags(commit, capsys):
    for command, flags in described(commit)["flags"].items():
        main([command, "--help"])
        assert set(re.findall(r"^  --(\w+)$", capsys.readouterr().out, re.M)) >= set(flags), command


@both_releases
def test_every_preset_and_settings_key_is_there(commit):
    release = described(commit)
    settings = (config.flatten(config.to_dict(load_hparams(name))) for name in release["presets"])
    paths = [key.split(".") for each in settings for key in each]
    keys = {".".join(path[:end]) for path in paths for end in range(1, len(path) + 1)}
    assert set(release["settings"]) - keys == set()


@pytest.mark.parametrize(("path", "names"), described("e33f957")["names"].items())
def test_every_name_that_the_manual_shows_is_there(path, names):
    module = importlib.import_module(path)
    assert [name for name in names if not hasattr(module, name)] == []


def test_every_route_answers(release, among_its_files):
    words = {"text": "The cat."}
    bodies = {"/synthesize": words, "/v1/audio/speech": {"model": "tts-1", "input": "The cat."}}
    with client_of(make_server({"old": Voice.load("voice.tflite")}, Limits())) as client:
        for method, path in release["routes"]:
            given = {"json": bodies[path]} if method == "POST" else {"params": bodies.get(path)}
            assert client.request(method, path, **given).status_code == 200, path


@pytest.mark.slow
@pytest.mark.parametrize("voice", ["fastpitch_small", "source_filter", "speaker_encoder_small"])
def test_a_saved_model_takes_the_same_inputs_and_keeps_its_outputs(release, among_its_files, voice):
    main(["export", f"--voice=voices/{voice}", "--format=savedmodel", f"--output={voice}"])
    signatures = tf.saved_model.load(f"{voice}/1").signatures

    def shapes(specs):
        return {key: [spec.dtype.name, *spec.shape] for key, spec in specs.items()}

    for name, (inputs, outputs) in release["signatures"][voice].items():
        assert shapes(signatures[name].structured_input_signature[1]) == inputs, name
        assert shapes(signatures[name].structured_outputs).items() >= outputs.items(), name
