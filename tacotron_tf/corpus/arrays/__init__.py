"""Features that another toolkit computed, in place of recordings."""
