"""Computing each clip's features, from its recording or from another toolkit's arrays."""
