"""WaveGlow, in each of the layouts that NVIDIA has saved it in."""

import numpy as np

from tacotron_tf.compat.importers.transfer import Imported, NormedWeight, Transfer
from tacotron_tf.formats.pytorch import CLASS
from tacotron_tf.formats.voice_spec import VOCODER
from tacotron_tf.models.vocoders.settings import WaveGlowSettings

TITLE = "WaveGlow"
KEY_PREFIX = "convinv."
CONFIG_KEY = "n_flows"


def convert(transfer: Transfer) -> Imported:
    bands, _, upsample_kernel = transfer.shape("upsample.weight", 3)
    flows = transfer.facts.get("n_flows", transfer.count("WN"))
    channels = [transfer.shape(f"convinv.{flow}.conv.weight", 3)[0] for flow in range(flows)]
    first_narrower = next((f for f, count in enumerate(channels) if count < channels[0]), None)
    _, width, kernel = transfer.shape("WN.0.in_layers.0.weight", 3)
    settings = WaveGlowSettings(
        flows=flows,
        group=channels[0],
        early_every=first_narrower or flows,
        early_size=channels[0] - channels[first_narrower or 0],
        width=width,
        layers=transfer.count("WN.0.in_layers"),
        kernel=kernel,
        upsample_kernel=upsample_kernel,
        alternate=transfer.facts.get(CLASS) == "glow_old.WaveGlow",
    )

    transfer.conv("upsampler", "upsample", bands, bands, upsample_kernel)
    for flow in range(flows):
        count = settings.channels(flow)
        mix = transfer.take(f"convinv.{flow}.conv.weight", count, count, 1)
        transfer.weights[f"flows/{flow}/mix"] = mix[:, :, 0].T
        _coupling(transfer, flow, settings, bands)

    mel = transfer.mel(bands=bands)
    return Imported(TITLE, VOCODER, settings, transfer.finish(), mel, "waveglow")


def _coupling(transfer: Transfer, flow: int, settings: WaveGlowSettings, bands: int) -> None:
    ours, theirs = f"flows/{flow}/coupling", f"WN.{flow}"
    width, half = settings.width, settings.channels(flow) // 2
    transfer.normed(f"{ours}/start", f"{theirs}.start", width, half, 1)
    transfer.conv(f"{ours}/end", f"{theirs}.end", 2 * half, width, 1)
    for i, conditioning in enumerate(_conditioning(transfer, theirs, settings, bands)):
        dilated = f"{ours}/dilated/{i}", f"{theirs}.in_layers.{i}"
        transfer.normed(*dilated, 2 * width, width, settings.kernel)
        transfer.put_normed(f"{ours}/conditioning/{i}", conditioning)
        parts = ("skip",) if i == settings.layers - 1 else ("res", "skip")
        if transfer.has(f"{theirs}.skip_layers."):  # The oldest files keep the two apart.
            names = (f"{theirs}.{part}_layers.{i}" for part in parts)
            apart = [transfer.take_normed(name, width, width, 1) for name in names]
            output = NormedWeight(*map(np.concatenate, zip(*apart, strict=True)))
        else:
            name = f"{theirs}.res_skip_layers.{i}"
            output = transfer.take_normed(name, len(parts) * width, width, 1)
        transfer.put_normed(f"{ours}/outputs/{i}", output)


def _conditioning(
    transfer: Transfer, theirs: str, settings: WaveGlowSettings, bands: int
) -> list[NormedWeight]:
    """One for each layer. The newest files fuse them."""
    inputs, outputs, layers = bands * settings.group, 2 * settings.width, settings.layers
    if transfer.has(f"{theirs}.cond_layers."):
        names = (f"{theirs}.cond_layers.{i}" for i in range(layers))
        return [transfer.take_normed(name, outputs, inputs, 1) for name in names]
    fused = transfer.take_normed(f"{theirs}.cond_layer", layers * outputs, inputs, 1)
    return list(map(NormedWeight, *(np.split(part, layers) for part in fused)))
