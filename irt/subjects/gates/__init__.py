"""What the two gates, `compare` and `trend`, share.

A gate fails a release, or a night's run, whose results have dropped by more than a limit.

- `limits` has the options that set a gate, and each slice's limit.
- `rules` has the rules for drops and missing results that both gates follow.
- `outcome` has what a gate returns, and `reasons` the grounds that it can give.
"""
