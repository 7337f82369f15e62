# WaveGlow with NVIDIA's published size and recipe. Training needs a GPU.

vocoder:
  family: waveglow
  flows: 12
  group: 8
  early_every: 4
  early_size: 2
  width: 256
  layers: 8
  sigma: 0.666
  denoise: 0.01

optimizer:
  learning_rate: 1.0e-4
  clip_norm: null
data:
  batch_size: 12

stages:
  vocoder:
    task: {name: waveglow, crop_frames: 63} # The whole frames that cover 16,000 samples.

training:
  max_steps: 580000
  checkpoint_interval: 15 minutes # A checkpoint is about 1 GB.
