"""The commands that turn recordings into features or embeddings."""
