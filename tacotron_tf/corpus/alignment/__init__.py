"""Which frames belong to which symbol, by a hidden Markov model learnt from the corpus itself."""
