# The small Tacotron 2 with style tokens. It learns to speak first, and then trains against its discriminator.

extends: tacotron2_small

acoustic:
  identity:
    table: true # false lets the reference choose the speaker too.
    style: {widths: [8, 16, 16, 32], size: 48, tokens: 10, token_width: 16, heads: 4, attention_width: 64}

# Muon is untried with style tokens.
optimizer: {name: adam, learning_rate: 3.0e-3}

stages:
  acoustic:
    share: 0.6
  polish: null # The style stage has a discriminator of its own.
  style:
    share: 0.3
    task:
      name: style
      guide: durations
      guide_weight: 0.1
      attention_forcing: 0.75
      adversarial_weight: 0.02
      style_weight: 0.1
      label_weight: 0.1
      labels: column # "speakers" makes each speaker a style.
      reference_frames: 256
      discriminator: {widths: [8, 16, 16, 32], size: 48}
      texture_widths: [8, 8, 16, 16]
    optimizer: {learning_rate: 6.0e-4, betas: [0.8, 0.99], weight_decay: 0.05, schedule: linear, warmup_steps: 20}
    data: {batch_size: 8}
