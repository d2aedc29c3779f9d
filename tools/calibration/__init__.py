"""Private. The generated shaders and the arithmetic behind `tools/calibrate.py`."""
