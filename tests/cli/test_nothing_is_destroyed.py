"""Every command that writes, aimed at someone's own files and at its own inputs."""

import os
import shutil

import pytest

from tacotron_tf.cli.main import COMMANDS, main
from tacotron_tf.formats.voice_folder import read_voice
from tests import checkpoints
from tests.corpora import prepared_store
from tests.damage import contents
from tests.pytorch_files import save
from tests.voices import folder_of, recording, voice_folder

READ_ONLY = {"text", "serve", "voices"}
# Someone's own, with the names that our folders use.
FOREIGN = (
    *("notes.txt", "hparams.yaml", "journal.jsonl", "features.jsonl", "report.html", "voice.json"),
    *("weights-best.npz", "cuts/mine/take.wav", "mel/take.npy", "checkpoints/ckpt-1.index"),
    *("archive.zip", "metadata.csv", "model.onnx", "tokens.txt"),
)
SPEAK = "synthesize --voice run --text Hi."
TRAIN = "train --input features --max_steps 1"

REFUSED = {
    "prepare --input corpus --output theirs": "holds other files",
    "prepare --input corpus --output corpus": "holds other files",
    "prepare --input corpus --output run/checkpoints": "part of the run",
    "prepare --input corpus --draft corpus/metadata.csv": "exists",
    "extract --voice voice --input features --output theirs": "a new folder",
    "extract --voice voice --input features --output features": "holds a corpus",
    "extract --voice voice --input features --output voice": "holds other files",
    f"{TRAIN} --run_dir theirs": "theirs",
    f"{TRAIN} --run_dir new --mirror theirs": "not this run's",
    f"{TRAIN} --run_dir new --mirror run": "not this run's",
    "record --output theirs --port 0": "holds other files",
    "record --output corpus --port 0": "holds other files",
    "demo --output theirs": "is no demo",
    "synthesize --text_file book.txt --output book.txt --format wav": "holds text",
    "synthesize --text_file book.txt --output link.m4b": "is the input",
    "synthesize --text_file book.txt --output link.wav": "is the input",
    "synthesize --text_file story.json --output a.wav --subtitles story.json": "is the input",
    f"{SPEAK} --output theirs/notes.txt --format wav": "holds text",
    f"{SPEAK} --output clip.wav --reference clip.wav": "is the input",
    f"{SPEAK} --output a.json --format wav --subtitles ./a.json": "would both write",
    f"{SPEAK} --output a.wav --subtitles voice/voice.json": "part of the voice",
    f"{SPEAK} --output a.wav --subtitles run/checkpoints/ckpt-1.json": "part of the run",
    f"{SPEAK} --output a.wav --subtitles features/report.json": "part of the feature store",
    f"{SPEAK} --output book.txt/a.wav": "is a file",
    f"{SPEAK} --output_dir lines --lexicon lines/0001.srt --subtitles srt": "is the input",
    "vocode --voice voice --input clip.wav --output clip.wav": "is the input",
    "vocode --voice voice --input corpus/wavs --output_dir corpus/wavs": "holds the inputs",
    "embed --encoder encoder --input clip.wav --output {weights} --overwrite": "part of the voice",
    "embed --encoder encoder --input clip.wav --output theirs/weights-best.npz": "--overwrite",
    "evaluate --voice voice --output theirs/report.html": "is no evaluation",
    "evaluate --voice voice --text_file book.txt --output book.txt": "is the input",
    "evaluate --voice voice --output features/report.html": "part of the feature store",
    "export --voice voice --output theirs --overwrite": "something else",
    "export --voice voice --output theirs/archive.zip --overwrite": "something else",
    "export --voice voice --output theirs/notes.txt --format litert --overwrite": "something else",
    "export --voice voice --output theirs --format onnx --overwrite": "something else",
    "export --voice voice --output voice --float16 --overwrite": "is the input",
    "export --voice voice --output voice --bits 8 --overwrite": "is the input",
    "export --voice voice --output run/voice --overwrite": "part of the run",
    "import --input model.pt --output theirs": "already holds",
    "import --input model.pt --output model.pt": "is the input",
}
HARMLESS = (
    f"{SPEAK} --output run/hello.wav --subtitles voice/hello.json",
    f"{SPEAK} --output_dir theirs",
    "vocode --voice voice --input clip.wav --output_dir theirs",
    "export --voice voice --output voice --overwrite",
    "export --voice run --output run/shipped",
    "export --voice voice --output theirs/mine.zip",
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    prepared_store(root, clips=4)
    for name in ("voice", "run/voice"):
        shutil.copytree(voice_folder(), root / name)
    shutil.copytree(folder_of("encoder"), root / "encoder")
    shutil.copy(recording("ann"), root / "clip.wav")
    save(root / "model.pt", {"state_dict": checkpoints.hifigan()})
    texts = [f"theirs/{name}" for name in FOREIGN]
    texts += ["book.txt", "story.json", "run/hparams.yaml", "run/train.log"]
    for name in texts:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("My own words.\n")
    (root / "lines").mkdir()
    (root / "lines/0001.srt").write_text("gif JH IH1 F\n")
    return root


@pytest.fixture
def here(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "here"))
    os.link("book.txt", "link.wav")
    os.link("book.txt", "link.m4b")
    return tmp_path / "here"


