# FastPitch with its source-filter vocoder, tuned for twenty minutes on two CPU cores.
acoustic:
  family: fastpitch
  width: 160
  encoder: {kind: convolution, blocks: 4, kernel: 5, hidden: 160, dropout: 0.1}
  decoder: {kind: convolution, blocks: 4, kernel: 3, hidden: 160, dropout: 0.0}
  predictors: {width: 96, layers: 2}
  energy: false
  contour:
    width: 48
    stack: {kind: convolution, blocks: 2, kernel: 7, hidden: 48, dropout: 0.0}
vocoder: {family: source_filter}
stages:
  acoustic:
    task: {name: fastpitch}
  vocoder:
    task: {name: source_filter}
