"""Text normalisation that languages share: `rules` find what is written, and a `Locale` says it."""
