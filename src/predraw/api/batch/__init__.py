"""Private. What `opt` does around the optimizer: settings, places, the cache, workers and writing."""
