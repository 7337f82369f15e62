# Tacotron for LPCNet's 20 features, tuned for about an hour of speech and two CPU cores.

mel: {sample_rate: 16000, fft_size: 1024, window_size: 640, hop_size: 160}

corpus:
  denoise: true

acoustic:
  family: tacotron
  features: lpc
  embedding: 96
  prenet: {widths: [128, 96], dropout: 0.1}
  encoder: {bank: 5, bank_channels: 48, projection: 96, highways: 2, width: 64}
  decoder:
    frames_per_step: 3
    prenet: {widths: [96, 48], dropout: 0.5}
    cell: gru
    attention_cell_width: 128
    attention: {width: 48, location_filters: 16, location_kernel: 11, sharpness: 2.0}
    width: 160
    layers: 2
    stop_token: true
  postnet: null
  linear: false

optimizer:
  name: adam
  learning_rate: 3.0e-3
  betas: [0.9, 0.99]
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 50
data:
  batch_size: 8

stages:
  acoustic:
    task: {name: tacotron, guide: durations, guide_weight: 0.1, attention_forcing: 0.75, alignment_goal: 0.5, alignment_patience: 600}

training:
  max_minutes: 30
  validation_interval: 2 minutes
  sample_interval: 10 minutes
