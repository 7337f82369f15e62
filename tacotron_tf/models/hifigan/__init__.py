"""HiFi-GAN (Kong, Kim and Bae, 2020)."""
