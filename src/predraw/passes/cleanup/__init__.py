"""Brings a module into the form that the other passes read, and tidies up after them."""
