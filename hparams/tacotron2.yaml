# Tacotron 2 at its published size, with NVIDIA's recipe: a day of speech, and a GPU.

acoustic:
  family: tacotron2
  embedding: 512
  encoder: {layers: 3, kernel: 5, width: 512, dropout: 0.5}
  decoder:
    frames_per_step: 1
    prenet: {widths: [256, 256], dropout: 0.5, bias: false}
    dropout_at_synthesis: true
    cell: lstm
    attention_cell_width: 1024
    attention: {width: 128, location_filters: 32, location_kernel: 31}
    width: 1024
    layers: 1
    dropout: 0.1
    stop_token: true
  postnet: {layers: 5, kernel: 5, width: 512, dropout: 0.5}

vocoder:
  family: source_filter

optimizer:
  name: adam
  learning_rate: 1.0e-3
  weight_decay: 1.0e-6
  clip_norm: 1.0
data:
  batch_size: 64
  gpu: {batch_size: 128, clips_per_gb: 2} # NVIDIA's batch in half precision.

stages:
  acoustic:
    share: 500
    task: {name: tacotron, distance: squared}
  vocoder:
    share: 50
    task: {name: source_filter}
    optimizer: {learning_rate: 2.0e-3, betas: [0.9, 0.99], weight_decay: 0.01, schedule: linear, warmup_steps: 30}
    data: {batch_size: 16}

training:
  max_epochs: 550
  checkpoint_interval: 1000
  validation_interval: 1000
