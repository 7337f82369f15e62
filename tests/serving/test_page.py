import os
import shutil

import pytest

from tests.voices import tiny_voice, voice_of

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

BROWSERS = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
TEXT = "Hello there, 42 friends."


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("Needs Chromium on PATH, or its path in CHROMIUM.")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        with driver.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@pytest.fixture
def page(browser, client):
    with browser.new_page() as page:
        errors, addresses = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(str(client.base_url))
        expect(page.locator("#about")).to_contain_text("tiny")
        yield page
    assert not errors
    assert all(str(client.base_url) in url for url in addresses if not url.startswith("data:"))


def speak(page, text):
    page.get_by_label("Text to speak").fill(text)
    page.get_by_role("button", name="Speak").click()


def wait_for_sound(page, **options):
    seconds = tiny_voice().synthesize(TEXT, **options).duration
    page.wait_for_function(
        f"Math.abs(document.querySelector('audio').duration - {seconds}) < 0.002"
    )


def test_typed_text_is_played_with_its_words_on_the_spectrogram(page):
    speak(page, TEXT)
    wait_for_sound(page)
    page.wait_for_function("document.querySelector('audio').currentTime > 0")
    expect(page.locator("#words button")).to_have_text(["Hello", "there", "42", "friends"])

    speech = tiny_voice().synthesize(TEXT)
    picture, word = (page.locator(s).last.bounding_box() for s in ("canvas", "#words button"))
    place = (word["x"] - picture["x"]) / picture["width"]
    assert place == pytest.approx(speech.words[-1].start / speech.duration, abs=0.01)
    shades = "c => new Set(c.getContext('2d').getImageData(0, 0, c.width, c.height).data).size"
    assert page.locator("canvas").evaluate(shades) > 30


def test_moving_a_control_speaks_again(page):
    speak(page, TEXT)
    wait_for_sound(page)
    page.get_by_label("Pace").fill("2")
    wait_for_sound(page, pace=2)
    page.get_by_label("Speaker").select_option("bob")
    with page.expect_request("**/synthesize") as asked:
        page.get_by_label("Pitch").fill("4")
    fields = asked.value.post_data_json
    assert (fields["pace"], fields["pitch_shift"], fields["speaker"]) == (2, 4, "bob")


def test_controls_that_a_voice_lacks_are_switched_off(browser, start):
    client = start({"tiny": tiny_voice(), "tacotron": voice_of("lpc")})
    with browser.new_page() as page:
        page.goto(str(client.base_url))
        page.get_by_label("Pace").fill("2")
        speak(page, TEXT)
        wait_for_sound(page, pace=2)
        page.get_by_label("Speaker").select_option("tacotron: ann")
        expect(page.get_by_label("Pace")).to_be_disabled()
        expect(page.locator("#status")).to_contain_text("did not stop by itself")


def test_errors_and_dropped_characters_are_shown(page):
    speak(page, "...")
    expect(page.locator("#status.error")).to_contain_text("nothing to say")
    speak(page, "Good 😀 day.")
    expect(page.locator("#status")).to_contain_text("Left out: 😀")
