"""Saving, verifying, rotating and restoring a run's checkpoints."""
