"""Executes a dispatch or a draw on a device, and a preamble as its application would."""
