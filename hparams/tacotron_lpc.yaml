# Tacotron for LPCNet's 20 features, at its published size. Add --language zh for pinyin.
# It speaks by plain LPC synthesis, and writes .f32 files for LPCNet.

mel: {sample_rate: 16000, fft_size: 1024, window_size: 640, hop_size: 160}

corpus:
  denoise: true

acoustic:
  family: tacotron
  features: lpc
  embedding: 256
  prenet: {widths: [256, 128], dropout: 0.5}
  encoder: {bank: 16, bank_channels: 128, projection: 128, highways: 4, width: 128}
  decoder:
    frames_per_step: 5
    prenet: {widths: [256, 128], dropout: 0.5}
    cell: gru
    attention_cell_width: 256
    attention: {width: 256, location_filters: 32, location_kernel: 31}
    width: 256
    layers: 2
    stop_token: true
  postnet: null
  linear: false

optimizer:
  name: adam
  learning_rate: 1.0e-3
  clip_norm: 1.0
  schedule: noam
  warmup_steps: 4000
data:
  batch_size: 192

stages:
  acoustic:
    task: {name: tacotron, distance: absolute}

training:
  max_steps: 200000
  checkpoint_interval: 1000
  validation_interval: 1000
