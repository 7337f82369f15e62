"""What the acoustic models' tasks share."""
