"""Headless Chromium and Firefox, and the checks that every page must pass."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PHONE = {"width": 390, "height": 664}  # What a phone's browser leaves for the page.

_PROGRAMS = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
_QUIET_FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-proxy-server", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,  # The pages are at 127.0.0.1, and it can look up nothing else.
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "media.autoplay.default": 0,
}
_LOWEST_CONTRAST = """() => {
  const parse = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (v) => (v <= 10 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (node) => {
    const colour = parse(getComputedStyle(node).backgroundColor);
    return colour.length === 3 ? colour : behind(node.parentElement);
  };
  const hasText = (node) => [...node.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  const ratios = [...document.body.querySelectorAll("*")]
    .filter((node) => node.checkVisibility() && hasText(node))
    .map((node) => light(parse(getComputedStyle(node).color)) / light(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


class Tab:
    """The little that both browsers' drivers offer. `run` calls a JavaScript function."""

    def __init__(self, goto, run, press):
        self.goto, self.run, self.press = goto, run, press

    def read(self, element_id, name="textContent"):
        return self.run("([id, name]) => document.getElementById(id)[name]", [element_id, name])

    def wait_for(self, element_id, pattern, name="textContent", seconds=60):
        deadline = time.monotonic() + seconds
        while not re.search(pattern, found := str(self.read(element_id, name))):
            assert time.monotonic() < deadline, found
            time.sleep(0.1)
        return found


@contextlib.contextmanager
def chromium(*flags):
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
        pytest.skip("Needs Chromium on PATH, or its path in CHROMIUM.")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        flags = [*_QUIET_FLAGS, *flags]
        with driver.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@contextlib.contextmanager
def chromium_tab():
    with chromium() as browser, browser.new_page() as page:
        yield Tab(page.goto, page.evaluate, page.keyboard.press)


@contextlib.contextmanager
def firefox_tab(has_speakers=True):
    """Through Selenium, since Playwright needs a Firefox of its own making."""
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (geckodriver := shutil.which("geckodriver"))):
        pytest.skip("Needs Firefox and geckodriver on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.preferences.update(_FIREFOX_PREFERENCES)
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(home))
        environment["PULSE_SERVER"] = f"unix:{home / 'pulse.socket'}"
        if has_speakers:
            stack.enter_context(_silent_speakers(home / "pulse.socket", environment))
        service = webdriver.FirefoxService(geckodriver, env=environment)
        driver = stack.enter_context(webdriver.Firefox(options, service))
        keys = webdriver.Keys
        named = {"Space": keys.SPACE, "Enter": keys.ENTER, "ArrowRight": keys.ARROW_RIGHT}
        yield Tab(
            driver.get,
            lambda function, *given: driver.execute_script(
                f"return ({function})(...arguments)", *given
            ),
            lambda key: webdriver.ActionChains(driver).send_keys(named.get(key, key)).perform(),
        )


@contextlib.contextmanager
def _silent_speakers(socket, environment):
    """A PulseAudio server of the test's own, as Firefox runs no audio without an output."""
    if not shutil.which("pulseaudio"):
        pytest.skip("Needs PulseAudio, to give Firefox an output device.")
    modules = ("null-sink", f"native-protocol-unix auth-anonymous=1 socket={socket}")
    flags = ["-n", "--exit-idle-time=-1", "--realtime=no", "--high-priority=no"]
    flags += [f"--load=module-{module}" for module in modules]
    with subprocess.Popen(["pulseaudio", *flags], env=environment) as server:
        try:
            while not socket.exists():
                assert server.poll() is None
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


def assert_readable_on_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(_LOWEST_CONTRAST) >= 4.5


def assert_one_plays_at_a_time(page):
    first, second = page.locator("audio").all()[:2]
    for player in (first, second):
        player.evaluate("(audio) => { audio.loop = true; return audio.play(); }")
        expect(player).to_have_accessible_name(re.compile(r"\w"))
    expect(first).to_have_js_property("paused", True)
    expect(second).to_have_js_property("paused", False)
