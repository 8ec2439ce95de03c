"""Which items are broken, trivial or hard, and why."""
