"""Item banks: predicting a new subject's result on a whole benchmark from a few of its items.

`bank` says what a bank holds, and `shortening` makes one: it calibrates the items (`calibration`,
`covariance`), chooses a short form (`form`) and measures its error (`holdout`). To use one,
`responses` matches new results to its items, `placing` predicts accuracy, `scoring` adds intervals
and ranks, and `proposing` picks further items. `folder` saves and opens it.
"""
