"""The stored form of a matrix's tables, in memory and in a saved folder."""
