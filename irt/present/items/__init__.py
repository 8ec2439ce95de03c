"""The sentences and tables for the results of `irt.items`."""
