# Tacotron at its published size, with keithito's recipe: a day of speech, and a GPU.
# It predicts a linear spectrogram, and speaks by Griffin-Lim.

mel:
  sample_rate: 20000
  fft_size: 2048
  window_size: 1000
  hop_size: 250
  high_hz: 10000
  preemphasis: 0.97

acoustic:
  family: tacotron
  embedding: 256
  prenet: {widths: [256, 128], dropout: 0.5}
  encoder: {bank: 16, bank_channels: 128, projection: 128, highways: 4, width: 128}
  decoder:
    frames_per_step: 5
    prenet: {widths: [256, 128], dropout: 0.5}
    cell: gru
    attention_cell_width: 256
    attention: {width: 256, location_filters: 0} # 32 makes it location-sensitive.
    width: 256
    layers: 2
    zoneout: 0.0
    stop_token: false
  postnet: {bank: 8, bank_channels: 128, projection: 256, highways: 4, width: 128}
  linear: true
  # keithito's scale: 0 at -80 dB, and 1 at 20 dB.
  feature_mean: -9.21
  feature_scale: 11.513

optimizer:
  name: adam
  learning_rate: 2.0e-3
  clip_norm: 1.0
  schedule: noam
  warmup_steps: 4000
data:
  batch_size: 32

stages:
  acoustic:
    task:
      name: tacotron
      distance: absolute
      priority_hz: 3000
      guide_weight: 0.1 # The other losses are small on this scale.
      teacher_forcing: {final: 1.0, start: 0.1}

training:
  max_steps: 400000
  checkpoint_interval: 1000
  validation_interval: 1000
