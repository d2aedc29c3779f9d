"""Executes a dispatch or a draw on a device."""
