"""Lets `python -m irt` do what the `irt` command does."""

from irt.cli import main

main()
