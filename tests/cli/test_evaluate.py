"""The command, on a run of a few steps and on a voice with random weights."""

import base64
import dataclasses
import io
import json
import re
import shutil

import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.evaluation import scoring
from tacotron_tf.evaluation.candidates import Candidate
from tacotron_tf.evaluation.prompts import ENGLISH_SENTENCES
from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.text.settings import TextSettings
from tests.corpora import prepared_store, write_corpus
from tests.voices import litert_file, stored_voice, voice_folder

DISTANCES = {"mel_cepstral_distortion", "f0_error", "duration_error"}


@pytest.fixture(autouse=True)
def without_extras(monkeypatch, tmp_path):
    monkeypatch.setattr(scoring, "_installed", lambda *packages: False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def evaluate(capsys):
    def call(*flags):
        main(["evaluate", *map(str, flags)])
        return json.loads(capsys.readouterr().out)

    return call


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return prepared_store(tmp_path_factory.mktemp("features"), speakers=2).path


@pytest.fixture(scope="module")
def run(tmp_path_factory, unoptimised_graphs):
    folder = tmp_path_factory.mktemp("runs")
    settings = (
        "acoustic.width=16,vocoder.width=16,data.batch_size=2,stages.polish.share=1e-9,"
        "optimizer.warmup_steps=0,training.ema_decay=0.9,training.keep_checkpoints=9"
    )
    flags = {
        "input": write_corpus(folder / "ann"),
        "run_dir": folder / "run",
        "hparams": settings,
        "max_steps": 9,
        "validation_interval": 2,
        "checkpoint_interval": 2,
        "sample_interval": 0,
    }
    main(["train", *(f"--{name}={value}" for name, value in flags.items())])
    return folder / "run"


def test_a_run_is_measured_on_its_held_out_clips_and_against_an_earlier_checkpoint(run, evaluate):
    early = run / "checkpoints" / "ckpt-2"
    report = evaluate("--voice", run, "--baseline", early, "--max_sentences", 3)
    (held_out,) = FeatureStore.open(run / "features").clips("val")
    assert [row["clip"] for row in report["sentences"]] == [held_out.id, None, None]
    assert report["sentences"][1]["text"] == ENGLISH_SENTENCES.read_text().splitlines()[0]
    ours, theirs, gap = (
        report[key]["mel_cepstral_distortion"] for key in ("voice", "baseline", "against_baseline")
    )
    assert gap["value"] == pytest.approx(ours["value"] - theirs["value"], abs=2e-3) != 0
    assert gap["verdict"] == "too few sentences"
    assert report["voice"]["likeness"]["sentences"] == 3
    assert report["voice"]["likeness"]["value"] < report["likeness_scale"]["own_recordings"]
    assert report["judgement"]["level"] == "bad"
    assert report["training"][0]["stage"] == "acoustic"
    notes = " ".join(report["notes"])
    for part in ("[whisper]", "[opinion]", "Too few recordings (1)", f"{early} has no trained voc"):
        assert part in notes
    assert "trained on" not in notes


def test_a_checkpoint_speaks_as_the_voice_published_with_it(run):
    voice, _ = Candidate.find(str(run / "checkpoints" / "ckpt-9.index")).load()
    np.testing.assert_array_equal(
        voice.synthesize("The cat.").audio, Voice.load(run).synthesize("The cat.").audio
    )


def test_a_damaged_checkpoint_is_named(run, evaluate, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    next(copy.glob("checkpoints/ckpt-2.data*")).write_bytes(b"cut")
    with pytest.raises(SystemExit, match="ckpt-2 is damaged"):
        evaluate("--voice", copy / "checkpoints" / "ckpt-2")


def test_clips_that_an_export_trained_on_are_left_out(run, evaluate, tmp_path, capsys):
    main(["export", "--voice", str(run), "--output", str(tmp_path / "export")])
    capsys.readouterr()
    flags = "--voice", tmp_path / "export", "--max_sentences", 2
    report = evaluate(*flags, "--input", run / "features", "--all_clips")
    (held_out,) = FeatureStore.open(run / "features").clips("val")
    assert [row["clip"] for row in report["sentences"]] == [held_out.id, None]
    assert "Left out 11 clips whose words" in report["notes"][-1]


def test_a_voice_is_no_better_than_itself(features, evaluate):
    voices = "--voice", voice_folder(), "--baseline", voice_folder()
    report = evaluate(*voices, "--input", features, "--all_clips", "--max_sentences", 8)
    gaps = report["against_baseline"]
    assert {name: (gap["value"], gap["verdict"]) for name, gap in gaps.items()} == dict.fromkeys(
        {*DISTANCES, "likeness"}, (0, "within noise")
    )
    assert {row["speaker"] for row in report["sentences"]} == {"ann", "bob"}


def test_each_clip_is_read_by_its_own_speaker(features, evaluate, tmp_path):
    spec, weights = stored_voice()
    ann, bob = spec.speakers
    swapped = dataclasses.replace(ann, name="bob"), dataclasses.replace(bob, name="ann")
    write_voice(tmp_path / "swapped", dataclasses.replace(spec, speakers=swapped), weights)
    voices = "--voice", litert_file(), "--baseline", tmp_path / "swapped"
    clips = "--input", features, "--all_clips", "--speaker", "bob", "--max_sentences", 2
    report = evaluate(*voices, *clips)
    assert {row["speaker"] for row in report["sentences"]} == {"bob"}
    assert report["against_baseline"]["f0_error"]["value"] < -5


def test_the_page_plays_the_worst_sentence_first(evaluate, monkeypatch, tmp_path):
    heard = iter(["One two.", "<b>Tree</b> for five."])
    models = scoring.Scorers("stand-in", lambda audio: next(heard), lambda audio: 3.0)
    monkeypatch.setattr(scoring.Scorers, "load", lambda *arguments: models)
    (tmp_path / "lines.txt").write_text("One, two.\n\nOne, two.\nThree <i> five.\n")
    report = evaluate("--voice", voice_folder(), "--text_file", "lines.txt")
    assert [row["voice"]["word_errors"] for row in report["sentences"]] == [0, 100]
    assert report["voice"]["opinion_score"] == {"value": 3, "margin": None, "sentences": 2}

    page = (tmp_path / "evaluation.html").read_text("utf-8")
    assert page.index("Three &lt;i&gt; five.") < page.index("One, two.")
    assert "<b>Tree" not in page
    sources = re.findall(r'src="([^"]*)"', page)
    assert all(source.startswith("data:") for source in sources)
    audio, _ = soundfile.read(io.BytesIO(base64.b64decode(sources[0].partition(",")[2])))
    spoken = Voice.load(voice_folder()).synthesize("Three <i> five.").audio
    np.testing.assert_allclose(audio, spoken, atol=1e-4)


def test_only_an_earlier_evaluation_is_replaced(evaluate, tmp_path):
    flags, page = ("--voice", litert_file(), "--max_sentences"), tmp_path / "evaluation.html"
    evaluate(*flags, 1)
    evaluate(*flags, 2)
    assert "first 2 of 2" in page.read_text("utf-8")
    page.write_text("Mine.")
    with pytest.raises(SystemExit, match="is no evaluation"):
        evaluate(*flags, 1)
    assert page.read_text() == "Mine."


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--baseline absent", "absent does not exist"),
        ("--baseline {run}/checkpoints/ckpt-77", "has no ckpt-77. Choose from: .*ckpt-2"),
        ("--baseline swedish", "speaks 'en' and swedish 'sv'"),
        ("--baseline vocoder", "holds only a vocoder"),
        ("--voice swedish", "no sentences in 'sv'"),
        ("--input .", "holds no features"),
        ("--input {run}/features --speaker bob", "holds out no transcribed clips of bob"),
        ("--all_clips", "features that --input names"),
        ("--speaker bobb", "Did you mean 'bob'"),
        ("--text_file empty.txt", "empty.txt is empty"),
        ("--text_file marks.txt", "line 2, has no words"),
        ("--output .", "is no evaluation"),
        ("--output empty.txt/page.html", "empty.txt is a file"),
        ("--max_sentences 0", "max_sentences"),
        ("--baseline=", "--baseline is empty"),
    ],
)
def test_mistakes_are_named(run, evaluate, tmp_path, flags, message):
    spec, weights = stored_voice()
    write_voice("swedish", dataclasses.replace(spec, text=TextSettings("sv")), weights)
    write_voice("vocoder", dataclasses.replace(spec, networks={"vocoder": spec.vocoder}), weights)
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "marks.txt").write_text("Good.\n...\n")
    with pytest.raises(SystemExit, match=message):
        evaluate("--voice", voice_folder(), *(flag.format(run=run) for flag in flags.split()))
    assert not (tmp_path / "evaluation.html").exists()
