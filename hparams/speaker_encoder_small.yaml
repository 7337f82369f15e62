# A speaker encoder that learns in minutes on a CPU, from some dozens of speakers or more.

mel: {sample_rate: 16000, fft_size: 1024, window_size: 640, hop_size: 256, bands: 80, low_hz: 40}

encoder:
  family: speaker_encoder
  size: 128
  body: {kind: convolution, width: 128, blocks: 3, kernel: 3}
  windows: 4
  window_frames: 200
  floor: [-4.5, -6.5] # A little above an ordinary room's noise.

optimizer:
  name: radam
  learning_rate: 2.0e-3
  betas: [0.9, 0.99]
  weight_decay: 0.1
  clip_norm: 3
  schedule: linear
  warmup_steps: 50
data:
  batch_size: 64 # 32 speakers, twice each.

stages:
  encoder:
    task:
      name: speaker_encoder
      loss: softmax_prototypical
      clips_per_speaker: 2
      crop_frames: 80
      held_out_speakers: 8
      augmentation: {warps: [0.88, 0.94, 1.06, 1.13], masked_bands: 10, tilt: 0.1}

training:
  max_minutes: 10
  validation_interval: 1 minutes
  sample_interval: 10 minutes
