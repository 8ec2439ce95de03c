"""A paragraph for a paper's methods, written from what was done, with its references."""

import re
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

from irt import __version__
from irt.data import cells_of
from irt.models import Fit
from irt.models.fitted import predictor_of
from irt.present.study import Study
from irt.present.tables.provenance import history_in_words
from irt.subjects.metrics import metric_name
from irt.text.phrases import count, percent

_CITED = {
    "wilson1927": "Wilson, 1927",
    "mcnemar1947": "McNemar, 1947",
    "dunn1961": "Dunn, 1961",
    "kish1965": "Kish, 1965",
    "korn1998": "Korn and Graubard, 1998",
    "zou2008": "Zou and Donner, 2008",
    "rasch1960": "Rasch, 1960",
    "birnbaum1968": "Birnbaum, 1968",
    "barton1981": "Barton and Lord, 1981",
    "samejima1969": "Samejima, 1969",
    "bock1981": "Bock and Aitkin, 1981",
    "hoffman2014": "Hoffman and Gelman, 2014",
    "bradlow1999": "Bradlow et al., 1999",
}
_MODELS = {
    "rasch": "a Rasch model (Rasch, 1960)",
    "2pl": "a two-parameter logistic model (Birnbaum, 1968)",
    "3pl": "a three-parameter logistic model (Birnbaum, 1968)",
    "4pl": "a four-parameter logistic model (Barton and Lord, 1981)",
    "graded": "a graded response model (Samejima, 1969)",
    "partial": "a logistic model with partial credit for the share of tests passed",
}
_ENGINES = {
    "em": "variational EM, with the items as random effects",
    "mml": "marginal maximum likelihood (Bock and Aitkin, 1981)",
    "nuts": "the No-U-Turn sampler (Hoffman and Gelman, 2014)",
    "svi": "stochastic variational inference",
}


class Methods(NamedTuple):
    paragraph: str
    bibtex: str


def methods_of(study: Study) -> Methods:
    parts = (*_data(study), *_ranking(study), *(_model(study, study.fit) if study.fit else ()))
    paragraph = " ".join(filter(None, [*parts, f"We used irt {__version__}."]))
    entries = (
        resources.files("irt.present")
        .joinpath("references.bib")
        .read_text("utf-8")
        .strip()
        .split("\n\n")
    )
    by_key = {re.split("[{,]", entry)[1]: entry for entry in entries}
    return Methods(
        paragraph, "\n\n".join(by_key[key] for key, cited in _CITED.items() if cited in paragraph)
    )


def _data(study: Study) -> Iterator[str]:
    matrix, facts = study.matrix, study.matrix.benchmark
    suite = f" in {count(len(facts.benchmarks), 'benchmark')}" * facts.is_suite
    yield (
        f"We analysed {count(len(matrix.responses), 'response')} of "
        f"{count(matrix.shape[0], facts.subject_noun)} to {count(matrix.shape[1], 'item')}{suite}."
    )
    yield (
        "Each was taken as a share of its benchmark's scale."
        if facts.has_mixed_scales
        else f"They are {facts.scale}."
    )
    if steps := [step for step in history_in_words(facts) if "Built from" not in step]:
        yield f"Preparation: {' '.join(steps)}"
    if matrix.share_observed < 1:
        yield f"Cells without a response ({percent(1 - matrix.share_observed)}) were left out."
    if (most := cells_of(matrix).trials.max()) > 1:
        yield f"An item's trials, up to {most:,}, were averaged first."


def _ranking(study: Study) -> Iterator[str]:
    frame, facts, weights = study.ranking.frame, study.matrix.benchmark, study.ranking.weights
    figure = metric_name("accuracy", facts.scale)
    has_groups = "n_groups" in frame and frame["n_groups"].between(2, frame["n_items"] - 1).any()
    yield (
        f"A subject's {figure} is its mean over the items that it ran. Its 95% interval is "
        "Wilson's (Wilson, 1927) at the effective sample size (Kish, 1965)."
    )
    if has_groups:
        yield (
            "Groups of related items were the units, with a jackknife variance and a correction "
            "for their number (Korn and Graubard, 1998)."
        )
    if facts.is_suite:
        yield (
            f"The overall figure is the mean over {count((weights > 0).sum(), 'benchmark')}, whose "
            "intervals were combined (Zou and Donner, 2008)."
        )
        if n := frame["predicted"].str.len().gt(0).sum():
            yield f"For {count(n, 'subject')}, unrun items were predicted from the model below."
    if "ability_lower" in frame:
        yield "Since they ran different items, subjects were ranked by ability, with z-tests."
    elif len(frame) > 1:
        yield (
            "Every two subjects were compared on their shared items by a paired z-test with a "
            "continuity correction, which generalises McNemar's (McNemar, 1947)."
        )
        if has_groups:
            yield "A difference also had to pass Student's t-test between groups."
    yield (
        "Ranges of ranks allow for each subject's comparisons by Bonferroni's rule (Dunn, 1961), "
        "at 5%."
    ) * (len(frame) > 1)


def _model(study: Study, fit: Fit) -> Iterator[str]:
    whose = "Each benchmark's abilities" if study.matrix.benchmark.is_suite else "Abilities"
    yield f"{whose} are from {_MODELS[fit.model]}, fitted by {_ENGINES[fit.method]}."
    if study.matrix.benchmark.scale.has_scores and fit.model != "graded":
        yield "For scores, its curve gives the expected share of the scale."
    if study.matrix.benchmark.is_suite:
        yield "They were joined into one ability by a one-factor model."
    elif predictor_of(fit).effects:
        yield "Each subject has a random effect for each group (Bradlow et al., 1999)."
    yield "Its scale was anchored to an earlier fit." * ("anchor" in fit.details)
    yield "The fit did not converge." * (not fit.converged)
