"""The release number, apart from the rest so that reading it imports nothing."""

__version__ = "0.1.0"
