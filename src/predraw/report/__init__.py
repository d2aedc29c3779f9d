"""Compares two files of compiler statistics, and prints what changed."""
