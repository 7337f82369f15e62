import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.cli.main import main
from tests.voices import recording, tiny_voice, voice_of


@pytest.fixture
def voice():
    return tiny_voice()


def expected(text, **options):
    return pcm16(tiny_voice().synthesize(text, **options).audio)


def samples(path):
    return soundfile.read(path, dtype="int16")[0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"speaker": "bob", "pace": 1.5, "pitch_shift": -2, "volume": 6, "seed": 9},
        {"pitch_invert": True, "pitch_amplify": 2},
        {"pitch_flatten": True},
    ],
)
def test_flags_reach_the_voice(synthesize, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    synthesize("--text=Hello there. Bye.", "--output=new/hello.wav", *flags)
    assert soundfile.info("new/hello.wav").subtype == "PCM_16"
    np.testing.assert_array_equal(
        samples("new/hello.wav"), expected("Hello there. Bye.", **options)
    )


def test_a_folder_gets_a_file_for_each_line_that_is_not_blank(synthesize, tmp_path):
    (tmp_path / "lines.txt").write_bytes("First.\r\n\r\n  \r\nSecond one.\r\n".encode("utf-8-sig"))
    synthesize("--text_file=lines.txt", "--output_dir=out", "--subtitles=vtt")
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["0001.vtt", "0001.wav", "0002.vtt", "0002.wav"]
    np.testing.assert_array_equal(samples("out/0002.wav"), expected("Second one."))


def test_a_line_with_nothing_to_say_keeps_its_number_and_fails_the_command(synthesize, capsys):
    with pytest.raises(SystemExit, match="1 of 3 lines"):
        synthesize("--text=One.\n\n...\nThree.", "--output_dir=.")
    assert "Line 3 has no 0002.wav" in capsys.readouterr().err
    np.testing.assert_array_equal(samples("0003.wav"), expected("Three."))


def test_it_streams_from_standard_input_to_standard_output(synthesize, capsysbinary):
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"Hello there.")))):
        synthesize("--output", "-")
    heard = samples(io.BytesIO(capsysbinary.readouterr().out))
    np.testing.assert_allclose(heard, expected("Hello there."), atol=1)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Needs named pipes and links.")
def test_a_pipe_or_a_link_is_written_through_and_not_replaced(synthesize, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as reader:
        heard = reader.submit(pipe.read_bytes)
        synthesize("--text=Hi.", "--output=pipe")
    np.testing.assert_allclose(samples(io.BytesIO(heard.result())), expected("Hi."), atol=1)
    (tmp_path / "link.wav").symlink_to("target.wav")
    synthesize("--text=Hi.", "--output=link.wav")
    np.testing.assert_array_equal(samples("target.wav"), expected("Hi."))


def test_frames_are_written_for_other_vocoders(synthesize, tmp_path):
    synthesize("--text=One. Two.", "--output=mel.npy")
    np.testing.assert_array_equal(np.load("mel.npy"), tiny_voice().synthesize("One. Two.").mel)
    Voice.load.return_value = voice_of("lpc")
    for kind in ("npy", "f32"):
        synthesize("--text=One. Two.", "--output_dir=.", f"--format={kind}")
    lpc = voice_of("lpc").synthesize("One. Two.").lpc
    np.testing.assert_array_equal(np.load("0001.npy"), lpc)
    np.testing.assert_array_equal(
        np.fromfile("0001.f32", "<f4").reshape(-1, 36)[:, :18], lpc[:, :18]
    )


def test_a_reference_and_style_weights_reach_the_voice(synthesize):
    voice = Voice.load.return_value = voice_of("linear_with_style")
    for flag, options in {
        f"--reference={recording('bob')}": {"reference": recording("bob")},
        "--style_weights=0,1,0,-0.5": {"style_weights": [0, 1, 0, -0.5]},
    }.items():
        synthesize("--text=Hi.", "--output=a.npy", flag)
        np.testing.assert_array_equal(np.load("a.npy"), voice.synthesize("Hi.", **options).mel)


@pytest.mark.parametrize("output", ["--output=a.wav", "--output_dir=."])
def test_a_sentence_that_was_cut_off_is_named_by_its_line(synthesize, capsys, output):
    Voice.load.return_value = voice_of("lpc")
    synthesize("--text=One.\n\nTwo more.", output)
    assert 'Line 3: the model did not stop by itself in "Two more"' in capsys.readouterr().err


def test_an_argument_that_is_not_utf_8_still_gets_subtitles(synthesize, tmp_path):
    synthesize("--text=Hi \udcff there", "--output=a.pcm", "--subtitles=a.srt")
    assert "there" in (tmp_path / "a.srt").read_text()
    assert (tmp_path / "a.pcm").read_bytes() == expected("Hi there").tobytes()


def test_ssml_gets_subtitles_without_its_markup(synthesize, tmp_path):
    text = '--text=<speak>Wait<break time="2s"/>now!</speak>'
    synthesize(text, "--ssml", "--output=a.flac", "--subtitles=a.json")
    wait, now = json.loads((tmp_path / "a.json").read_text())
    assert (wait["text"], now["text"]) == ("Wait", "now")
    assert wait["end"] + 2 <= now["start"] + 0.01 < soundfile.info("a.flac").duration


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--text=", "--output=a.wav"], "empty"),
        (["--text=?!", "--output=new/a.wav"], "nothing to say"),
        (["--text=Hi"], "--output"),
        (["--text=Hi", "--output=a.wav", "--output_dir=d"], "either"),
        (["--text=Hi", "--output=a.txt"], r"\.wav"),
        (["--text=Hi", "--output=."], "is a folder"),
        (["--text=Hi", "--output=a.wav", "--subtitles=a.doc"], r"\.srt"),
        (["--text=Hi", "--output=a.wav", "--pace=0"], "pace must be"),
        (["--text=Hi", "--output=a.wav", "--speaker=anne"], "Did you mean 'ann'"),
        (["--text=Fine. Oh 😀.", "--output=a.wav", "--strict"], "😀"),
        (["--text=Hi", "--output=a.f32"], "predicts a mel"),
        (["--text=Hi", "--output=a.wav", "--reference=absent.wav"], "absent.wav"),
        (["--text=Hi", "--output=a.wav", f"--reference={__file__}"], "cannot follow a reference"),
        (["--text=Hi", "--output=a.wav", "--style_weights=1,x"], "numbers with commas"),
        (["--text=Hi", "--output=a.wav", "--style_weights=1,0"], "no style tokens"),
        (["--text_file=absent.txt", "--output=a.wav"], "absent.txt"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(synthesize, tmp_path, flags, message):
    with pytest.raises(SystemExit, match=message) as stop:
        synthesize(*flags)
    assert "\n" not in str(stop.value)
    assert not any(tmp_path.iterdir())


def test_a_folder_that_holds_no_voice_is_named(tmp_path):
    with pytest.raises(SystemExit, match="holds no voice"):
        main(["synthesize", f"--voice={tmp_path}", "--text=Hi", f"--output={tmp_path}/a.wav"])
