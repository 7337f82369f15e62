"""Headless Chromium, and the checks that every page must pass."""

import contextlib
import os
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PHONE = {"width": 390, "height": 664}  # What a phone's browser leaves for the page.

_PROGRAMS = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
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


@contextlib.contextmanager
def chromium(*flags):
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
        pytest.skip("Needs Chromium on PATH, or its path in CHROMIUM.")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server", *flags]
        with driver.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


def assert_readable_on_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(_LOWEST_CONTRAST) >= 4.5
