"""`Voice`: text in, speech out, over a runtime that it imports when needed."""
