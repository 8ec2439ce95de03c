"""`irt.fit` as users call it. The method is in `irt.models.estimation`."""

from irt.data import ResponseMatrix
from irt.interface import public
from irt.models import Fit, estimate
from irt.models.options import Method, Model, Sampling, choose_engine


@public
def fit(
    matrix: ResponseMatrix,
    model: Model = "auto",
    method: Method = "auto",
    *,
    dimensions: int = 1,
    draws: int = 500,
    chains: int = 4,
    seed: int = 0,
    device: str = "cpu",
    anchor: Fit | None = None,
) -> Fit:
    """Estimate each subject's ability and each item's difficulty. Unobserved cells add nothing.

    Args:
        model: `auto` is the `2pl`, with a floor or a ceiling where the responses show one, and a
            floor if items have `choices`. Under `mml`, or in several dimensions, it is the `2pl`.
            The others are `rasch` (one slope for all items), `2pl` (a slope each), `3pl` (and a
            floor, for guessing), `4pl` (and a ceiling), or `partial` (partial credit, from
            `score`). Where responses are scores and not passes, these model the expected score, and
            `graded` gives the probability of each grade.
        method: `em`, which `auto` chooses, learns priors from the matrix and integrates over them.
            `mml` is the classical fit without priors. `nuts` samples the posterior, and `svi`
            approximates it by variational inference. Those two need the package's optional extra
            `bayes`, as do `partial` and several dimensions, for which `auto` means `svi`.
        dimensions: The number of abilities that each subject has.
        draws, chains, seed, device: For `nuts` and `svi`. `draws` is per chain.
        anchor: An earlier fit, whose scale this one takes through the subjects and items that they
            share. The result's `items` then has the `drift` in each shared item's difficulty
            between the two fits, and whether it clearly `drifted`. The model `auto` then takes that
            fit's kind of curve. With 20 shared items or more, a named model is refused if it
            differs from the anchor in having a floor or a ceiling.

    >>> irt.fit(irt.simulate(10, 40), "rasch").converged
    True
    """
    sampling = Sampling(dimensions, draws, chains, seed, device)
    result = estimate(
        matrix, model, choose_engine(model, method, sampling), sampling, anchor=anchor
    )
    if anchor is None:
        return result

    from irt.models.anchoring import anchored  # SciPy's optimiser is slow to import.

    return anchored(result, anchor)
