# FastPitch 1.1 at its published size, with its published recipe: a day of speech, and GPUs.
# For version 1.0, set acoustic.energy=false,acoustic.learn_alignment=false.

acoustic:
  family: fastpitch
  width: 384
  encoder: {kind: transformer, blocks: 6, kernel: 3, hidden: 1536, heads: 1, head_size: 64, dropout: 0.1}
  decoder: {kind: transformer, blocks: 6, kernel: 3, hidden: 1536, heads: 1, head_size: 64, dropout: 0.1}
  predictors: {width: 256, layers: 2, kernel: 3, dropout: 0.1}
  energy: true
  learn_alignment: true
  aligner: {width: 80, temperature: 0.0005}

vocoder:
  family: source_filter

optimizer:
  name: lamb
  learning_rate: 3.16e-3 # The peak of 0.1 * min(t / 1000^1.5, 1 / sqrt(t)).
  betas: [0.9, 0.98]
  epsilon: 1.0e-9
  weight_decay: 1.0e-6
  clip_norm: 1.0
  schedule: noam
  warmup_steps: 1000
data:
  batch_size: 256
  micro_batch_size: 16 # Each replica accumulates as many of these as the batch needs.
  gpu: {clips_per_gb: 0.8}

stages:
  acoustic:
    share: 1000
    task:
      name: fastpitch
      distance: squared
      duration_weight: 0.1
      pitch_weight: 0.1
      energy_weight: 0.1
      forward_sum_weight: 1.0
      binarisation_weight: 1.0
      ramp: 0.1 # 100 epochs.
  vocoder:
    share: 50
    task: {name: source_filter}
    optimizer: {learning_rate: 2.0e-3, betas: [0.9, 0.99], weight_decay: 0.01, schedule: linear, warmup_steps: 30}
    data: {batch_size: 16}

training:
  max_epochs: 1050
  checkpoint_interval: 15 minutes
