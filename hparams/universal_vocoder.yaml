# The vocoder of the ready voices: for hours of speech by many people, and one GPU.

vocoder:
  family: source_filter
  width: 256
  stack: {kind: convolution, blocks: 6, kernel: 3, hidden: 320, dropout: 0.0}
  bands: 128
  phase_bands: 48
  source_network: {width: 96}

# The first stage's optimiser and batches.
optimizer: {name: muon, learning_rate: 1.2e-3, betas: [0.8, 0.99], weight_decay: 0.02, clip_norm: 50, schedule: linear, warmup_steps: 100, final_ratio: 0.2}
data: {batch_size: 16}

stages:
  spectrum: # Learns to copy, with every crop's pulses aligned.
    share: 0.1
    task: {name: gan, adversarial_weight: 0, feature_weight: 0, aligned_share: 1}
  adversarial: # Learns to sound natural.
    share: 0.9
    task: {name: gan}
    optimizer: {name: muon, learning_rate: 6.0e-4, betas: [0.8, 0.99], weight_decay: 0.02, clip_norm: 50, schedule: cosine, warmup_steps: 250, final_ratio: 0.03}
    data: {batch_size: 16}

training:
  max_steps: 38000
  ema_decay: 0.998
