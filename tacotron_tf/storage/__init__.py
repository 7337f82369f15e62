"""What is stored, and how it is written without harm: whole, and only over what is ours."""
