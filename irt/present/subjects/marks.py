"""The signs and notes for a subject's figure that cannot be taken at face value.

Labels are trusted verdicts on a sample of the responses, by which the grader's figures are
corrected. A response is unchecked if none of its kind has a label, as the passes are when only
failures were labelled.
"""

from irt.present.tables import Row

PREDICTED_SIGN = "*"
PARTIAL_SIGN = "†"
CHOSE_ITEMS_SIGN = "‡"

PREDICTED = f"A figure marked {PREDICTED_SIGN} is wholly or partly predicted."
PARTIAL = (
    f"A figure marked {PARTIAL_SIGN} lacks items or trials that others have, so compare it with "
    "care."
)
CHOSE_ITEMS = (
    f"A figure marked {CHOSE_ITEMS_SIGN} is biased, since the items were selected by that "
    "subject's results. Compare such subjects on the whole benchmark."
)
BOUND = (
    "An ability with < or > before it is only a bound, because the items are too hard or too easy "
    "to measure that subject."
)
CORRECTED = "The figures are corrected by the labels."
UNCHECKED = (
    "An interval spans all that the unchecked responses could be, since none like them has a "
    "label. To narrow it, label a random sample of both passes and failures."
)


def signs_before(row: Row, *, is_predicted: bool = False, is_partial: bool = False) -> str:
    """Return the signs that stand before a figure in a ranking's row.

    A figure that is both predicted and partial is marked only as predicted.
    """
    signs = CHOSE_ITEMS_SIGN if row.get("chose_items") is True else ""
    if is_predicted:
        return signs + PREDICTED_SIGN
    if is_partial:
        return signs + PARTIAL_SIGN
    return signs
