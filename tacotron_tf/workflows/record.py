"""Serves the page on which a person records their voice."""

import logging
import sys
import threading
import webbrowser
from dataclasses import dataclass
from pathlib import Path

from tacotron_tf import plugins
from tacotron_tf.config import require
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.recording.app import create_app
from tacotron_tf.recording.fine_tuning import FineTuning
from tacotron_tf.recording.prompts import ENGLISH_PROMPTS, by_coverage, read_prompts
from tacotron_tf.recording.takes import Takes, check_takes_folder
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.site import address_of, bind, http_server
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

logger = logging.getLogger(__name__)

PROMPTS = {
    "en": [ENGLISH_PROMPTS, Path(__file__).with_name("practice_sentences.txt")],
    "de": [ENGLISH_PROMPTS.with_name("german_prompts.txt")],
    "nl": [ENGLISH_PROMPTS.with_name("dutch_prompts.txt")],
    "es": [ENGLISH_PROMPTS.with_name("spanish_prompts.txt")],
}


@dataclass(frozen=True)
class RecordRequest:
    output: Path  # The folder for the takes.
    port: int
    browser: bool | None  # Whether to open the page. None: on a terminal.
    language: str
    sentences: Path | None  # In place of the built-in ones.
    keep_order: bool
    init_from: str | None
    max_minutes: float


def record(request: RecordRequest) -> None:
    """Serves the page until it is interrupted."""
    require(0 < request.max_minutes <= 1440, "--max_minutes must be above 0, and up to 1440.")
    train_flags = _train_flags(request)
    with bind("127.0.0.1", request.port) as listener:
        takes = _takes(request)
        app = create_app(takes, FineTuning(takes, train_flags), request.max_minutes)
        address = f"http://{address_of(listener)}"
        logger.info("Record at %s. Takes are saved in %s. Ctrl-C stops.", address, takes.folder)
        if sys.stderr.isatty() if request.browser is None else request.browser:
            # In a thread, since some browsers return only when closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        http_server(app, Limits()).run([listener])


def _takes(request: RecordRequest) -> Takes:
    """The folder of takes, with the sentences to read."""
    check_takes_folder(request.output, request.sentences)
    settings = TextSettings(language=request.language)
    files = [request.sentences] if request.sentences else PROMPTS.get(settings.base_language, [])
    require(
        files,
        f"There are built-in sentences for {', '.join(PROMPTS)}. For {request.language}, "
        "give --sentences a file with one on each line.",
    )
    prompts = read_prompts(files, FrontEnd(settings))
    return Takes(request.output.resolve(), prompts if request.keep_order else by_coverage(prompts))


def _train_flags(request: RecordRequest) -> list[str]:
    flags = []
    if request.init_from:
        read_voice(request.init_from)  # A mistake must show before the recording, not after it.
        flags += ["--init_from", request.init_from]
    if request.language != TextSettings.language:
        flags += ["--language", request.language]
    return flags + [word for name in plugins.loaded for word in ("--plugin", name)]
