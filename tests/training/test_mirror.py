import shutil

import pytest

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.formats.voice_folder import BUNDLED
from tacotron_tf.io.remote import Remote
from tacotron_tf.training.callbacks import mirror
from tests.damage import contents
from tests.training import toy
from tests.training.seaweed import Seaweed, wait_until

SETTINGS = {"checkpoint_interval": 10, "keep_checkpoints": 1, "summary_interval": 10}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(mirror, "_RETRY_DELAY", 0.05)


def train(folder, steps, url, *callbacks):
    toy.train(folder, steps, *callbacks, training=SETTINGS, launch={"mirror": str(url)})


def survive_an_outage_and_move(folder, url, go_down, come_up, caplog):
    def recover(_):
        wait_until(lambda: "will be retried" in caplog.text)
        come_up()

    train(folder / "old", 60, url, toy.At(5, lambda _: go_down()), toy.At(45, recover))
    here = {path.name for path in (folder / "old" / "checkpoints").iterdir()}
    assert set(Remote(str(url)).names("checkpoints")) == here
    assert 0 not in toy.saved(folder / "old")

    train(folder / "new", 70, url)
    toy.train(folder / "old", 70, training=SETTINGS)
    toy.assert_identical(toy.tensors(folder / "new"), toy.tensors(folder / "old"))
    assert len(toy.records(folder / "new", split="train")) == 70
    assert len(list((folder / "new" / "tensorboard" / "train").iterdir())) == 2


def test_a_folder_mirror(tmp_path, caplog, monkeypatch):
    def refuse(*_):
        raise OSError("The drive is not mounted.")

    upload = Remote.upload
    survive_an_outage_and_move(
        tmp_path,
        tmp_path / "mirror",
        lambda: monkeypatch.setattr(Remote, "upload", refuse),
        lambda: monkeypatch.setattr(Remote, "upload", upload),
        caplog,
    )
    toy.train(tmp_path / "other", 1)
    with pytest.raises(TrainingError, match="holds another run"):
        train(tmp_path / "other", 2, tmp_path / "mirror")


def test_an_unknown_kind_of_storage_is_refused_without_its_password():
    with pytest.raises(SettingsError, match="nowhere://host/run") as refusal:
        Remote("nowhere://me:hush@host/run?key=hush")
    assert "hush" not in str(refusal.value)


def archive(folder):
    """What people keep of a finished run."""
    shutil.copytree(BUNDLED, folder / "voice")
    (folder / "hparams.yaml").write_text("mel: {}")
    (folder / "metrics.jsonl").write_text('{"step": 9000}\n')
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    toy.train(folder := tmp_path_factory.mktemp("finished") / "run", 2)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def synchronise(folder, url):
    mirror.Mirror(folder, str(url)).close()


def test_an_archived_run_is_replaced_at_neither_end(run, tmp_path):
    before = contents(archive(tmp_path / "archive"))
    for folder in (tmp_path / "new", run):
        with pytest.raises(TrainingError, match="not this run's, such as voice/weights-"):
            train(folder, 3, tmp_path / "archive")
    with pytest.raises(TrainingError, match="holds a voice that the run"):
        synchronise(tmp_path / "archive", run)
    assert contents(tmp_path / "archive") == before


def test_a_mirror_that_lost_its_checkpoints_still_serves_its_own_run(run, tmp_path):
    (copy := tmp_path / "copy" / "samples").mkdir(parents=True)
    (copy / "mine.txt").write_text("mine")
    synchronise(run, copy.parent)
    shutil.rmtree(copy.parent / "checkpoints")
    synchronise(run, copy.parent)
    assert toy.saved(copy.parent) == toy.saved(run)
    assert (copy / "mine.txt").read_text() == "mine"


@pytest.mark.parametrize("uploads", [1, 2, 3, 7])
def test_a_first_copy_that_was_cut_off_stops_neither_this_machine_nor_a_new_one(
    run, tmp_path, monkeypatch, uploads
):
    upload, allowed = Remote.upload, iter(range(uploads))

    def failing(*arguments):
        if next(allowed, None) is None:
            raise OSError("The network is down.")
        upload(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Remote, "upload", failing)
        synchronise(run, tmp_path / "copy")
    synchronise(tmp_path / "new", shutil.copytree(tmp_path / "copy", tmp_path / "twin"))
    synchronise(run, tmp_path / "copy")
    assert toy.saved(tmp_path / "copy") == toy.saved(run)


def test_a_mirror_within_what_it_copies_is_refused(run):
    with pytest.raises(TrainingError, match="lies in the run's own samples"):
        synchronise(run, run / "samples" / "copy")


@pytest.fixture
def server(tmp_path, monkeypatch):
    if not shutil.which("weed"):
        pytest.skip("needs seaweedfs")
    monkeypatch.setattr(pytest.importorskip("s3fs").S3FileSystem, "retries", 1)
    server = Seaweed(tmp_path, monkeypatch)
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.mark.slow
def test_an_s3_mirror(tmp_path, server, caplog):
    url = "s3://runs/toy"
    survive_an_outage_and_move(tmp_path, url, server.stop, server.start, caplog)
    toy.train(tmp_path / "fork", 72, launch={"restore_path": url})
    assert toy.saved(tmp_path / "fork") == [70, 72]
    server.stop()
    with pytest.raises(TrainingError, match="Cannot tell whether s3://runs/toy holds this run"):
        train(tmp_path / "third", 80, url)


@pytest.mark.slow
def test_a_mistyped_bucket_and_credentials_for_one_prefix(run, tmp_path, server, caplog):
    for folder in (tmp_path / "new", run):
        with pytest.raises(SettingsError, match="bucket 'rnus' of s3://rnus/toy does not exist"):
            train(folder, 3, "s3://rnus/toy")
    assert server.client().ls("") == ["runs"]

    server.sign_in("ann")
    with pytest.raises(TrainingError, match="Cannot tell whether s3://runs/bob/toy"):
        synchronise(tmp_path / "new", "s3://runs/bob/toy")
    synchronise(run, "s3://runs/ann")
    synchronise(tmp_path / "new", "s3://runs/ann")
    assert "Denied" not in caplog.text and "is behind" not in caplog.text
    assert contents(tmp_path / "new" / "checkpoints") == contents(run / "checkpoints")
