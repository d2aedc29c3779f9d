"""Lets `python -m predraw` stand for the `predraw` command."""

from predraw.cli import main

if __name__ == "__main__":
    main()
