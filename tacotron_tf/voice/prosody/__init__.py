"""Changes to the melody that a model predicts: questions, exclamations and variation."""
