"""The tasks that learn who is speaking, and how."""
