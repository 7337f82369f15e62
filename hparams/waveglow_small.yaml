# A WaveGlow that learns on a CPU in minutes. It shows the method at work; see docs/vocoders.md.

vocoder:
  family: waveglow
  flows: 6
  early_every: 3
  width: 32
  layers: 4
  upsample_kernel: 512
  mel_channels: 12
  sigma: 0.8
  denoise: 0.0

optimizer:
  learning_rate: 3.0e-3
  betas: [0.9, 0.99]
  schedule: linear
  warmup_steps: 50
  final_ratio: 0.02
data:
  batch_size: 6

stages:
  vocoder:
    task: {name: waveglow, crop_frames: 8}

training:
  max_minutes: 20
  validation_interval: 2 minutes
