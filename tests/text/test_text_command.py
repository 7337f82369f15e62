import dataclasses
import os
import subprocess
import sys

import pytest

from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tests.voices import tiny_spec


def run(capsys, *arguments):
    main(["text", *arguments])
    return capsys.readouterr()


def test_a_line_for_a_line(capsys):
    out, err = run(capsys, "--text", "\nIt is $2. Go!\n\n你好\nNo. 5\n")
    assert out == "\nit is two dollars. go!\n\n\nnumber five.\n"
    assert "Line 4" in err


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--symbols", "--text", "Hi you"], "HH AY1 / Y UW1 ."),
        (["--symbols", "--mode", "characters", "--text", "2"], "t w o ."),
        (["--language", "de", "--text", "am 3. Mai"], "am dritten mai."),
        (["--ssml", "--text", '<speak>\n<sub alias="two">II</sub>\n</speak>'], "two."),
    ],
)
def test_flags(capsys, arguments, expected):
    assert run(capsys, *arguments).out == expected + "\n"


def test_files(capsys, tmp_path):
    text, lexicon = tmp_path / "text.txt", tmp_path / "lexicon.txt"
    text.write_text("It’s SQL.\r\n", "utf-16", newline="")
    lexicon.write_text("SQL = sequel")
    assert run(capsys, f"--text_file={text}", f"--lexicon={lexicon}").out == "it's sequel.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text", ""], "nothing to say"),
        (["--text", "a 😀", "--strict"], "cannot read '😀'"),
        (["--text", "a", "--text_file", "b"], "not both"),
        (["--text_file", "absent.txt"], "Cannot read absent.txt"),
        (["--text", "a", "--voice", "v", "--language", "de"], "its own language"),
    ],
)
def test_mistakes(capsys, arguments, message):
    with pytest.raises(SystemExit, match=message):
        run(capsys, *arguments)


def test_standard_input_in_any_locale_without_heavy_imports():
    program = (
        "import sys; from tacotron_tf.cli.main import main; main(['text']);"
        "assert not {'tensorflow', 'scipy', 'librosa', 'pypinyin'} & set(sys.modules)"
    )
    environment = {**os.environ, "LC_ALL": "C", "PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        [sys.executable, "-c", program],
        input="It’s a zorbly café".encode(),
        capture_output=True,
        env=environment,
        check=True,
    )
    assert result.stdout.strip() == b"it's a zorbly cafe."


def test_a_voice_brings_its_own_front_end(capsys, tmp_path):
    settings = TextSettings("de", lexicon=("Team = tiem",))
    spec = dataclasses.replace(tiny_spec(), text=settings, symbols=SymbolTable(tuple("_^ .eimt")))
    write_voice(tmp_path / "voice", spec, {})
    out, err = run(capsys, f"--voice={tmp_path / 'voice'}", "--symbols", "--text", "Team mit 1")
    assert out == "t i e m / m i t / e i .\n"
    assert "'n', 's'" in err


def test_whole_reads_across_lines_as_synthesize_does(capsys):
    assert run(capsys, "--whole", "--text=$5\nmillion\n\nNo").out == "five million dollars.\nno.\n"
    assert run(capsys, "--whole", "--text=<speak>Hi</speak>").out == "hi.\n"
    assert run(capsys, "--text=A remark-\nable day\nNo").out == "a remarkable day.\n\nno.\n"


def test_the_ending_of_the_file_gives_its_format(capsys, tmp_path):
    (path := tmp_path / "notes.md").write_text("[Go](on)")
    assert run(capsys, f"--text_file={path}") == ("go.\n", "Warning: Left out 1 link address.\n")
    assert run(capsys, f"--text_file={path}", "--text_format=plain").out == "go, on.\n"
