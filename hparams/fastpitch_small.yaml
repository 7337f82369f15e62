# FastPitch and its vocoder, tuned for about an hour of speech and twenty minutes on two CPU cores.

corpus:
  denoise: true

acoustic:
  family: fastpitch
  width: 160
  # With a wider view or less dropout, it learns the corpus's words by heart and slurs new ones.
  encoder: {kind: convolution, blocks: 4, kernel: 3, hidden: 160, dropout: 0.3}
  decoder: {kind: convolution, blocks: 4, kernel: 3, hidden: 160, dropout: 0.05}
  predictors: {width: 96, layers: 2}
  energy: false
  contour: # Pitch for each frame, which the vocoder then follows exactly.
    width: 48
    stack: {kind: convolution, blocks: 2, kernel: 7, hidden: 48, dropout: 0.0}
    smoothing: 2.0
    liveliness: 1.35 # Smoothing narrows the melody too.
  sharpening: 0.1 # A vocoder of its own gains from 0.4, but the universal one sharpens by itself.
  learn_alignment: false # true: align while training, in place of using prepare's durations.
  aligner: {width: 48, temperature: 0.02}

vocoder:
  family: source_filter

# The first stage's optimiser and batches.
optimizer:
  name: muon
  learning_rate: 4.0e-3
  betas: [0.9, 0.99]
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 50
  final_ratio: 0.25
data:
  batch_size: 8
  gpu: {batch_size: 64, learning_rate_scale: 0.75} # A GPU takes far more steps.

stages:
  acoustic: # Learns to be understood.
    share: 0.4
    task: {name: fastpitch, distance: absolute, duration_weight: 0.2, pitch_weight: 0.2}
  vocoder:
    share: 0.2
    task: {name: source_filter}
    optimizer: {name: muon, learning_rate: 3.0e-3, betas: [0.9, 0.99], weight_decay: 0.01, schedule: linear, warmup_steps: 30}
    data: {batch_size: 8, gpu: {batch_size: 64}}
  polish: # Learns to sound clear, with a discriminator and a phoneme classifier.
    share: 0.4
    task: {name: fastpitch, distance: absolute, duration_weight: 0.2, pitch_weight: 0.2, adversarial_weight: 0.4, listener_weight: 0.2}
    optimizer: {name: muon, learning_rate: 8.0e-4, betas: [0.8, 0.99], weight_decay: 0.05, schedule: linear, warmup_steps: 30}
    data: {batch_size: 4, gpu: {batch_size: 32, learning_rate_scale: 0.625}}

training:
  max_minutes: 20
  validation_interval: 2 minutes
  sample_interval: 5 minutes
