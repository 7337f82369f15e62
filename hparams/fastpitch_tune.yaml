# Adapts a trained FastPitch to a new speaker of its own language, from a minute of speech or more.

extends: fastpitch_transfer

# A few sentences can teach it nothing about reading, and would make it forget the rest.
freeze:
  - acoustic/symbol_*
  - acoustic/encoder
  - acoustic/*_predictor/[cs]* # Their `convs`, or the contour's `stack`.

acoustic:
  encoder: {dropout: 0.2}

optimizer: {name: adam, learning_rate: 3.0e-4, warmup_steps: 20, final_ratio: 0.25}
data: {batch_size: 4, max_frames: 1600, gpu: null}

stages:
  acoustic: {share: 0.65} # Brings the likeness.
  polish: # Keeps the sound clear.
    share: 0.35
    optimizer: {name: adam, learning_rate: 1.0e-4}
    data: {max_frames: 1600, gpu: null}

training: {max_minutes: 10, max_steps: 2000} # A GPU would overfit in that time.
