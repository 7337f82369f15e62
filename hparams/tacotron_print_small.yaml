# The small Tacotron 2 with a voice print, so that --reference picks among its speakers.

extends: tacotron2_small

acoustic:
  identity:
    voice_print: {widths: [8, 16], blocks: 1, size: 64, at_prenet: true, at_decoder: true, crop_frames: 128}

# Muon is untried with a voice print.
optimizer: {name: adam, learning_rate: 3.0e-3}
stages:
  polish: {optimizer: {name: adam, learning_rate: 1.0e-3}}
