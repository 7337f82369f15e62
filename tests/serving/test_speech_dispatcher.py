"""The module file, in a real speech-dispatcher whose player writes to a file."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tacotron_tf.audio.io.encoding import pcm16
from tests.voices import tiny_voice

MODULE = Path(__file__).parents[2] / "scripts" / "tacotron-tf-generic.conf"
TEXT = 'Ann\'s café took $4.50, said Dr. Lee. `true` "Really?"'

pytestmark = pytest.mark.skipif(
    not (shutil.which("spd-say") and shutil.which("curl")), reason="Needs speech-dispatcher."
)


@pytest.fixture
def environment(client, tmp_path):
    module = MODULE.read_text().replace("$PLAY_COMMAND", f"cat > {tmp_path}/heard.wav")
    module = module.replace(":9000", f":{client.base_url.port}")
    config = tmp_path / "speech-dispatcher"
    (config / "modules").mkdir(parents=True)
    (config / "modules" / MODULE.name).write_text(module)
    (config / "speechd.conf").write_text('AudioOutputMethod "libao"\n')
    (tmp_path / ".libao").write_text("default_driver=null\n")
    socket = tmp_path / "socket"
    environment = os.environ | {"SPEECHD_ADDRESS": f"unix_socket:{socket}"}
    environment |= dict.fromkeys(
        ("HOME", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(tmp_path)
    )
    flags = ["--run-single", "--socket-path", socket]
    with subprocess.Popen(["speech-dispatcher", *flags], env=environment) as daemon:
        try:
            while not socket.exists():
                assert daemon.poll() is None
                time.sleep(0.05)
            yield environment | {"LC_ALL": "C.UTF-8"}
        finally:
            daemon.terminate()


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--language", "en-US"], {}),
        (["--language", "sv"], {}),  # The file does not list it.
        (["--rate", "50", "--pitch", "-25"], {"pace": 2, "pitch_shift": -3}),
    ],
)
def test_spd_say_gives_the_librarys_audio(environment, tmp_path, flags, options):
    say = ["spd-say", "--wait", "--output-module", MODULE.stem]
    subprocess.run([*say, *flags, TEXT], env=environment, check=True, timeout=60)
    heard = np.fromfile(tmp_path / "heard.wav", "<i2", offset=44)
    expected = pcm16(tiny_voice().synthesize(TEXT, **options).audio)
    np.testing.assert_allclose(heard, expected, atol=1)


@pytest.mark.parametrize("text", ["•", "..."])
def test_what_the_server_refuses_goes_to_espeak_and_never_fails(client, tmp_path, text):
    """As version 0.12 runs the command, which ends the module on a failure anywhere in it."""
    quoted = re.search(r'(?s)GenericExecuteSynth \\\n"(.*?)"\n', MODULE.read_text())[1]
    command = re.sub(r"\\(['\"])|\\\n", r"\1", quoted)
    fields = {"$DATA": text, "$RATE": "0", "$PITCH": "0", "$PLAY_COMMAND": "cat"}
    for name, value in (fields | {":9000": f":{client.base_url.port}"}).items():
        command = command.replace(name, value)
    command = f"set -o pipefail; espeak-ng() {{ cat; false; }}; {command}"
    assert subprocess.check_output(["bash", "-c", command]).decode() == text
