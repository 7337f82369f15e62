"""A folder a task: ties a model to its examples, losses and previews."""
