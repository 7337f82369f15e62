import shutil

import numpy as np
import pytest

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import read_voice
from tests.voices import stored_voice, tiny_voice, voice_folder


def export(*flags, voice=None):
    main(["export", f"--voice={voice or voice_folder()}", *flags])


def test_a_run_becomes_a_small_folder_that_speaks_without_it(tmp_path, capsys):
    run, output = tmp_path / "run", tmp_path / "shipped"
    shutil.copytree(voice_folder(), run / "voice")
    (run / "checkpoints").mkdir()
    export(f"--output={output}", "--format=voice", "--float16", "--credit=By Ann.", voice=run)
    shutil.rmtree(run)

    assert capsys.readouterr().out.strip() == str(output)
    assert sorted(path.suffix for path in output.iterdir()) == [".json", ".npz"]
    voice = Voice.load(output)
    assert voice.credit == "By Ann.\nRandom weights."
    rounded, exact = (each.synthesize("Hello.").mel for each in (voice, tiny_voice()))
    assert 0 < np.abs(rounded - exact).max() < 0.05


@pytest.mark.parametrize("name", ["small", "small.zip"])
def test_a_quantised_voice_is_smaller_and_sounds_nearly_the_same(tmp_path, name):
    exact = tmp_path / "exact.zip"
    export(f"--output={exact}", voice="en-fast")
    export(f"--output={tmp_path / name}", "--bits=7", "--float16", voice=exact)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path != exact]
    assert sum(path.stat().st_size for path in files) < 1.4e6  # A byte for each weight.
    read = read_voice(tmp_path / name).weights
    for key, array in read_voice(exact).weights.items():
        assert np.linalg.norm(read[key] - array) <= 0.04 * np.linalg.norm(array)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bits=0"], "from 4 to 8, not 0"),
        (["--bits=9"], "from 4 to 8, not 9"),
        (["--bits=8", "--format=litert"], "only with --format voice"),
    ],
)
def test_bits_that_cannot_be_stored_are_refused(tmp_path, flags, message):
    with pytest.raises(SystemExit, match=message):
        export(f"--output={tmp_path}/out", *flags)
    assert not (tmp_path / "out").exists()


def test_a_lexicon_travels_with_the_export(tmp_path):
    (tmp_path / "words.txt").write_text("gif JH IH1 F\n")
    export(f"--output={tmp_path / 'v'}", f"--lexicon={tmp_path / 'words.txt'}")
    own = stored_voice().spec.text.lexicon
    assert read_voice(tmp_path / "v").spec.text.lexicon == (*own, "gif JH IH1 F")


def test_a_voice_is_replaced_only_when_asked(tmp_path):
    export(f"--output={tmp_path}")
    with pytest.raises(SystemExit, match="--overwrite"):
        export(f"--output={tmp_path}", "--vocoder=griffin_lim")
    assert "vocoder" in read_voice(tmp_path).spec.networks
    export(f"--output={tmp_path}", "--vocoder=griffin_lim", "--overwrite")
    assert "vocoder" not in read_voice(tmp_path).spec.networks


@pytest.mark.parametrize("kind", ["voice", "litert", "savedmodel"])
def test_other_files_are_never_replaced(tmp_path, kind):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SystemExit, match=r"notes\.txt"):
        export(f"--output={notes}", f"--format={kind}", "--overwrite")
    assert notes.read_text() == "mine"


def test_speakers_are_reordered_and_each_keeps_their_sound(tmp_path):
    first, second = (speaker.name for speaker in stored_voice().spec.speakers)
    export(f"--output={tmp_path}/out", f"--speakers={second}, *")
    voice = Voice.load(tmp_path / "out")
    for asked, speaker in [(None, second), (first, first)]:
        expected = tiny_voice().synthesize("The cat.", speaker=speaker).audio
        np.testing.assert_allclose(voice.synthesize("The cat.", speaker=asked).audio, expected)


@pytest.mark.parametrize(
    ("speakers", "cause"),
    [("anne,*", "no speaker 'anne'"), ("bob,bob", "twice"), ("bob", "at least two")],
)
def test_a_wrong_choice_of_speakers_is_refused(tmp_path, speakers, cause):
    with pytest.raises(SystemExit, match=cause):
        export(f"--output={tmp_path}/out", f"--speakers={speakers}")
    assert not (tmp_path / "out").exists()
