# WaveNet with Parakeet's published size and recipe. Training needs a GPU.

vocoder:
  family: wavenet
  width: 128
  layers: 30
  cycle: 10
  upsample_rates: [16, 16]
  head: mixture # Or softmax, over `bins` equal steps.
  components: 10
  bins: 2048

optimizer:
  learning_rate: 1.0e-3
  clip_norm: 100
  schedule: step
  decay_rate: 0.5
  decay_steps: 200000
data:
  batch_size: 8

stages:
  vocoder:
    task: {name: wavenet, crop_frames: 54} # Half a second, after 3,070 samples of memory.

training:
  max_steps: 2000000
