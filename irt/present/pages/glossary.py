"""The terms that a report may use, and what each means. docs/glossary.md has them too.

A report explains only the terms that it does use.
"""

from typing import NamedTuple


class Term(NamedTuple):
    """An entry of the glossary. It is needed if a page has any of its `signs`, in lower case."""

    name: str
    signs: tuple[str, ...]
    meaning: str


TERMS = [
    Term(
        "2pl, 3pl, 4pl",
        ("2pl", "3pl", "4pl"),
        "Three shapes for the curve of an item, which gives the expected result at each ability. "
        "The 2pl has a difficulty and a discrimination. The 3pl adds a floor, and the 4pl a "
        "ceiling too.",
    ),
    Term(
        "Ability",
        ("ability",),
        "How strong a subject is, allowing for how hard its items were. 0 is the mean of these "
        "subjects, and 1 is one standard deviation above it.",
    ),
    Term(
        "Advantage",
        ("advantage",),
        "How much easier an item is for one group of subjects than for others of equal ability. An "
        "advantage of 0.7 doubles the odds of passing.",
    ),
    Term(
        "Anchor",
        ("anchored",),
        "An earlier fit whose scale this one has taken, so that their abilities can be compared.",
    ),
    Term(
        "Benchmark effect",
        ("benchmark effect",),
        "How far a subject's ability typically shifts from one benchmark to another.",
    ),
    Term("Block", ('"block"',), "A set of items that the same subjects ran."),
    Term(
        "Ceiling",
        ("ceiling", "slips"),
        "The most that even a far stronger subject is expected to get on an item. A slip is a "
        "failure by such a subject.",
    ),
    Term(
        "Checker",
        ("checker",),
        "A program that judges an output, for a task that has more than one right output.",
    ),
    Term(
        "Clearly",
        ("clearly",),
        "By more than chance would explain, in a test at the 5% level. A difference that is not "
        "clear may still be real. These data are just too few to show it.",
    ),
    Term(
        "Condition",
        ('"condition"',),
        'A saturated benchmark is either "at ceiling", with little left to solve, or "tied at '
        'top", with too many subjects that may be first. One that is "healthy" is neither.',
    ),
    Term("Confidence", ("confidence",), "A model's own probability for the answer that it gave."),
    Term("Converged", ("converged",), "The search for the best estimates has settled."),
    Term("Coverage", ("coverage",), "The share of the items that a subject ran."),
    Term(
        "Difficulty",
        ("difficulty",),
        "The ability at which a subject is halfway from the worst expected result on an item to "
        "the best. An item that all or none pass has only a bound.",
    ),
    Term(
        "Discrimination",
        ("discrimination",),
        "How sharply an item tells stronger subjects from weaker ones. Below 0, the weaker ones do "
        "better.",
    ),
    Term(
        "Dispersion",
        ("dispersion",),
        "How widely scores scatter around what the model expects. At 1, they scatter as widely as "
        "passes and failures would.",
    ),
    Term(
        "Effective sample size",
        ("effective sample size",),
        "How many independent draws the sampler's draws are worth.",
    ),
    Term("Errata", ("errata",), "The reviewers' verdicts on items that revisions have applied."),
    Term(
        "Floor",
        ("floor", "guessing"),
        "What even a far weaker subject is expected to get, by guessing or by doing nothing.",
    ),
    Term("Grader", ("grader",), "The program or model that decided which attempts pass."),
    Term(
        "Group accuracy",
        ("group accuracy",),
        "The share of the groups of related items in which a subject passes every item.",
    ),
    Term(
        "Group effect",
        ("group effect",),
        "How far a subject's ability typically shifts from one group of related items to another.",
    ),
    Term(
        "Held-out items",
        ("held-out",),
        "Items that were set aside while a prediction was learnt, and then used to test it.",
    ),
    Term(
        "Infit",
        ("infit",),
        "How surprising a subject's results are, given its ability. 1 is as expected, and over 1.3 "
        "is odd.",
    ),
    Term(
        "Information",
        ("information",),
        "How exactly the items measure a subject of a given ability. Four times the information "
        "halves the interval.",
    ),
    Term(
        "Interval",
        ("interval",),
        "A 95% interval holds the results that other items of the same kind might have given.",
    ),
    Term("Item", ("item",), "One question or task."),
    Term(
        "Kendall's tau",
        ("tau without", "tau of", "s tau"),
        "How far two rankings agree: 1 if they are the same, and 0 if they are unrelated.",
    ),
    Term("Key", (" key",), "The answer to an item that counts as right."),
    Term(
        "Model judge",
        ("model judge", "model-labelled"),
        "A language model that has read an item and said whether it looks flawed. Its opinion is "
        "marked as model-labelled, since no person has checked it.",
    ),
    Term(
        "Near copy",
        ("near cop",),
        "A subject whose results follow another's far more closely than their abilities explain.",
    ),
    Term("Outlier", ('id="trend"',), "A single run that is far from those before and after it."),
    Term(
        "Pass@k, pass^k",
        ("pass@", "pass^"),
        "The share of the items that a subject passes in at least one of k trials, and the share "
        "that it passes in all k.",
    ),
    Term(
        "R-hat",
        ("r-hat",),
        "How far the sampler's chains disagree. It should be under 1.05. A divergence is a draw at "
        "which the sampler lost its way.",
    ),
    Term(
        "Rank correlation",
        ("rank correlation",),
        "How far two orders agree: 1 if they are the same, and 0 if they are unrelated.",
    ),
    Term(
        "Reliability",
        ("reliability",),
        "How well the items tell subjects apart, from 0 to 1. It is the share of the differences "
        "between subjects that is not noise. Under 0.8, their order is shaky.",
    ),
    Term(
        "Revision",
        ("revision",),
        "A new version of the benchmark, in which reviewers' verdicts have been applied. A verdict "
        "keeps an item, changes its key, or drops it or some of its tests.",
    ),
    Term(
        "Saturated",
        ("saturated",),
        "A benchmark is saturated when its best subjects have solved nearly all that can be "
        "solved, or when it can no longer tell them apart.",
    ),
    Term("Series", ("a series",), "The runs of one model or agent, in the order of time."),
    Term(
        "Solvable",
        ("solvable",),
        "The share of the items on which anyone gets more than the worst result.",
    ),
    Term("Solve rate", ("solve rate",), "The share of all attempts at an item that pass."),
    Term("Subject", ("subject",), "Whatever took the benchmark: a model, an agent or a run."),
    Term("Suspect", ("suspect",), "An item with evidence of a flaw, which a person should read."),
    Term("Tier", ("tier ", 'tier"', "tiers"), "The benchmark's own label for how hard an item is."),
    Term("Trial", ("trial",), "One of a subject's repeated attempts at an item."),
    Term(
        "Trial correlation",
        ("trial correlation",),
        "How alike a subject's repeated attempts at one item are, beyond chance.",
    ),
    Term(
        "Turnover",
        ("turnover",),
        "How far the set of items that pass has changed. It is 10% if one item in ten goes from "
        "always passing to always failing, or back.",
    ),
]

