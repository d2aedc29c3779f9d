"""Does for an optimized shader what its application would: binds its data, and runs its preamble."""
