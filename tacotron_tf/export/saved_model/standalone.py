"""The signatures of a vocoder or a speaker encoder that is exported alone."""

import keras
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.export.archive import Endpoints
from tacotron_tf.export.saved_model.padding import zero_padded_audio
from tacotron_tf.export.saved_model.reference import reference_mels
from tacotron_tf.export.saved_model.rows import OK, at_rate, embeddings, sound, status_of
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.vocoder import Vocoder
from tacotron_tf.voice.runtimes.graphs import Graph, complete_graph, embed_graph, signature

MAX_FRAMES = 10_000


def vocoder_endpoints(vocoder: Vocoder, mel: MelSettings) -> Endpoints:
    complete, name = complete_graph(vocoder, mel, batch=None), vocoder.streams[0]

    def vocode(frames: tf.Tensor, seed: tf.Tensor, **streams: tf.Tensor) -> Tensors:
        values = streams[name]  # [B, T, width]
        is_finite = tf.reduce_all(tf.math.is_finite(values), axis=2)
        is_used = tf.sequence_mask(frames, tf.shape(values)[1])
        status = status_of(
            {
                "bad_frames": (frames < 0) | (frames > tf.shape(values)[1]),
                "empty": frames == 0,
                "too_long": frames > MAX_FRAMES,
                "not_finite": tf.reduce_any(is_used & ~is_finite, axis=1),
                "bad_seed": seed < 0,
            }
        )
        frames = tf.where(status == OK, frames, 0)
        values = tf.where((is_used & (status == OK)[:, None])[..., None], values, 0.0)
        steps = tf.maximum(tf.reduce_max(frames), 1)
        values = tf.pad(values, [[0, 0], [0, 1], [0, 0]])[:, :steps]
        completed = complete.function(frames=frames, **{name: values})
        audio = sound(
            lambda **x: vocoder.generate(x), vocoder.streams, completed, tf.maximum(seed, 0)
        )
        lengths = frames * mel.hop_size
        return {"audio": audio, "lengths": lengths, "status": status, **at_rate(lengths, mel)}

    return {
        "serving_default": Graph(vocode, complete.inputs | signature(None, seed=(tf.int32, ())))
    }


def encoder_endpoints(encoder: keras.Layer, mel: MelSettings) -> Endpoints:
    def embed(audio: tf.Tensor) -> Tensors:
        reference = reference_mels(zero_padded_audio(audio), mel.sample_rate, mel)
        embedding = embeddings(embed_graph(encoder, mel, batch=None).function, reference)
        status = status_of({"bad_reference": reference["frames"] == 0})
        return {"embedding": embedding, "status": status, **at_rate(status, mel)}

    return {"serving_default": Graph(embed, signature(None, audio=(tf.float32, (None,))))}
