# The LSTM speaker encoder at its published size: thousands of speakers, and a GPU.

mel: {sample_rate: 16000, fft_size: 400, window_size: 400, hop_size: 160, bands: 40, preemphasis: 0.98}

encoder:
  family: speaker_encoder
  size: 256
  body: {kind: lstm, width: 768, layers: 3}
  windows: 10
  window_frames: 250

optimizer: {name: radam, learning_rate: 1.0e-4, clip_norm: 3, warmup_steps: 4000}
data:
  batch_size: 640 # 64 speakers, ten times each.

stages:
  encoder:
    task:
      name: speaker_encoder
      loss: ge2e
      clips_per_speaker: 10
      crop_frames: 160
      held_out_speakers: 40

training:
  max_steps: 1000000
  checkpoint_interval: 1000
  validation_interval: 1000
