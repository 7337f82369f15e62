# Tacotron 2 and the default vocoder, tuned for about an hour of speech and two CPU cores.

corpus:
  denoise: true

acoustic:
  family: tacotron2
  embedding: 128
  # With a wider view or less dropout, it learns the corpus's words by heart and slurs new ones.
  encoder: {layers: 3, kernel: 3, width: 128, dropout: 0.25}
  decoder:
    frames_per_step: 3
    prenet: {widths: [96, 48], dropout: 0.5}
    cell: lstm
    attention_cell_width: 128
    attention: {width: 48, location_filters: 16, location_kernel: 11, sharpness: 3.0, window: 2}
    width: 192
    layers: 1
    stop_token: true
  postnet: {layers: 4, kernel: 3, width: 112, dropout: 0.0}
  feature_mean: -5.5
  feature_scale: 2.0
  pitch: true
  postnet_context: 80
  sharpening: 0.1
  sharpen_harmonics: false
  liveliness: 1.1

vocoder:
  family: source_filter

optimizer:
  name: muon
  learning_rate: 4.0e-3
  betas: [0.9, 0.99]
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 50
  final_ratio: 0.3
data:
  batch_size: 8
  gpu: {batch_size: 64}

stages:
  acoustic:
    share: 0.45
    task: {name: tacotron, guide: durations, guide_weight: 0.1, attention_forcing: 0.75, alignment_goal: 0.5, alignment_patience: 600}
  vocoder:
    share: 0.12
    task: {name: source_filter}
    optimizer: {name: muon, learning_rate: 3.0e-3, betas: [0.9, 0.99], weight_decay: 0.01, schedule: linear, warmup_steps: 30}
    data: {batch_size: 8, gpu: {batch_size: 64}}
  polish: # Learns to sound clear, with a discriminator and a phoneme classifier.
    share: 0.43
    task:
      name: tacotron
      guide: durations
      guide_weight: 0.1
      attention_forcing: 0.75
      adversarial_weight: 0.2
      listener_weight: 0.2
    optimizer: {name: muon, learning_rate: 1.5e-3, betas: [0.8, 0.99], weight_decay: 0.05, schedule: linear, warmup_steps: 30}
    data: {batch_size: 8, gpu: {batch_size: 64}}

training:
  max_minutes: 60
  validation_interval: 2 minutes
  sample_interval: 10 minutes
