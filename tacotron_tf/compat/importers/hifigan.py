"""HiFi-GAN's generator, from jik876/hifi-gan or NVIDIA's Deep Learning Examples."""

import math

from tacotron_tf.compat.importers.transfer import Imported, Transfer
from tacotron_tf.config import from_dict
from tacotron_tf.formats.pytorch import CheckpointError
from tacotron_tf.formats.voice_spec import VOCODER
from tacotron_tf.models.vocoders.settings import OUTER_KERNEL, HiFiGANSettings

TITLE = "HiFi-GAN"
KEY_PREFIX = "conv_pre."
CONFIG_KEY = "upsample_rates"

# Strides and dilations leave no trace in the weights. These are the published ones, by kernels.
_DILATIONS: dict[tuple[int, ...], list[list[int]]] = {
    (3, 7, 11): [[1, 3, 5]] * 3,
    (3, 5, 7): [[1, 2], [2, 6], [3, 12]],
}
_ASSUMED = "the published strides and dilations (or give its config.json as --config)"


def convert(transfer: Transfer) -> Imported:
    width, bands, _ = transfer.shape("conv_pre.weight", 3)
    blocks = _block_names(transfer)
    double = transfer.has(f"{blocks[0][0]}.convs1.")
    convs = {"dilated": "convs1", "plain": "convs2"} if double else {"dilated": "convs"}
    settings = _settings(transfer, width, blocks, convs["dilated"])

    transfer.normed("input_conv", "conv_pre", width, bands, OUTER_KERNEL)
    for i, kernel in enumerate(settings.upsample_kernels):
        inputs, width = width, width // 2
        transfer.normed(f"stages/{i}/upsampler", f"ups.{i}", inputs, width, kernel, transposed=True)
        for j, size in enumerate(settings.block_kernels):
            for ours, theirs in convs.items():
                for m in range(len(settings.block_dilations[j])):
                    names = f"stages/{i}/blocks/{j}/{ours}/{m}", f"{blocks[i][j]}.{theirs}.{m}"
                    transfer.normed(*names, width, width, size)
    transfer.normed("output_conv", "conv_post", 1, width, OUTER_KERNEL)

    assumed = () if CONFIG_KEY in transfer.facts else (_ASSUMED,)
    hop = math.prod(settings.upsample_rates)
    mel = transfer.mel(bands=bands, hop_size=hop, framing="hifigan")
    weights, fixed = transfer.finish(), ("mel.bands", "mel.hop_size")
    return Imported(
        TITLE, VOCODER, settings, weights, mel, "hifigan_v1", assumed=assumed, fixed=fixed
    )


def _block_names(transfer: Transfer) -> list[list[str]]:
    """By stage. The original numbers them straight through, and NVIDIA nests them."""
    stages = range(transfer.count("ups"))
    if transfer.has("resblocks.0.0."):
        each = transfer.count("resblocks.0")
        return [[f"resblocks.{i}.{j}" for j in range(each)] for i in stages]
    each = math.ceil(transfer.count("resblocks") / len(stages))
    return [[f"resblocks.{i * each + j}" for j in range(each)] for i in stages]


def _settings(
    transfer: Transfer, width: int, blocks: list[list[str]], dilated: str
) -> HiFiGANSettings:
    upsample = [transfer.shape(f"ups.{i}.weight", 3)[2] for i in range(len(blocks))]
    kernels = [transfer.shape(f"{name}.{dilated}.0.weight", 3)[2] for name in blocks[0]]
    recorded = {"upsample_kernel_sizes": upsample, "resblock_kernel_sizes": kernels}
    for name, found in recorded.items():
        if list(said := transfer.facts.get(name, found)) != found:
            raise CheckpointError(
                f"{transfer.path} has {name} {found}, but its config says {said}. "
                "Give the config.json that it was trained with as --config."
            )
    dilations = transfer.facts.get("resblock_dilation_sizes", _DILATIONS.get(tuple(kernels)))
    if dilations is None:
        raise CheckpointError(
            f"{transfer.path} is a HiFi-GAN of no published size, whose dilations only its "
            "config.json knows. Give that as --config."
        )
    sizes = {
        "width": width,
        "upsample_rates": transfer.facts.get(CONFIG_KEY, [kernel // 2 for kernel in upsample]),
        "upsample_kernels": upsample,
        "block": "single" if dilated == "convs" else "double",
        "block_kernels": kernels,
        # The original reads only so many of those that a config lists.
        "block_dilations": [each[: 2 if dilated == "convs" else 3] for each in dilations],
    }
    return from_dict(HiFiGANSettings, sizes, VOCODER)
