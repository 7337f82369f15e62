# The ResNet speaker encoder at its published size: thousands of speakers, and a GPU.

mel: {sample_rate: 16000, fft_size: 1024, window_size: 1024, hop_size: 256, bands: 80, preemphasis: 0.98}

encoder:
  family: speaker_encoder
  size: 512
  body: {kind: resnet, widths: [32, 64, 128, 256], blocks: [3, 4, 6, 3]}
  windows: 10
  window_frames: 250

optimizer: {name: radam, learning_rate: 1.0e-4, clip_norm: 3, warmup_steps: 4000}
data:
  batch_size: 400 # 200 speakers, twice each.

stages:
  encoder:
    task:
      name: speaker_encoder
      loss: angular_prototypical # Or softmax_prototypical, ge2e, ge2e_contrast.
      clips_per_speaker: 2
      crop_frames: 125
      held_out_speakers: 40

training:
  max_steps: 1000000
  checkpoint_interval: 1000
  validation_interval: 1000
