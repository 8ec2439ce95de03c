"""How responses are held: as a long table, as coded arrays and in a folder."""
