"""Serves the page on which a person records their voice."""

import logging
import sys
import threading
import webbrowser
from pathlib import Path

from tacotron_tf import plugins
from tacotron_tf.config import require
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.recording.app import create_app
from tacotron_tf.recording.fine_tuning import FineTuning
from tacotron_tf.recording.prompts import ENGLISH_PROMPTS, by_coverage, read_prompts
from tacotron_tf.recording.takes import Takes, check_takes_folder
from tacotron_tf.serving.connections import address_of, bind, http_server
from tacotron_tf.serving.limits import Limits
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

logger = logging.getLogger(__name__)

PROMPTS = {
    "en": [ENGLISH_PROMPTS, Path(__file__).with_name("practice_sentences.txt")],
    "de": [ENGLISH_PROMPTS.with_name("german_prompts.txt")],
    "nl": [ENGLISH_PROMPTS.with_name("dutch_prompts.txt")],
    "es": [ENGLISH_PROMPTS.with_name("spanish_prompts.txt")],
}


def record(
    output: Path,
    port: int,
    language: str,
    sentences: Path | None,
    keep_order: bool,
    init_from: str | None,
    max_minutes: float,
    browser: bool | None,
) -> None:
    """Runs until interrupted. The arguments are the flags of `tacotron-tf record`."""
    settings = TextSettings(language=language)
    require(
        bool(sentences) or settings.base_language in PROMPTS,
        f"There are built-in sentences for {', '.join(PROMPTS)}. For {language}, "
        "give --sentences a file with one on each line.",
    )
    require(0 < max_minutes <= 1440, "--max_minutes must be above 0, and up to 1440.")
    check_takes_folder(output, sentences)
    if init_from:  # A mistake must show before the recording, not after it.
        read_voice(init_from)
    train_flags = ["--init_from", init_from] if init_from else []
    if language != TextSettings.language:
        train_flags += ["--language", language]
    for plugin in plugins.loaded:
        train_flags += ["--plugin", plugin]
    with bind("127.0.0.1", port) as listener:
        files = [sentences] if sentences else PROMPTS[settings.base_language]
        prompts = read_prompts(files, FrontEnd(settings))
        ordered = prompts if keep_order else by_coverage(prompts)
        takes = Takes(output.resolve(), ordered)
        app = create_app(takes, FineTuning(takes, train_flags), max_minutes)
        listener.listen()
        address = f"http://{address_of(listener)}"
        logger.info("Record at %s. Takes are saved in %s. Ctrl-C stops.", address, takes.folder)
        if sys.stderr.isatty() if browser is None else browser:
            # In a thread, since some browsers return only when closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        http_server(app, Limits()).run([listener])
