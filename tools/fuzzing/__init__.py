"""Random structured shaders, and the checks that `tools/fuzz.py` puts them through."""
