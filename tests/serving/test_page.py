import pytest

from tacotron_tf.serving.limits import Access
from tests.browser import PHONE, assert_readable_on_a_phone, chromium, expect
from tests.voices import tiny_voice, voice_of

TEXT = "Hello there, 42 friends."


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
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
    page.get_by_label("Speaker").select_option("tiny/bob")
    with page.expect_request("**/synthesize") as asked:
        page.get_by_label("Pitch").fill("4")
    fields = asked.value.post_data_json
    assert (fields["pace"], fields["pitch_shift"], fields["speaker"]) == (2, 4, "bob")


def test_controls_that_a_voice_lacks_are_switched_off(browser, start):
    client = start({"tiny": tiny_voice(), "tacotron": voice_of("linear_with_style")})
    with browser.new_page() as page:
        page.goto(str(client.base_url))
        page.get_by_label("Pace").fill("2")
        speak(page, TEXT)
        wait_for_sound(page, pace=2)
        page.get_by_label("Speaker").select_option("tacotron/ann")
        expect(page.get_by_label("Pace")).to_be_disabled()
        expect(page.locator("#status")).to_contain_text("did not stop by itself")


def test_errors_and_dropped_characters_are_shown(page):
    speak(page, "...")
    expect(page.locator("#status.error")).to_contain_text("nothing to say")
    speak(page, "Good 😀 day.")
    expect(page.locator("#status")).to_contain_text("Left out: 😀")
    speak(page, "<speak>Good <emphasys>day</emphasys>.</speak>")
    expect(page.locator("#status")).to_contain_text("<emphasys> is not supported")


def test_a_slider_moved_during_the_first_request_is_obeyed(page):
    page.route("**/synthesize", lambda route: None, times=1)  # It is never answered.
    with page.expect_request("**/synthesize"):
        speak(page, TEXT)
    page.get_by_label("Pace").fill("2")
    wait_for_sound(page, pace=2)


def test_old_speech_is_gone_while_new_is_made_and_after_a_reply_that_is_not_json(page):
    speak(page, TEXT)
    wait_for_sound(page)
    held = []
    page.route("**/synthesize", lambda route: held.append(route))
    speak(page, "Other words.")
    expect(page.locator("#status")).to_have_text("Making speech…")
    assert page.locator("#download").get_attribute("href") is None
    while not held:
        page.wait_for_timeout(10)
    held[0].fulfill(status=502, content_type="text/html", body="<h1>Bad gateway</h1>")
    expect(page.locator("#status.error")).to_contain_text("unexpected reply (status 502)")
    expect(page.locator("#result")).to_be_hidden()


def test_a_click_on_a_short_words_label_plays_from_that_word(page):
    text = "I am a bit of an oaf, as it is."
    page.get_by_label("Pace").fill("2")
    speak(page, text)
    labels = page.locator("#words span")
    expect(labels).to_have_count(10)
    page.locator("audio").evaluate("audio => { audio.pause(); audio.play = async () => {}; }")
    for label, word in zip(labels.all(), tiny_voice().synthesize(text, pace=2).words, strict=True):
        box = label.bounding_box()
        page.mouse.click(box["x"] + box["width"] - 2, box["y"] + box["height"] / 2)
        now = page.locator("audio").evaluate("audio => audio.currentTime")
        assert now == pytest.approx(word.start, abs=0.002)


def test_the_words_are_one_tab_stop_that_arrow_keys_move_in(page):
    speak(page, TEXT)
    wait_for_sound(page)
    page.locator("#download").focus()
    for key, word in [("Tab", "Hello"), ("ArrowRight", "there"), ("Home", "Hello")]:
        page.keyboard.press(key)
        expect(page.get_by_role("button", name=word)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_label("Speaker")).to_be_focused()


def test_a_phone_shows_the_result_without_scrolling(page):
    page.set_viewport_size(PHONE)
    speak(page, TEXT)
    wait_for_sound(page)
    expect(page.locator("#viewport")).to_be_in_viewport(ratio=1)
    assert page.locator("audio").bounding_box()["width"] > 280
    assert_readable_on_a_phone(page)


def test_the_page_asks_for_the_key(browser, start):
    client = start({"tiny": tiny_voice()}, Access("open-sesame"))
    with browser.new_page() as page:
        page.goto(str(client.base_url))
        for key, status in [("wrong", "needs an API key"), ("open-sesame", "key is wrong")]:
            expect(page.locator("#status.error")).to_contain_text(status)
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
        expect(page.locator("#about")).to_contain_text("tiny")

        page.evaluate("sessionStorage.clear()")
        page.reload()
        page.get_by_label("API key").fill("open-sesame")  # With no press of "Use key".
        speak(page, TEXT)
        wait_for_sound(page)


def test_markdown_can_be_chosen(page):
    page.get_by_label("Read the text as").select_option("Markdown")
    speak(page, "Hello [there](http://example.com), **42** friends.")
    expect(page.locator("#words button")).to_have_text(["Hello", "there", "42", "friends"])


def test_the_view_stays_where_the_listener_scrolls_it(page):
    speak(page, TEXT * 12)
    page.wait_for_function("document.querySelector('audio').currentTime > 0")
    scrolled = page.locator("#viewport").evaluate("""async (viewport) => {
        viewport.scrollLeft = viewport.scrollWidth;
        const chosen = viewport.scrollLeft;
        for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
        return [chosen, viewport.scrollLeft];
    }""")
    assert scrolled[0] == scrolled[1] > 0


def test_the_ready_voices_are_described_blended_and_chosen_by_the_text(browser, ready):
    with browser.new_page() as page:
        page.goto(str(ready.base_url))
        expect(page.locator("#speaker optgroup option").first).to_contain_text("heart (female")
        speak(page, "Die Tür ist nicht zu.")
        expect(page.locator("#about")).to_contain_text("de-kerstin")
        page.get_by_label("Speaker").select_option("bundled/heart")
        with page.expect_request("**/synthesize") as asked:
            page.locator("#blend").select_option("kathleen")
        assert asked.value.post_data_json["speaker"] == "heart+kathleen"
