# Adapts a trained fastpitch_small to a few minutes of a new speaker. At the full learning rates,
# it would learn those few sentences by heart, and its loss on others would rise.

extends: fastpitch_small

acoustic:
  contour: {liveliness: 1.3}
  sharpening: 0.25 # More sounds less like the speaker.

# Muon takes fewer steps, and from a few minutes of speech it sounds no better.
optimizer: {name: adam, learning_rate: 3.0e-4}
data: {batch_size: 4}

stages:
  acoustic: {share: 0.2}
  vocoder: {share: 0.4, optimizer: {name: adam, learning_rate: 2.0e-3}}
  polish: {share: 0.4, optimizer: {name: adam, learning_rate: 2.0e-4}}

training:
  max_minutes: 10
