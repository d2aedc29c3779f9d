"""Optimizes a pipeline that is a value: no paths and no file names, until `package` gives them."""
