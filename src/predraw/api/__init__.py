"""The functions behind the commands. `predraw` itself exports the public ones."""
