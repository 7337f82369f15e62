"""The recording page in Chromium and Firefox."""

import base64
import contextlib
import io
import shlex
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import soundfile

from tacotron_tf import Voice
from tests.browser import (
    Tab,
    assert_readable_on_a_phone,
    chromium,
    chromium_tab,
    expect,
    firefox_tab,
)
from tests.servers import command

pytestmark = pytest.mark.slow

# Chromium's own file microphone cannot be cued, so for many sentences the test plays into a stream.
CUED_MICROPHONE = """() => {
const studio = new AudioContext({ sampleRate: 44100 });
const output = studio.createMediaStreamDestination();
window.unplug = () => output.stream.getTracks()[0].dispatchEvent(new Event("ended"));
navigator.mediaDevices.getUserMedia = async () => (await studio.resume(), output.stream);
const silence = new ConstantSourceNode(studio, { offset: 0 });
silence.connect(output);
silence.start();
window.say = async (wav) => {
  const bytes = Uint8Array.from(atob(wav), (c) => c.charCodeAt(0));
  const buffer = await studio.decodeAudioData(bytes.buffer);
  const source = new AudioBufferSourceNode(studio, { buffer });
  source.connect(output);
  source.start();
  await new Promise((resolve) => (source.onended = resolve));
};
}"""


# A recorder whose `train` only copies a run that is finished.
REPLAYING = """
import sys
from tacotron_tf.cli.main import main
from tacotron_tf.recording import fine_tuning
copy = "import shutil, sys; shutil.copytree(sys.argv[1], sys.argv[sys.argv.index('--run_dir') + 1])"
fine_tuning._PROGRAM = sys.executable, "-c", copy, sys.argv[1]
main(sys.argv[2:])
"""


@contextlib.contextmanager
def recorder(folder, *flags, port=0, finished_run=None):
    program = finished_run and [sys.executable, "-c", REPLAYING, finished_run]
    flags = f"--output={folder}", f"--port={port}", *flags
    with command("record", *flags, program=program) as (process, address, _):
        yield process, address


@pytest.fixture(scope="module")
def training():
    """The server trains alike for any browser, so only the first does, and leaves its run here."""
    return SimpleNamespace(run=None)


def tab_of(page):
    return Tab(page.goto, page.evaluate, page.keyboard.press)


def press_start(tab, address, script="() => {}"):
    tab.goto(address)
    tab.run(script)
    tab.wait_for("start", "False", "disabled")
    tab.press("Enter")


def open_booth(tab, address, script=CUED_MICROPHONE):
    press_start(tab, address, script)
    tab.wait_for("place", "Sentence")


def read_aloud(tab, say, gain=1):
    wav = io.BytesIO()
    soundfile.write(wav, (gain * say(tab.read("prompt"))).clip(-1, 1), 22050, format="WAV")
    tab.press("Space")
    tab.run("wav => window.say(wav)", base64.b64encode(wav.getvalue()).decode())
    tab.press("Space")


def record_sentences(tab, say, count):
    for _ in range(count):
        read_aloud(tab, say)
        if "sounds fine" not in tab.wait_for("status", "Saved"):
            tab.press("ArrowRight")


@pytest.mark.parametrize("open_tab", [chromium_tab, firefox_tab])
def test_six_sentences_a_repeat_and_a_restart_give_a_voice_to_hear(
    open_tab, real_recordings, training, tmp_path
):
    folder, say = tmp_path / "my voice", real_recordings.get
    (tmp_path / "sentences.txt").write_text("\n".join(real_recordings))
    flags = f"--sentences={tmp_path / 'sentences.txt'}", "--max_minutes=0.03"
    with open_tab() as tab:
        with recorder(folder, *flags) as (server, address):
            open_booth(tab, address)
            read_aloud(tab, say, gain=1 / 25)
            tab.wait_for("status", "too quiet")
            record_sentences(tab, say, 3)
            tab.wait_for("room-remark", "sends no sound")
            server.kill()
        read_aloud(tab, say)
        tab.wait_for("status", "Keep this tab open")

        with recorder(folder, *flags, port=urlsplit(address).port, finished_run=training.run):
            tab.wait_for("status", "Saved")
            open_booth(tab, address)
            tab.wait_for("place", "Sentence 5 ")
            record_sentences(tab, say, 2)
            tab.wait_for("totals", "in 6 takes")
            assert min(soundfile.read(take)[0].max() for take in folder.glob("wavs/*.wav")) > 0.1

            shown = shlex.split(tab.wait_for("command", "/6-takes.* --max_minutes 0.03"))
            tab.run("() => document.getElementById('train').focus()")
            tab.press("Enter")
            assert "finished" in tab.wait_for("training-status", "finished|failed", seconds=900)
            tab.wait_for("synthetic", "True", "ended", seconds=300)
            heard, own = (tab.read(player, "duration") for player in ("synthetic", "original"))
            text = tab.read("text", "value")

    training.run = shown[shown.index("--run_dir") + 1]
    voice = Voice.load(training.run)
    assert voice.speakers == ("my voice",)
    assert Voice.load().credit in voice.credit
    assert heard == pytest.approx(voice.synthesize(text).duration, abs=0.01)
    assert own > heard


