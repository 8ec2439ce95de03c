"""Formulas on plain arrays. Nothing here knows of response matrices, files or wording.

- One mean: `intervals`, with `groups` for items that are related, and `prediction_powered` for a
  grader that trusted labels correct.
- Differences: `paired` is the test, and `power` its power. `all_pairs` gives it to every two
  subjects, through `pair_sums`. `change_points` looks for changes over time.
- Models: `regression`, `clustered_regression`, `factor`, and `ridge` with `terms` for text.
- Small tools: `multiplicity`, `robust`, `tails` and `linear_algebra`.
"""
