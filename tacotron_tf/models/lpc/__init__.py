"""Plain LPC synthesis from LPCNet's features."""
