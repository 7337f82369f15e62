"""The one table of keithito's and NVIDIA FastPitch's names, and what each means here."""

from typing import Any, NamedTuple


class Old(NamedTuple):
    """`means` is our flag, or our settings parted by spaces. With none, a recipe works it out."""

    means: str = ""
    kind: Any = str  # A type; `bool` for a switch, or `list` for any number of words.
    short: str = ""
    unused: str = ""  # Why it has no meaning here.


def _unused(reason: str, **kinds: Any) -> dict[str, Old]:
    return {name: Old(kind=kind, unused=reason) for name, kind in kinds.items()}


def _stack(old: str, new: str) -> dict[str, Old]:
    return {
        f"{old}_n_layers": Old(f"acoustic.{new}.blocks", int),
        f"{old}_n_heads": Old(f"acoustic.{new}.heads", int),
        f"{old}_d_head": Old(f"acoustic.{new}.head_size", int),
        f"{old}_conv1d_kernel_size": Old(f"acoustic.{new}.kernel", int),
        f"{old}_conv1d_filter_size": Old(f"acoustic.{new}.hidden", int),
        f"{old}_output_size": Old("acoustic.width", int),
        f"p_{old}_dropout": Old(f"acoustic.{new}.dropout", float),
        f"p_{old}_dropatt": Old(unused=f"acoustic.{new}.dropout covers attention too"),
        f"p_{old}_dropemb": Old(unused="embeddings have no dropout"),
    }


def _predictor(old: str) -> dict[str, Old]:
    return {
        f"{old}_predictor_n_layers": Old("acoustic.predictors.layers", int),
        f"{old}_predictor_kernel_size": Old("acoustic.predictors.kernel", int),
        f"{old}_predictor_filter_size": Old("acoustic.predictors.width", int),
        f"p_{old}_predictor_dropout": Old("acoustic.predictors.dropout", float),
    }


# His other flags are ours as well: --input, --model, --restore_step, --git and the rest.
KEITHITO_FLAGS = {
    "base_dir": Old(),
    "name": Old(),
    "tf_log_level": Old(unused="set TF_CPP_MIN_LOG_LEVEL to see TensorFlow's own log"),
}

KEITHITO_HPARAMS = {
    "cleaners": Old("text.cleaners"),
    "use_cmudict": Old(kind=bool),
    "num_mels": Old("mel.bands", int),
    "num_freq": Old(kind=int),
    "sample_rate": Old(kind=int),
    "frame_length_ms": Old(kind=float),
    "frame_shift_ms": Old(kind=float),
    "preemphasis": Old("mel.preemphasis", float),
    "min_level_db": Old("corpus.min_level_db", float),
    "ref_level_db": Old("corpus.ref_level_db", float),
    "outputs_per_step": Old("acoustic.decoder.frames_per_step", int),
    "embed_depth": Old("acoustic.embedding", int),
    "prenet_depths": Old("acoustic.prenet.widths acoustic.decoder.prenet.widths", list),
    "encoder_depth": Old(kind=int),
    "postnet_depth": Old(kind=int),
    "attention_depth": Old(
        "acoustic.decoder.attention_cell_width acoustic.decoder.attention.width", int
    ),
    "decoder_depth": Old("acoustic.decoder.width", int),
    "batch_size": Old("data.batch_size", int),
    "adam_beta1": Old(kind=float),
    "adam_beta2": Old(kind=float),
    "initial_learning_rate": Old("optimizer.learning_rate", float),
    "decay_learning_rate": Old(kind=bool),
    "griffin_lim_iters": Old("vocoder.iterations", int),
    "power": Old("vocoder.power", float),
    **_unused("training has no such limit, and that of synthesis follows the text", max_iters=int),
}

# Each is written with hyphens or underscores.
NVIDIA_FLAGS = {
    "output": Old("--run_dir", short="-o"),
    "dataset_path": Old("--corpus_root", short="-d"),
    "training_files": Old(kind=list),
    "validation_files": Old(kind=list),
    "pitch_mean_std_file": Old("--pitch_statistics"),
    "checkpoint_path": Old("--restore_path"),
    "init_from_checkpoint": Old("--init_from"),
    "epochs": Old("--max_epochs", int),
    "epochs_per_checkpoint": Old(kind=int),
    "validation_freq": Old(kind=int),
    "cuda": Old(kind=bool),
    "amp": Old(kind=bool),
    "local_rank": Old(kind=int),
    "world_size": Old(kind=int),
    "ema_decay": Old("training.ema_decay", float),
    "batch_size": Old(kind=int, short="-bs"),
    "grad_accumulation": Old("data.accumulation", int),
    "gradient_accumulation_steps": Old("data.accumulation", int),
    "optimizer": Old(),
    "learning_rate": Old(kind=float, short="-lr"),
    "warmup_steps": Old("optimizer.warmup_steps", int),
    "weight_decay": Old("optimizer.weight_decay", float),
    "grad_clip_thresh": Old(kind=float),
    "dur_predictor_loss_scale": Old("stages.acoustic.task.duration_weight", float),
    "pitch_predictor_loss_scale": Old("stages.acoustic.task.pitch_weight", float),
    "attn_loss_scale": Old("stages.acoustic.task.forward_sum_weight", float),
    "kl_loss_start_epoch": Old(kind=int),
    "kl_loss_warmup_epochs": Old(kind=int),
    "kl_loss_weight": Old(kind=float),
    "text_cleaners": Old(kind=list),
    "symbol_set": Old(),
    "p_arpabet": Old(kind=float),
    "prepend_space_to_text": Old(kind=bool),
    "append_space_to_text": Old(kind=bool),
    "sampling_rate": Old("mel.sample_rate", int),
    "filter_length": Old("mel.fft_size", int),
    "hop_length": Old("mel.hop_size", int),
    "win_length": Old("mel.window_size", int),
    "mel_fmin": Old("mel.low_hz", float),
    "mel_fmax": Old("mel.high_hz", float),
    "n_mel_channels": Old("mel.bands", int),
    "symbols_embedding_dim": Old("acoustic.width", int),
    "energy_conditioning": Old("acoustic.energy", bool),
    **_stack("in_fft", "encoder"),
    **_stack("out_fft", "decoder"),
    **_predictor("dur"),
    **_predictor("pitch"),
    **_predictor("energy"),
    **_unused("the same command always resumes", resume=bool),
    **_unused("the run folder has train.log and metrics.jsonl", log_file=str),
    **_unused("use training.keep_checkpoint_every_hours", keep_milestones=list),
    **_unused("TensorFlow tunes cuDNN by itself", cudnn_enabled=bool, cudnn_benchmark=bool),
    **_unused("every log line gives the speed", benchmark_epochs_num=int),
    **_unused("batches are loaded while the step runs", num_workers=int, trainloader_repeats=int),
    **_unused("the list shows what it holds", load_mel_from_disk=bool, load_pitch_from_disk=bool),
    **_unused("pitch is found once, and kept", pitch_online_method=str, pitch_online_dir=str),
    **_unused("they are measured for each speaker", pitch_mean=float, pitch_std=float),
    **_unused("the list shows how many there are", n_speakers=int),
    **_unused("the table learns its own scale", speaker_emb_weight=float),
    **_unused("we ship CMUdict", cmudict_path=str, heteronyms_path=str),
    **_unused("an audio file gives its own scale", max_wav_value=float),
    **_unused("the symbol set decides", n_symbols=int, padding_idx=int),
    **_unused("there is no such limit", max_seq_len=int),
    **_unused("it is always 3", pitch_embedding_kernel_size=int, energy_embedding_kernel_size=int),
}
