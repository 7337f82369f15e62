# The model in custom_model.py, and then the default vocoder.

acoustic: {family: mini_speech, width: 128}
vocoder: {family: source_filter}

optimizer: {name: adam, learning_rate: 3.0e-3}
data: {batch_size: 8}

stages:
  acoustic:
    task: {name: acoustic} # Trains any acoustic model by its own losses.
  vocoder:
    task: {name: source_filter}

training: {max_minutes: 4}
