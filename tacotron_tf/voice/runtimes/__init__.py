"""What runs a voice's networks. Each is imported only when a voice needs it."""
