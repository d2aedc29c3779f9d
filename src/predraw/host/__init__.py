"""What the application receives: the manifest, and the preamble as a C header and as a NumPy function."""
