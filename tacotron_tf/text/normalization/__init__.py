"""Text normalisation: one set of `rules` finds what is written, and each `Locale` says it."""
