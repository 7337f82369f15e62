# A HiFi-GAN that learns on a CPU in minutes. It shows the method at work; see docs/vocoders.md.

vocoder:
  family: hifigan
  width: 128
  upsample_rates: [8, 8, 4]
  upsample_kernels: [16, 16, 8]
  block: single
  block_kernels: [3, 5]
  block_dilations: [[1, 2], [3, 9]]

optimizer:
  learning_rate: 2.0e-3
  betas: [0.8, 0.99]
  clip_norm: 100
  schedule: linear
  warmup_steps: 50
  final_ratio: 0.15
data:
  batch_size: 4

stages:
  spectrum: # Learns the mel alone, which takes a fraction of the time a step.
    share: 0.8
    task: {name: hifigan, crop_frames: 16, adversarial_weight: 0, feature_weight: 0}
  adversarial:
    share: 0.2
    task: {name: hifigan, crop_frames: 16, period_width: 128, scale_width: 32, ramp: 0.3}
    optimizer: {learning_rate: 3.0e-4, betas: [0.8, 0.99], clip_norm: 100, schedule: linear, warmup_steps: 20, final_ratio: 0.1}
    data: {batch_size: 4}

training:
  max_minutes: 20
  validation_interval: 100
