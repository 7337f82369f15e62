"""Serve speech over HTTP, with a page to try it on.

GET or POST /synthesize?text=...   audio, word timings or subtitles, whole or streamed
POST /v1/audio/speech              for OpenAI's clients
GET /voices, GET /health
"""

import functools

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.cli.voice_flags import VOICE_HELP, define_voice_changes
from tacotron_tf.serving.limits import Limits


def define(flags: Flags) -> None:
    flags.texts("voice", f"{VOICE_HELP} May repeat.")
    define_voice_changes(flags)
    flags.text("host", "0.0.0.0 lets other machines in, with no password.", "127.0.0.1")
    flags.integer("port", "0 picks a free one.", 9000)
    flags.integer("max_characters", "The most text in one request.", Limits.max_characters)
    flags.integer("max_seconds", "The most audio in one reply.", Limits.max_seconds)
    flags.integer("max_requests", "Requests at once; any more get status 503.", Limits.max_requests)
    flags.integer("workers", "Threads that speak.", Limits.workers)


def run(values: Values) -> None:
    from tacotron_tf.serving.server import serve
    from tacotron_tf.voice.voice import Voice

    limits = Limits(values.max_characters, values.max_seconds, values.max_requests, values.workers)
    load = functools.partial(Voice.load, vocoder=values.vocoder, lexicon=values.lexicon)
    serve(values.voice, load, values.host, values.port, limits)
