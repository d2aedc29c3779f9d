"""Runs two shaders on the same inputs, and judges whether they compute the same thing.

Each of these imports only from those before it:

- `job`, `request`, `addresses`, `fields`, `varyings`: the plain data that all the rest shares.
- `instrument` edits copies of a shader, and `run` executes a job on a device.
- `inputs` searches for inputs on which the original does real work.
- `application` supplies what the optimized shader needs besides those.
- `judge` compares the outputs, and then `timing` the speed.
- `steps` is the worker process's side of a verification, and `session` the caller's.
"""
