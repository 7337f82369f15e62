"""Tacotron 2, from NVIDIA/tacotron2 or NVIDIA's Deep Learning Examples."""

import itertools
from dataclasses import replace

import numpy as np

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.compat.importers.transfer import LJ_SPEECH_PITCH, Imported, Transfer
from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.models.tacotron.settings import (
    AttentionSettings,
    ConvolutionsSettings,
    DecoderSettings,
    Tacotron2Settings,
)
from tacotron_tf.text.settings import NvidiaText, TextSettings

TITLE = "Tacotron 2"
KEY_PREFIX = "decoder.attention_rnn."
_ATTENTION = "decoder.attention_layer"
_LOCATION = f"{_ATTENTION}.location_layer"


def convert(transfer: Transfer) -> Imported:
    rows, embedding = transfer.shape("embedding.weight", 2)
    bands = transfer.shape("postnet.convolutions.0.0.conv.weight", 3)[1]
    encoder, postnet = _sizes(transfer, "encoder"), _sizes(transfer, "postnet")
    settings = Tacotron2Settings(
        embedding=embedding, encoder=encoder, decoder=_decoder_sizes(transfer), postnet=postnet
    )

    transfer.weights["symbol_table/rows"] = transfer.take("embedding.weight", rows, embedding)
    _convolutions(transfer, "encoder", encoder, embedding, encoder.width)
    for ours, suffix in (("forward", "_l0"), ("backward", "_l0_reverse")):
        sizes = encoder.width, 0, encoder.width // 2
        _lstm(transfer, f"recurrence/{ours}", "encoder.lstm", *sizes, suffix=suffix)
    _decoder(transfer, settings.decoder, encoder.width, bands)
    _convolutions(transfer, "postnet", postnet, bands, bands)

    return Imported(
        TITLE,
        ACOUSTIC,
        settings,
        transfer.finish(),
        transfer.mel(bands=bands),
        preset="tacotron2",
        recipe={"optimizer.learning_rate": 1e-4, "data.batch_size": 16},
        text=TextSettings(cleaners="english_cleaners", nvidia=NvidiaText()),
        speakers=(Speaker("0", *LJ_SPEECH_PITCH),),
        assumed=("english_cleaners (change it with --hparams text.cleaners=...)",),
    )


def _sizes(transfer: Transfer, part: str) -> ConvolutionsSettings:
    width, _, kernel = transfer.shape(f"{part}.convolutions.0.0.conv.weight", 3)
    return ConvolutionsSettings(transfer.count(f"{part}.convolutions"), kernel, width)


def _decoder_sizes(transfer: Transfer) -> DecoderSettings:
    published = Tacotron2Settings().decoder
    prenet = transfer.shape("decoder.prenet.layers.0.linear_layer.weight", 2)[0]
    width, query = transfer.shape(f"{_ATTENTION}.query_layer.linear_layer.weight", 2)
    filters, _, kernel = transfer.shape(f"{_LOCATION}.location_conv.conv.weight", 3)
    return replace(
        published,
        prenet=replace(published.prenet, widths=(prenet, prenet)),
        attention_cell_width=query,
        attention=AttentionSettings(width, filters, kernel, window=0),  # Free, as it was trained.
        width=transfer.shape("decoder.decoder_rnn.weight_hh", 2)[1],
    )


def _convolutions(
    transfer: Transfer, part: str, sizes: ConvolutionsSettings, inputs: int, outputs: int
) -> None:
    widths = [inputs, *[sizes.width] * (sizes.layers - 1), outputs]
    for index, (before, after) in enumerate(itertools.pairwise(widths)):
        theirs = f"{part}.convolutions.{index}"
        transfer.conv(f"{part}/{index}/conv", f"{theirs}.0.conv", after, before, sizes.kernel)
        transfer.norm(f"{part}/{index}/norm", f"{theirs}.1", after, batch=True)


def _decoder(transfer: Transfer, sizes: DecoderSettings, memory: int, bands: int) -> None:
    def linear(ours: str, theirs: str, outputs: int, inputs: int, bias: bool = False) -> None:
        transfer.conv(f"decoder/{ours}", f"{theirs}.linear_layer", outputs, inputs, bias=bias)

    prenet, query, attention = sizes.prenet.widths[0], sizes.attention_cell_width, sizes.attention
    for index, inputs in enumerate((bands, prenet)):
        linear(f"prenet/dense/{index}", f"decoder.prenet.layers.{index}", prenet, inputs)
    _lstm(transfer, "decoder/attention_cell", "decoder.attention_rnn", prenet, memory, query)

    width, filters = attention.width, attention.location_filters
    linear("attention/query_projection", f"{_ATTENTION}.query_layer", width, query)
    linear("attention/memory_projection", f"{_ATTENTION}.memory_layer", width, memory)
    linear("attention/score_projection", f"{_ATTENTION}.v", 1, width)
    linear("attention/location_projection", f"{_LOCATION}.location_dense", width, filters)
    location = "decoder/attention/location_conv", f"{_LOCATION}.location_conv.conv"
    transfer.conv(*location, filters, 2, attention.location_kernel, bias=False)

    _lstm(transfer, "decoder/cells/0", "decoder.decoder_rnn", query + memory, 0, sizes.width)
    linear("frame_projection", "decoder.linear_projection", bands, sizes.width + memory, bias=True)
    linear("stop_projection", "decoder.gate_layer", 1, sizes.width + memory, bias=True)


def _lstm(transfer: Transfer, ours: str, theirs: str, *sizes: int, suffix: str = "") -> None:
    """PyTorch counts the `feedback` among the inputs, where we keep it with the state."""
    inputs, feedback, width = sizes
    incoming = transfer.take(f"{theirs}.weight_ih{suffix}", 4 * width, inputs + feedback).T
    recurrent = transfer.take(f"{theirs}.weight_hh{suffix}", 4 * width, width).T
    biases = [transfer.take(f"{theirs}.bias_{name}{suffix}", 4 * width) for name in ("ih", "hh")]
    transfer.weights |= {
        f"{ours}/input_projection/kernel": incoming[None, :inputs],
        f"{ours}/input_projection/bias": biases[0] + biases[1],
        f"{ours}/recurrent_kernel": np.concatenate([incoming[inputs:], recurrent]),
    }
