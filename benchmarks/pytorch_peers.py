"""Times Coqui's FastPitch or Tacotron 2 for `beside_pytorch.py`, in Coqui's own environment.

    python benchmarks/pytorch_peers.py MODEL FOLDER

FOLDER holds `batches.json` and an .npz for each clip. The last line printed is the result.
"""

import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from TTS.tts.configs.fast_pitch_config import FastPitchConfig
from TTS.tts.configs.tacotron2_config import Tacotron2Config
from TTS.tts.models.forward_tts import ForwardTTS
from TTS.tts.models.tacotron2 import Tacotron2

SYMBOLS = 64  # Coqui sizes the table by its own alphabet, so ids are folded to fit.


def fastpitch() -> Any:
    """With the published widths and losses."""
    config = FastPitchConfig(use_ssim_loss=False)
    args = config.model_args
    args.use_energy = True
    args.encoder_params["hidden_channels_ffn"] = args.decoder_params["hidden_channels_ffn"] = 1536
    model = ForwardTTS(config)
    model.config.energy_loss_alpha = 0.1  # Its loss reads this, but its settings lack it.
    return model


def tacotron2() -> Any:
    """With one frame a step, and without the losses that Coqui has added."""
    added = [f"{a}_{b}_alpha" for a in ("decoder", "postnet") for b in ("ssim", "diff_spec")]
    published = {"r": 1, "separate_stopnet": False, "attention_norm": "softmax"}
    return Tacotron2(Tacotron2Config(**published, **dict.fromkeys(added, 0.0)))


def load(folder: Path, clips: list[int]) -> dict[str, Any]:
    rows = [dict(np.load(folder / f"{clip}.npz")) for clip in clips]
    rows.sort(key=lambda row: -len(row["symbols"]))

    def padded(name: str) -> torch.Tensor:
        return torch.nn.utils.rnn.pad_sequence([torch.from_numpy(r[name]) for r in rows], True)

    mel, frames = padded("mel"), torch.tensor([len(row["mel"]) for row in rows])
    return dict.fromkeys(("speaker_ids", "d_vectors", "durations")) | {
        "text_input": padded("symbols").long() % SYMBOLS,
        "text_lengths": torch.tensor([len(row["symbols"]) for row in rows]),
        "mel_input": mel,
        "mel_lengths": frames,
        "pitch": padded("f0")[:, None] / 200,
        "energy": padded("energy")[:, None] / 50,
        "stop_targets": (torch.arange(mel.shape[1]) >= frames[:, None] - 1).float(),
        "stop_target_lengths": frames,
    }


def main(name: str, folder: Path) -> None:
    model = {"fastpitch": fastpitch, "tacotron2": tacotron2}[name]().train()
    criterion, optimizer = model.get_criterion(), torch.optim.Adam(model.parameters(), 1e-4)
    seconds = []
    for clips in json.loads((folder / "batches.json").read_text()):
        started = time.perf_counter()
        optimizer.zero_grad()
        model.train_step(load(folder, clips), criterion)[1]["loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        seconds.append(time.perf_counter() - started)
    weights = sum(each.numel() for each in model.parameters())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(json.dumps({"seconds": seconds, "weights": weights, "peak_mb": peak}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
