# Tacotron with style tokens and the adversarial recipe, at the published size. It needs a GPU.

extends: tacotron

mel: {sample_rate: 16000, window_size: 800, hop_size: 200, high_hz: 8000}

acoustic:
  decoder: {cell: lstm, zoneout: 0.1}
  identity:
    style: {widths: [32, 32, 64, 64, 128, 128], size: 128, tokens: 10, token_width: 64, heads: 4, attention: additive}

stages:
  acoustic:
    task:
      name: style
      adversarial_weight: 0.1
      style_weight: 0.1
      label_weight: 1.0
      labels: column
