# The vocoder in custom_vocoder.py. `name: gan` would train it against the built-in discriminators.

vocoder: {family: mini_vocos, width: 256}

optimizer: {name: adam, learning_rate: 1.0e-3, betas: [0.8, 0.99], clip_norm: 50}
data: {batch_size: 4}

stages:
  vocoder:
    task: {name: wave_gan, crop_frames: 24, ramp: 0.3}

training: {max_minutes: 4}
