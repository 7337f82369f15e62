"""The default vocoder: pulses and noise through two predicted filters."""
