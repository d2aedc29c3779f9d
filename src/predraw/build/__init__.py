"""What `opt` does around the optimizer: sources, settings, batches, the cache and writing."""
