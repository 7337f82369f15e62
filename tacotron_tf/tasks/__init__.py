"""One file a trainable thing: ties a model to its examples, losses and samples."""
