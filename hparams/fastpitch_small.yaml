acoustic: {family: fastpitch}
vocoder: {family: source_filter}
stages:
  acoustic:
    task: {name: fastpitch}
  vocoder:
    task: {name: source_filter}
