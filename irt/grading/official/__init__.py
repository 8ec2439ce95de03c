"""Gives the verdicts of the *official harness*, the grading script that comes with APPS.

Published figures are from that script, and it is no fair judge: it fails many right programs and
passes some wrong ones. This folder follows it in both. The reference is `eval/testing_util.py` and
`eval/test_one_solution.py` of github.com/hendrycks/apps, with the former at commit b45c0ed.

- `driver` runs a program as the harness does, inside the sandbox.
- `matching` compares outputs as the harness does, outside it.
- `testing` joins the two.
- `differences` says why a verdict is not that of irt's own rules.
"""
