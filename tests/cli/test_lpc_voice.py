"""`tacotron_lpc` through the commands: from English to pinyin, keeping only the decoder."""

import numpy as np
import pytest
import soundfile

from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import read_voice
from tests.corpora import write_corpus

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

PINYIN = "ni2 hao3, shi4 jie4 hen3 da4."
ONE_SMALL_STEP = "optimizer.learning_rate=1e-5,data.batch_size=2,corpus.skip_mismatched=false"
DECODER = ["--init_include", "acoustic/decoder", "--init_exclude", "acoustic/decoder/attention*"]


def train(corpus, run, *flags):
    flags = ["--input", corpus, "--run_dir", run, "--max_steps", 1, "--sample_interval", 0, *flags]
    main(["train", "--model", "tacotron_lpc_small", "--hparams", ONE_SMALL_STEP, *map(str, flags)])
    return read_voice(run).weights


@pytest.mark.slow
def test_a_pinyin_voice_starts_from_a_decoder_without_its_attention(tmp_path):
    corpus, run = write_corpus(tmp_path / "corpus", clips=6), tmp_path / "pinyin"
    english = train(corpus, tmp_path / "english", "--seed", 1)
    (corpus / "metadata.csv").write_text("".join(f"clip00{n}|{PINYIN}\n" for n in range(6)))
    pinyin = train(corpus, run, "--language", "zh", "--init_from", tmp_path / "english", *DECODER)

    for name in english:
        if name.endswith("kernel"):
            kept = name.startswith("acoustic/decoder/") and "attention" not in name
            assert np.allclose(english[name], pinyin[name], atol=1e-4) == kept, name

    for output in ("said.wav", "said.f32"):
        main(["synthesize", f"--voice={run}", f"--text={PINYIN}", f"--output={tmp_path / output}"])
    audio, rate = soundfile.read(tmp_path / "said.wav")
    frames = np.fromfile(tmp_path / "said.f32", "<f4").reshape(-1, 36)
    assert rate == 16000 and audio.any()
    assert len(frames) * 160 == pytest.approx(len(audio), abs=160)
