"""A paragraph for the methods section of a paper, written from what was done, with its references.

The report ends with it, and so does the dataset card that is published on the Hugging Face Hub. A
subject is a model or an agent, and a suite is a matrix of several benchmarks. A study is a matrix
with the results of its analyses.
"""

import re
from importlib import resources
from typing import NamedTuple

from irt import __version__
from irt.data import ResponseMatrix, cells_of
from irt.data.history import Step
from irt.data.suite import named_benchmarks
from irt.models import Fit
from irt.models.result import anchoring_of, found_its_curve, predictor_of
from irt.present.study import Study
from irt.present.tables.provenance import MOST_STEPS_LISTED
from irt.subjects.metrics import metric_name
from irt.text.phrases import count, percent

# How the paragraph cites each entry of references.bib.
_CITATIONS = {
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
    """The paragraph, and the BibTeX entries of the works that it cites."""

    paragraph: str
    bibtex: str


def methods_of(study: Study) -> Methods:
    """Describe the data, the ranking and the fit of a study."""
    sentences = [*_on_data(study.matrix), *_on_figures(study), *_on_comparisons(study)]
    if study.fit:
        sentences += _on_fit(study.matrix, study.fit)
    sentences.append(f"We used irt {__version__}.")
    paragraph = " ".join(sentences)
    return Methods(paragraph, _bibtex_for(paragraph))


def _bibtex_for(paragraph: str) -> str:
    bibliography = resources.files("irt.present").joinpath("references.bib").read_text("utf-8")
    entries = {}
    for entry in bibliography.strip().split("\n\n"):
        _, key, _ = re.split("[{,]", entry, maxsplit=2)  # @article{key, ...
        entries[key] = entry
    cited = [key for key, citation in _CITATIONS.items() if citation in paragraph]
    return "\n\n".join(entries[key] for key in cited)


def _on_data(matrix: ResponseMatrix) -> list[str]:
    facts = matrix.benchmark
    n_subjects, n_items = matrix.shape
    benchmarks = named_benchmarks(facts)
    in_suite = f" in {count(len(benchmarks), 'benchmark')}" if benchmarks else ""
    sentences = [
        f"We analysed {count(len(matrix.responses), 'response')} of "
        f"{count(n_subjects, facts.subject_noun)} to {count(n_items, 'item')}{in_suite}."
    ]
    if facts.has_mixed_scales:
        sentences.append("Each was taken as a share of its benchmark's scale.")
    else:
        sentences.append(f"They are {facts.scale}.")

    steps = [step for step in facts.history if step.action != "build"]
    if len(steps) > MOST_STEPS_LISTED:
        sentences.append(f"We list only the last {MOST_STEPS_LISTED} steps of their preparation.")
    sentences += [_in_first_person(step) for step in steps[-MOST_STEPS_LISTED:]]
    if matrix.share_observed < 1:
        unobserved = percent(1 - matrix.share_observed)
        sentences.append(f"Cells without a response ({unobserved}) were left out.")
    most_trials = cells_of(matrix).trials.max()
    if most_trials > 1:
        sentences.append(f"An item's trials, up to {most_trials:,}, were averaged first.")
    return sentences


def _in_first_person(step: Step) -> str:
    done = str(step._replace(source=""))
    opening = f"In {step.source}, we" if step.source else "We"
    return f"{opening} {done[0].lower()}{done[1:]}"


def _on_figures(study: Study) -> list[str]:
    """Say how each subject's figure and its interval were made."""
    facts = study.matrix.benchmark
    sentences = [
        f"A subject's {metric_name('accuracy', facts.scale)} is its mean over the items that it "
        "ran. Its 95% interval is Wilson's (Wilson, 1927) at the effective sample size "
        "(Kish, 1965)."
    ]
    if _groups_are_units(study):
        sentences.append(
            "Groups of related items were the units, with a jackknife variance and a correction "
            "for their number (Korn and Graubard, 1998)."
        )
    if named_benchmarks(facts):
        n_counted = (study.ranking.weights > 0).sum()
        sentences.append(
            f"The overall figure is the mean over {count(n_counted, 'benchmark')}, whose intervals "
            "were combined (Zou and Donner, 2008)."
        )
        n_predicted = study.ranking.frame["predicted"].str.len().gt(0).sum()
        if n_predicted:
            sentences.append(
                f"For {count(n_predicted, 'subject')}, the items that were not run were predicted "
                "from the model below."
            )
    return sentences


def _on_comparisons(study: Study) -> list[str]:
    """Say how subjects were tested against each other, for their ranges of ranks."""
    ranked = study.ranking.frame
    sentences = []
    if "ability_lower" in ranked:
        sentences.append(
            "Since they ran different items, subjects were ranked by ability, with z-tests."
        )
    elif len(ranked) > 1:
        sentences.append(
            "Every two subjects were compared on their shared items by a paired z-test with a "
            "continuity correction, which generalises McNemar's (McNemar, 1947)."
        )
        if _groups_are_units(study):
            sentences.append("A difference also had to pass Student's t-test between groups.")
    if len(ranked) > 1:
        sentences.append(
            "Ranges of ranks allow for each subject's comparisons by Bonferroni's rule "
            "(Dunn, 1961), at 5%."
        )
    return sentences


def _groups_are_units(study: Study) -> bool:
    """Say whether some subject's interval rests on groups of related items, and not single items.

    It does if the subject ran at least two groups, and more items than groups.
    """
    ranked = study.ranking.frame
    return "n_groups" in ranked and bool(ranked["n_groups"].between(2, ranked["n_items"] - 1).any())


def _on_fit(matrix: ResponseMatrix, fit: Fit) -> list[str]:
    benchmarks = named_benchmarks(matrix.benchmark)
    abilities = "Each benchmark's abilities" if benchmarks else "Abilities"
    sentences = [f"{abilities} are from {_MODELS[fit.model]}, fitted by {_ENGINES[fit.method]}."]
    if found_its_curve(fit):
        sentences.append("A floor and a ceiling were fitted only where the data called for them.")
    if matrix.benchmark.scale.has_scores and fit.model != "graded":
        sentences.append("For scores, its curve gives the expected share of the scale.")
    if benchmarks:
        sentences.append("A one-factor model joined each subject's abilities into one.")
    elif predictor_of(fit).effects:
        sentences.append("Each subject has a random effect for each group (Bradlow et al., 1999).")
    if anchoring_of(fit) is not None:
        sentences.append("Its scale was anchored to an earlier fit.")
    if not fit.converged:
        sentences.append("The fit did not converge.")
    return sentences
