"""`train`, from flags to a running engine. Begin at `start.py`."""