def run(command, here):
    main(command.format(weights=next(here.glob("encoder/*.npz"))).split())


def test_every_command_that_writes_is_tried():
    assert {command.split()[0] for command in REFUSED} == set(COMMANDS) - READ_ONLY


@pytest.mark.parametrize("command", REFUSED)
def test_a_command_that_would_destroy_something_is_refused_before_it_writes(here, command):
    if command.endswith(".m4b"):
        pytest.importorskip("av")
    before = contents(here)
    with pytest.raises(SystemExit, match=REFUSED[command]):
        run(command, here)
    assert contents(here) == before


@pytest.mark.slow
@pytest.mark.parametrize("command", HARMLESS)
def test_a_command_may_add_to_any_folder(here, command):
    before = contents(here)
    run(command, here)
    assert contents(here).items() >= before.items()


def test_a_voice_takes_a_credit_in_place_and_other_weights_beside_it_stay(here):
    (here / "voice" / "weights-best.npz").write_text("mine")
    run("export --voice voice --output voice --credit Ann --overwrite", here)
    assert read_voice("voice").spec.credit.startswith("Ann\n")
    assert (here / "voice" / "weights-best.npz").read_text() == "mine"


def test_prepare_cleans_its_own_store_of_its_own_files_only(here):
    theirs = ["cuts/mine/take.wav", f"cuts/{'0' * 24}/notes.txt", "streams/mel/00/mine.npy"]
    ours = [f"streams/mel/00/{'0' * 24}.npy", "streams/f0/00/.partial-1"]
    for name in theirs + ours:
        (here / "features" / name).parent.mkdir(parents=True, exist_ok=True)
        (here / "features" / name).touch()
    run("prepare --input corpus --output features", here)
    assert [name for name in theirs + ours if (here / "features" / name).exists()] == theirs


def test_a_file_that_cannot_be_vocoded_keeps_no_earlier_audio(here):
    (here / "sounds").mkdir()
    shutil.copy("clip.wav", "sounds")
    (here / "clip.npy").write_text("damaged")
    with pytest.raises(SystemExit, match="1 of 1 files"):
        run("vocode --voice voice --input clip.npy --output_dir sounds", here)
    assert not contents(here / "sounds")


def test_a_line_that_fails_keeps_no_audio_of_an_earlier_text(here):
    command = "synthesize --voice voice --text_file book.txt --output_dir speech --subtitles srt"
    (here / "book.txt").write_text("One.\nTwo.\n")
    run(command, here)
    (here / "book.txt").write_text("One.\n...\n")
    with pytest.raises(SystemExit, match="1 of 2 lines"):
        run(command, here)
    assert sorted(contents(here / "speech")) == ["0001.srt", "0001.wav"]
