"""One training step: its gradients, its updates, and their compilation."""
