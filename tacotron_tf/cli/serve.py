"""Serve speech over HTTP, with a page to try it on.

GET or POST /synthesize?text=...   audio, word timings or subtitles, whole or streamed
POST /v1/audio/speech              for OpenAI's clients
GET /voices, GET /health
"""

import functools

from absl import flags

from tacotron_tf.cli.voice_flags import VOICE_HELP, define_voice_changes
from tacotron_tf.serving.limits import Limits


def define(values: flags.FlagValues) -> None:
    whole = functools.partial(flags.DEFINE_integer, flag_values=values)

    flags.DEFINE_multi_string("voice", [], f"{VOICE_HELP} May repeat.", flag_values=values)
    define_voice_changes(values)
    flags.DEFINE_string(
        "host", "127.0.0.1", "0.0.0.0 lets other machines in, with no password.", flag_values=values
    )
    whole("port", 9000, "0 picks a free one.")
    whole("max_characters", Limits.max_characters, "The most text in one request.")
    whole("max_seconds", Limits.max_seconds, "The most audio in one reply.")
    whole("max_requests", Limits.max_requests, "Requests at once; any more get status 503.")
    whole("workers", Limits.workers, "Threads that speak.")


def run(values: flags.FlagValues) -> None:
    from tacotron_tf.serving.server import serve
    from tacotron_tf.voice.voice import Voice

    limits = Limits(values.max_characters, values.max_seconds, values.max_requests, values.workers)
    load = functools.partial(Voice.load, vocoder=values.vocoder, lexicon=values.lexicon)
    serve(values.voice, load, values.host, values.port, limits)
