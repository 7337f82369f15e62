"""Posts the run's main events to a Slack webhook, whose address is a secret."""

import html
import json
import logging
import queue
import threading
import urllib.request

from tacotron_tf.training.callbacks.callback import Callback, Event

logger = logging.getLogger(__name__)

_POSTED = {"start", "checkpoint", "rollback", "stop", "crash", "end"}
_TIMEOUT = 10.0  # Seconds, for a post, and for all that are still waiting when the run ends.


class Slack(Callback):
    """Posts from a thread of its own, so that a slow or dead server costs no training time.

    Args:
        url: An incoming webhook.
        run_name: What each post starts with.
    """

    def __init__(self, url: str, run_name: str) -> None:
        self._url, self._run_name = url, run_name
        self._texts: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._post_all, name="slack", daemon=True)
        self._thread.start()

    def on_event(self, event: Event) -> None:
        if event.name in _POSTED:
            self._texts.put(f"{self._run_name}: {event.message}")

    def close(self) -> None:
        self._texts.put(None)
        self._thread.join(_TIMEOUT)

    def _post_all(self) -> None:
        for text in iter(self._texts.get, None):
            # Slack reads <!channel> and <link|label> even with its markup off.
            body = json.dumps({"text": html.escape(text, quote=False), "mrkdwn": False}).encode()
            try:
                request = urllib.request.Request(
                    self._url, body, {"Content-Type": "application/json"}
                )
                urllib.request.urlopen(request, timeout=_TIMEOUT).close()
            except Exception as error:  # Its text may quote the address, so only its kind is told.
                logger.warning(
                    "Could not post to Slack (%s).", getattr(error, "code", type(error).__name__)
                )
