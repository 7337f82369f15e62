"""The one training engine: step, loop, checkpoints, recovery, summaries and callbacks."""
