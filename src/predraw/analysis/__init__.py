"""Facts about functions. An analysis is a snapshot: make a new one after changing what it describes."""