FINDING_MEANINGS = {
    "broken": "It has no tests, or every reference solution fails them.",
    "misgraded": "Trusted labels or further tests overturn most of its passes, or its failures.",
    "weak_tests": "A wrong program can pass its tests.",
    "several_outputs": "It seems to have several right outputs, and its tests accept only one.",
    "faulty_test": "Nobody passes, and the closest attempts all fail the same few tests.",
    "inverted": "Weaker subjects do better on it than stronger ones.",
    "disputed_key": "Subjects agree on an answer that is not the key, or a reliable one is sure.",
    "surprising_failure": "The strongest subjects fail it, though they seldom fail elsewhere.",
    "flaky": "A subject's repeated trials disagree more often than on similar items.",
    "duplicate": "Another item has the same text.",
    "judged_flawed": "Model judges think that it is more likely flawed than not.",
    "unrevised": "A reviewer found it flawed, and no revision has applied that verdict yet.",
    "unsolved": "Nobody solves it.",
    "mistiered": "It is far harder or easier than its tier says.",
    "trivial": "Nearly everyone solves it, even the weakest.",
    "outgrown": "The strongest subjects always solve it, so it no longer tells them apart.",
}


def terms_in(page: str) -> list[Term]:
    """Return the terms that the HTML of some sections uses, with the lists that it embeds."""
    text = page.lower()
    return [term for term in TERMS if any(sign in text for sign in term.signs)]
