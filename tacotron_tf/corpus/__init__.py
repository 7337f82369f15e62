"""Recordings and transcripts in, a feature store out. Start at `builder.build_store`."""
