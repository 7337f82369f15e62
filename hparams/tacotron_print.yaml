# Tacotron with a ResCNN voice print, at its published size: many speakers, and a GPU.

extends: tacotron

acoustic:
  identity:
    voice_print: {widths: [64, 128], blocks: 5, size: 1024, at_prenet: true, at_decoder: true}

optimizer: {learning_rate: 1.0e-3, warmup_steps: 20000}
