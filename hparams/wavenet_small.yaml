# A WaveNet that learns on a CPU in minutes. It shows the method at work; see docs/vocoders.md.

vocoder:
  family: wavenet
  width: 32
  layers: 8
  cycle: 8
  mel_channels: 24
  components: 3

optimizer:
  learning_rate: 5.0e-3
  betas: [0.9, 0.99]
  schedule: linear
  warmup_steps: 50
  final_ratio: 0.02
data:
  batch_size: 4

stages:
  vocoder:
    task: {name: wavenet, crop_frames: 8}

training:
  max_minutes: 20
  validation_interval: 2 minutes
