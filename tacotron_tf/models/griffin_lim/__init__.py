"""Griffin-Lim: a vocoder that needs no training."""
