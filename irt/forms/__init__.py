"""Running less: selections of items, and item banks with their short forms."""
