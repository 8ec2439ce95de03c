"""Two subjects on the items that both ran: is the candidate worse than the baseline?

`analysis` has the steps and the result, `paired_slice` the difference on one part of the items,
and `gate` the decision, where a limit is set.
"""
