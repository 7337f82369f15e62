"""Serve speech over HTTP, with a page to try it on, and to Home Assistant.

GET or POST /synthesize?text=...   audio, word timings or subtitles, whole or streamed
POST /v1/audio/speech              for OpenAI's clients
GET /voices, GET /health
"""

import functools
import os

from tacotron_tf.cli.flags import VOICE_HELP, Flags, Values, define_voice_changes
from tacotron_tf.serving.limits import Access, Limits

_KEY_VARIABLE = "TACOTRON_TF_API_KEY"


def define(flags: Flags) -> None:
    flags.texts("voice", f"{VOICE_HELP} May repeat. By default, all the ready voices.")
    define_voice_changes(flags)
    text_formats = ("plain", "markdown", "html")
    flags.choice("text_format", "How to read text whose request does not say.", text_formats)
    flags.text("host", "0.0.0.0 lets other machines in.", "127.0.0.1")
    flags.integer("port", "0 picks a free one.", 9000)
    flags.integer("wyoming_port", "Also speak Wyoming here. Home Assistant's usual port is 10200.")
    flags.text("api_key", f"HTTP clients must send this bearer token. Or set {_KEY_VARIABLE}.")
    flags.texts(
        "wyoming_allow",
        "An address or network that may use Wyoming. With an API key, no other may. May repeat.",
    )
    flags.texts("cors_origin", "A site whose pages may call the server, or '*'. May repeat.")
    flags.integer("max_characters", "The most text in one request.", Limits.max_characters)
    flags.integer("max_seconds", "The most audio in one reply.", Limits.max_seconds)
    flags.integer("max_requests", "Requests at once; any more get status 503.", Limits.max_requests)
    flags.integer("workers", "Threads that speak.", Limits.workers)


def run(values: Values) -> None:
    from tacotron_tf.serving.server import serve
    from tacotron_tf.voice.voice import Voice

    limits = Limits(values.max_characters, values.max_seconds, values.max_requests, values.workers)
    api_key = os.environ.get(_KEY_VARIABLE) if values.api_key is None else values.api_key
    serve(
        values.voice,
        load=functools.partial(Voice.load, vocoder=values.vocoder, lexicon=values.lexicon),
        host=values.host,
        port=values.port,
        wyoming_port=values.wyoming_port,
        limits=limits,
        access=Access(api_key, values.cors_origin, values.wyoming_allow),
        text_format=values.text_format,
    )
