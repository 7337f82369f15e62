# Teaches a trained FastPitch another language, or other symbols, from twenty minutes of speech or
# more. `train` takes the networks' sizes from the voice that it starts from.

extends: fastpitch_base

acoustic:
  encoder: {dropout: 0.15}

optimizer: {learning_rate: 2.0e-3, warmup_steps: 50, final_ratio: 0.2}
data: {batch_size: 8, balance_speakers: true}

stages:
  acoustic: {share: 0.7}
  vocoder: # Only with --vocoder train.
    share: 0.25
    task: {name: source_filter}
    optimizer: {name: adam, learning_rate: 1.0e-4, betas: [0.9, 0.99], schedule: linear, warmup_steps: 30}
    data: {batch_size: 8}
  polish: {share: 0.3, data: {batch_size: 4, balance_speakers: true}}

training: {max_minutes: 20, max_epochs: 100, validation_interval: 2 minutes, checkpoint_interval: 2 minutes}
