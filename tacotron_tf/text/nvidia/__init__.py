"""Reads text as NVIDIA's Tacotron 2 and FastPitch did, for the voices imported from them."""
