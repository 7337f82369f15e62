"""Reading corpora as people have them. Start at `registry.read_corpora`."""
