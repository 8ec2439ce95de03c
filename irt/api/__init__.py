"""The public face of the analyses.

Each function here has the docstring that users read. It calls an analysis, and returns the typed
result as a pandas frame or as an object that prints itself. Those are for users alone: the rest of
the package works from the typed results.
"""
