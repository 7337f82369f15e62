# For --keep_speakers, under which only the new speaker's vector moves.

extends: fastpitch_tune

freeze: []

optimizer: {learning_rate: 3.0e-2, weight_decay: 0.0, final_ratio: 0.05}

stages: {vocoder: null, polish: null}

training: {max_minutes: 3, max_steps: 600}
