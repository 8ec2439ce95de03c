"""`irt.explain` as users call it, and its result. The method is in `irt.items.explanation`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.io.paths import PathLike
from irt.items.explanation.analysis import ExplainedDifficulty, explain_difficulty
from irt.models import Fit
from irt.present.items.explanation import findings, predictions_frame, verdict
from irt.text import notebook

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(ExplainedDifficulty):
    """What makes a benchmark's items hard. Make one with `irt.explain`.

    Attributes:
        effects: For each attribute (a column of the items) and `value`, what it adds to difficulty
            with the other attributes held equal, and its 95% interval. Of those marked `clear`, at
            most 5% are expected to be false. `plain_effect` is the effect with no other attribute
            held equal.
        terms: The same for the words that clearly mark hard or easy items.
        items: Each item's `difficulty`, the difficulty `predicted` with that item held out, and the
            `excess` of the first over the second, in standard deviations.
        correlation: Spearman's, between the items' difficulties and those predictions.
        beats_chance: Whether that is more than noise could give. If not, nothing is `clear`.

    >>> matrix = irt.simulate(20, 100)
    >>> irt.explain(matrix, by=["true_difficulty"]).beats_chance
    True
    """

    notices: tuple[str, ...] = ()

    @public
    def predict(self, items: pd.DataFrame) -> pd.DataFrame:
        """Predict `difficulty` and `solve_rate`, with 95% intervals, for items that none has run.

        The solve rate is the mean response that the matrix's subjects would give. `unfamiliar`
        names the columns in which an item's value is blank, or unlike those of the matrix's items.
        A typical value, or the nearest that was seen, then stands in for it.
        """
        return predictions_frame(self, self.predictor.predict(items))

    @public
    def plot(
        self, path: PathLike | None = None, *, ax: "Axes | None" = None, force: bool = False
    ) -> "Axes":
        """Draw the surest effects with their intervals, as `irt.plot_effects` does."""
        from irt.present.plots.effects import draw_effects  # Matplotlib is slow to import.

        return draw_effects(self, path, ax, force=force)

    def __repr__(self) -> str:
        return f"<Explanation: {verdict(self)}>"

    def _repr_html_(self) -> str:
        lines = [*findings(self), *self.notices]
        return notebook.summary("What makes items hard", lines, self.effects.sort_values("p"))


@public
def explain(
    matrix: ResponseMatrix,
    by: Sequence[str] | None = None,
    text: bool = False,
    fit: Fit | None = None,
) -> Explanation:
    """Regress difficulty on the item columns `by` (all usable ones by default), and on the `text`.

    Predictions come from a ridge regression, in which an item counts by how well its difficulty is
    known. They are judged by five-fold cross-validation over the items, in which a group of related
    items stays in one fold if there are five groups or more.

    If `matrix` is a selection of the one that `fit` was made from, difficulty is measured from the
    selected responses, at the abilities of the whole and so on its scale.

    >>> irt.explain(irt.simulate(20, 100), by=["true_difficulty"]).effects["clear"].tolist()
    [True]
    """
    return Explanation(**vars(explain_difficulty(matrix, by, text, fit)))
