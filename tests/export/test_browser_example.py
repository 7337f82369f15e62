import io
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlparse

import numpy as np
import pytest
import soundfile

from tests.browser import chromium, expect
from tests.voices import onnx_folder, tiny_voice

EXAMPLE = Path(__file__).parents[2] / "examples" / "browser"
PLAYED = """async () => {
  const file = await fetch(document.querySelector("audio").src);
  return [...new Uint8Array(await file.arrayBuffer())];
}"""
TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_page_speaks_from_static_files(tmp_path):
    site = shutil.copytree(EXAMPLE, tmp_path / "site", ignore=lambda *_: ["node_modules", "voice"])
    shutil.copytree(onnx_folder(), site / "voice")
    subprocess.run(["npm", "install", "--omit=dev", "--ignore-scripts"], cwd=site, check=True)

    def from_disk(route):
        path = site / urlparse(route.request.url).path.lstrip("/")
        route.fulfill(path=path, content_type=TYPES.get(path.suffix))

    with chromium() as browser:
        page = browser.new_page()
        page.route("http://localhost/**", from_disk)
        page.goto("http://localhost/index.html")
        expect(page.get_by_role("status")).to_have_text("Ready.")
        page.get_by_role("textbox").fill("Hello, qwxz zorblat -5 10,000 3.5 $4 😀 15% (well-made).")
        page.get_by_role("button", name="Speak").click()
        expect(page.get_by_role("status")).to_contain_text("words: qwxz; -5; 10,000; 3.5; $4; 😀.")
        audio, rate = soundfile.read(io.BytesIO(bytes(page.evaluate(PLAYED))))

    expected = tiny_voice().synthesize("Hello, zorblat 15% (well-made).")
    assert (rate, len(audio)) == (expected.sample_rate, len(expected.audio))
    assert np.corrcoef(audio, expected.audio)[0, 1] > 0.99


def test_its_server_lets_no_browser_keep_a_replaced_voice():
    assert "-c-1" in json.loads((EXAMPLE / "package.json").read_text())["scripts"]["start"].split()
