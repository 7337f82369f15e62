# HiFi-GAN V1 with its published recipe. The best and slowest; training needs a GPU.

mel:
  framing: hifigan

vocoder:
  family: hifigan
  width: 512
  upsample_rates: [8, 8, 2, 2]
  upsample_kernels: [16, 16, 4, 4]
  block: double
  block_kernels: [3, 7, 11]
  block_dilations: [[1, 3, 5], [1, 3, 5], [1, 3, 5]]

optimizer:
  learning_rate: 2.0e-4
  betas: [0.8, 0.99]
  weight_decay: 0.01
  clip_norm: null
  schedule: step
  decay_rate: 0.999
  decay_steps: 809 # One pass over LJSpeech.
data:
  batch_size: 16

stages:
  vocoder:
    task: {name: hifigan, crop_frames: 32}

training:
  max_steps: 2500000
  checkpoint_interval: 15 minutes # With the discriminators, a checkpoint is about 1 GB.
