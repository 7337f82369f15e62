# The acoustic model of the `bundled` voice: for many speakers, ten hours or more, and one GPU.

extends: fastpitch_small

acoustic:
  width: 256
  encoder: {kind: convolution, blocks: 8, kernel: 5, hidden: 256, dropout: 0.2}
  decoder: {kind: convolution, blocks: 6, kernel: 3, hidden: 256, dropout: 0.02}
  predictors: {width: 192, layers: 2}
  contour:
    width: 96
    stack: {kind: convolution, blocks: 4, kernel: 7, hidden: 96, dropout: 0.1}
    smoothing: 0.0
    liveliness: 1.12
  sharpening: 0.2

optimizer: {learning_rate: 3.0e-3, warmup_steps: 100, final_ratio: 0.1}
data: {batch_size: 96, balance_speakers: false}

stages:
  acoustic: {share: 0.68}
  vocoder: null
  polish:
    share: 0.32
    optimizer: {learning_rate: 5.0e-4}
    data: {batch_size: 64, balance_speakers: false}

training: {validation_interval: 3 minutes, checkpoint_interval: 3 minutes}
