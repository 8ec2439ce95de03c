"""Which model is better: means, ranks, pairs, gates, power, trends and corrected graders.

A subject is a model, an agent, or one run of either. Its figure is its mean of a metric over items,
as a share of the scale: 0 is the worst result and 1 the best.

Read `metrics`, `estimator`, `overall` and `pair` first, since they make the figures and their
differences. `ranking`, `comparison`, `trend` and `planning` are the analyses built on them.
"""
