"""The PyTorch side of hifigan_speed.py: a generator with its weight norm already removed.

It answers each line of its input with the seconds that one pass took, by the clock and of CPU.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional


class Generator:
    def __init__(self, settings: dict, weights: dict[str, np.ndarray]) -> None:
        self.settings, self.layers = settings, {}
        for name in (key.removesuffix("/gain") for key in weights if key.endswith("/gain")):
            kernel, gain, bias = (weights[f"{name}/{part}"] for part in ("kernel", "gain", "bias"))
            kernel = kernel * gain / np.sqrt(np.square(kernel).sum((0, 1)))
            self.layers[name.removeprefix("vocoder/")] = (
                torch.tensor(kernel.T.copy()),
                torch.tensor(bias),
            )

    def conv(self, name: str, x: torch.Tensor, dilation: int = 1) -> torch.Tensor:
        kernel, bias = self.layers[name]
        return functional.conv1d(x, kernel, bias, 1, kernel.shape[-1] // 2 * dilation, dilation)

    def block(self, name: str, x: torch.Tensor, dilations: list[int]) -> torch.Tensor:
        for step, dilation in enumerate(dilations):
            change = self.conv(f"{name}/dilated/{step}", functional.leaky_relu(x, 0.1), dilation)
            if self.settings["block"] == "double":
                change = self.conv(f"{name}/plain/{step}", functional.leaky_relu(change, 0.1))
            x = x + change
        return x

    @torch.inference_mode()
    def __call__(self, mel: torch.Tensor) -> torch.Tensor:
        x = self.conv("input_conv", mel)
        for stage, rate in enumerate(self.settings["upsample_rates"]):
            kernel, bias = self.layers[f"stages/{stage}/upsampler"]
            padding = (kernel.shape[-1] - rate) // 2
            x = functional.conv_transpose1d(
                functional.leaky_relu(x, 0.1), kernel, bias, rate, padding
            )
            blocks = [
                self.block(f"stages/{stage}/blocks/{index}", x, dilations)
                for index, dilations in enumerate(self.settings["block_dilations"])
            ]
            x = sum(blocks[1:], blocks[0]) / len(blocks)
        return torch.tanh(self.conv("output_conv", functional.leaky_relu(x)))


def main(folder: Path, threads: int) -> None:
    torch.set_num_threads(threads)
    settings = json.loads((folder / "settings.json").read_text())
    generator = Generator(settings, dict(np.load(folder / "weights.npz")))
    for _ in sys.stdin:
        mel = torch.tensor(np.load(folder / "mel.npy").T.copy()[None])
        wall, processor = time.perf_counter(), time.process_time()
        audio = generator(mel)
        seconds = time.perf_counter() - wall, time.process_time() - processor
        np.save(folder / "audio.npy", audio[0, 0].numpy())
        print(*seconds, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