def test_the_browsers_microphone_is_unprocessed_and_its_take_plays_back(say, tmp_path):
    soundfile.write(tmp_path / "microphone.wav", say("The kettle is on."), 22050)
    flags = ("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream")
    file = f"--use-file-for-fake-audio-capture={tmp_path}/microphone.wav"
    with chromium(*flags, file) as browser, recorder(tmp_path / "me") as (_, address):
        page = browser.new_page()
        spy = """() => {
            const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
            navigator.mediaDevices.getUserMedia = async (c) => (window.stream = await open(c));
        }"""
        open_booth(tab_of(page), address, spy)
        settings = page.evaluate("stream.getAudioTracks()[0].getSettings()")
        processing = ("noiseSuppression", "autoGainControl", "echoCancellation")
        assert [settings[name] for name in processing] == [False] * 3
        page.keyboard.press("r")
        for _ in range(2):  # The file loops, so this holds all of it.
            page.wait_for_function("() => document.querySelector('meter').value > -25")
            page.wait_for_function("() => document.querySelector('meter').value < -35")
        page.keyboard.press("r")
        expect(page.locator("#takes li")).to_have_count(1)
        page.keyboard.press("p")
        expect(page.locator("#take")).to_have_js_property("ended", True)
        assert_readable_on_a_phone(page)
    (take,) = tmp_path.glob("me/*/*.wav")
    audio, rate = soundfile.read(take)
    assert rate == settings["sampleRate"]
    assert audio.max() == pytest.approx(say("The kettle is on.").max(), rel=0.1)


def test_a_refused_microphone_is_explained(client):
    flags = ("--deny-permission-prompts", "--use-fake-device-for-media-stream")
    with chromium(*flags) as browser:
        page = browser.new_page()
        page.goto(str(client.base_url))
        page.get_by_role("button", name="Start the microphone").click()
        expect(page.locator("#welcome-status")).to_contain_text("refused. Allow it")
        expect(page.get_by_role("button", name="Start the microphone")).to_be_enabled()


def test_firefox_without_an_output_device_says_so(client):
    with firefox_tab(has_speakers=False) as tab:
        press_start(tab, str(client.base_url))
        tab.wait_for("welcome-status", "audio did not start")


@pytest.fixture
def booth(client):
    with chromium() as browser, browser.new_page(viewport={"width": 900, "height": 500}) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        open_booth(tab_of(page), str(client.base_url))
        yield page
    assert not errors


def test_no_slip_in_the_booth_loses_a_good_take(takes, prompts, say, request):
    for prompt in prompts[2:]:
        takes.add(prompt.name, say(prompt.text), 22050)
    page = request.getfixturevalue("booth")
    status, rows = page.locator("#status"), page.locator("#takes li")
    read_aloud(tab_of(page), say)
    expect(page.locator("#place")).to_have_text("Sentence 2 of 5")
    page.keyboard.press("p")
    expect(page.locator("#take")).to_have_js_property("paused", False)
    page.keyboard.press("Space")
    assert page.locator("#take").evaluate("audio => audio.paused && !audio.ended")
    page.keyboard.press("Escape")
    expect(status).to_contain_text("Cancelled")
    read_aloud(tab_of(page), say)
    expect(status).to_contain_text("All 5 sentences are recorded")

    good = takes.in_use()
    read_aloud(tab_of(page), say, gain=20)
    expect(status).to_contain_text("earlier take stays in use")
    assert takes.in_use() == good
    page.get_by_role("button", name="Use take 2").click()
    expect(rows.last).to_contain_text("in use")
    page.get_by_text("Sentences: 5 of 5").click()
    states = page.locator("#sentences button > :last-child")
    expect(states).to_have_text(["Good", "Has faults", "Good", "Good", "Good"])
    assert_readable_on_a_phone(page)
    page.get_by_role("button", name="Delete take 2").click()
    expect(rows).to_have_count(1)

    page.evaluate("scrollTo(0, 450)")
    page.keyboard.press("Space")
    page.wait_for_function("() => scrollY > 450")
    expect(page.locator("#record-label")).to_have_text("Record again")
    page.locator("#sentences button").first.click()
    page.keyboard.press("Space")
    expect(page.locator("#record-label")).to_have_text("Stop")
    page.evaluate("unplug()")
    expect(page.locator("#welcome-status")).to_contain_text("cut short was not saved")
    assert {take.id for take in takes.all()} == {take.id for take in good.values()}


def test_the_page_says_what_training_will_do(all_recorded, stand_in_trainer, booth, prompts, say):
    page, status = booth, booth.locator("#training-status")
    page.get_by_role("button", name="Train my voice").click()
    expect(status).to_contain_text("50% done")
    methods = []
    page.on("request", lambda request: methods.append(request.method))
    page.keyboard.press("Space")
    with page.expect_response("**/training?*"):
        pass
    assert "DELETE" not in methods
    page.get_by_role("button", name="Stop training").click()
    expect(status).to_contain_text("Train again to resume")

    expect(page.locator("#original-text")).to_have_text(prompts[0].text)
    page.locator("#text").fill("Nobody recorded this.")
    page.get_by_role("button", name="Speak").click()
    expect(page.locator("#original")).to_be_hidden()
    assert_readable_on_a_phone(page)
    page.set_viewport_size({"width": 900, "height": 500})

    page.evaluate("scrollTo(0, 0), document.activeElement.blur()")
    read_aloud(tab_of(page), say, gain=0.8)
    expect(status).to_contain_text("will start over")
