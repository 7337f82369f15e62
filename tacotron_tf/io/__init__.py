"""Reading and writing files without harm: whole, within bounds, and only over what is ours."""
