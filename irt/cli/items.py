"""The commands about items: `irt audit` and `irt sample`.

`form` is the option `--format`: `table` for a terminal, `markdown` or `latex` for a document, and
`csv` or `json` for programs. Protected text is that which a benchmark's licence forbids to share. A
finding names one sign of trouble with an item, such as `duplicate`, and an item's key is the answer
that passes. The analyses are imported inside the functions, so that the help appears at once.
"""

import sys
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irt
from irt.cli import options
from irt.cli.output import ROWS_SHOWN, emit, remark, show, show_table
from irt.errors import IrtError
from irt.text.phrases import count, listing, shortened

if TYPE_CHECKING:
    import pandas as pd

    from irt import ResponseMatrix
    from irt.present.items.item_view import Answer, ItemView
    from irt.present.study import Study

_INDENT = "    "
_ITEM_TEXT_SHOWN = 1200  # characters
_ANSWER_TEXT_SHOWN = 300
_OUTCOMES_SHOWN = 4  # besides an item's choices


@options.takes_matrix
def audit(
    matrix: "ResponseMatrix",
    n: options.Most = None,
    flag: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="List only the items with this finding. Repeat for more."),
    ] = None,
    references: options.References = None,
    verdicts: options.Verdicts = None,
    opinions: options.Opinions = None,
    labels: options.LabelsOfItems = None,
    fit: options.SavedFit = None,
    include_protected: options.PrintProtected = False,
    form: options.Format = "table",
) -> None:
    """Find broken, mislabeled and trivial items, most suspect first."""
    from irt.items.audit import suspects_of
    from irt.present.items.audit import has_any_finding, items_table, without_quotations
    from irt.present.study import Study

    _check_findings(flag or [])
    study = Study(matrix, options.saved_fit(fit), references, verdicts, opinions, labels or None)
    study.notice_limits_of_audit()
    withheld = _withheld_items(matrix, include_protected)
    audited = without_quotations(study.audited, matrix) if withheld else study.audited
    if flag:
        audited = audited[has_any_finding(audited, flag)]
    if emit(audited.iloc[:n], form):
        return

    if flag:
        have = "has" if len(audited) == 1 else "have"
        items = count(len(matrix.items), "item")
        wanted = listing(flag, last="or")
        remark(f"{len(audited):,} of the {items} {have} the finding {wanted}.", form)
    else:
        for sentence in (study.assessment, *study.hard_benchmarks):
            remark(sentence, form)
    listed = audited if flag else suspects_of(audited)
    shown = listed.head(n or ROWS_SHOWN)
    if form == "table":
        _show_audited_items(study, shown, withheld)
    else:
        show_table(items_table("Suspect items", shown, matrix), form)
    if len(shown) < len(listed):
        which = "items with that finding" if flag else "suspects"
        remark(f"That is {len(shown):,} of the {len(listed):,} {which}. For more, use -n.", form)
    _show_finding_counts(study, form)
    _show_checks(study, form)


def _check_findings(findings: list[str]) -> None:
    from irt.items.audit import FINDING_NAMES

    unknown = [finding for finding in dict.fromkeys(findings) if finding not in FINDING_NAMES]
    if unknown:
        raise IrtError(
            f"There is no finding {listing(unknown, last='or')}. Choose from "
            f"{listing(FINDING_NAMES, len(FINDING_NAMES))}."
        )


def _show_audited_items(study: "Study", audited: "pd.DataFrame", withheld: set[str]) -> None:
    """Print a paragraph on each row of the audit. A withheld item gets only its reason."""
    from irt.present.tables.table import rows_of

    show()
    for row in rows_of(audited):
        findings = f"  [{', '.join(row['findings'])}]" if row["findings"] else ""
        show(f"{row['item']}  suspicion {row['suspicion']:.2f}{findings}")
        if row["item"] in withheld:
            show(row["reason"], _INDENT)
        else:
            _show_item(study.view(row["item"]))
        show()
    _say_what_is_withheld(study.matrix, withheld.intersection(audited.index), "table")


def _show_item(view: "ItemView") -> None:
    """Print why an item is listed, the start of its text, who answered what, and judges' views."""
    from irt.present.opinions import opinion_in_words, summary_of_opinions

    if view.reason:
        show(view.reason, _INDENT)
    text = shortened(view.text, _ITEM_TEXT_SHOWN)
    if len(view.text) > _ITEM_TEXT_SHOWN:
        text += " (cut; irt review shows it all)"
    for line in text.splitlines():
        if line.strip():
            show(line, f"{_INDENT}| ")
    _show_votes(view)
    summary = summary_of_opinions(view.opinions)
    for line in [summary] if summary else map(opinion_in_words, view.opinions):
        show(line, _INDENT)


def _show_votes(view: "ItemView") -> None:
    """Print how many attempts gave each answer or had each outcome, and whose they were.

    Every choice of a multiple-choice item comes first. Then come the key, the other answers and the
    outcomes, such as a time-out. If those are more than five, only the first four are listed, and
    one more line counts the rest.
    """
    has_answers = any(answer.voters for answer in view.answers)
    for choice in view.answers:
        if choice.is_choice:
            _show_vote(_answer_in_words(choice), choice.voters, has_answers)

    answers = [answer for answer in view.answers if not answer.is_choice]
    key_first = sorted(answers, key=attrgetter("is_key"), reverse=True)
    votes = [(_answer_in_words(answer), answer.voters) for answer in key_first]
    votes += [(outcome.words, outcome.voters) for outcome in view.outcomes]
    # A line that stands for a single rarer outcome would save nothing.
    n_shown = len(votes) if len(votes) <= _OUTCOMES_SHOWN + 1 else _OUTCOMES_SHOWN
    for words, voters in votes[:n_shown]:
        _show_vote(words, voters, has_answers)
    rarer = votes[n_shown:]
    if rarer:
        n_attempts = sum(len(voters) for _, voters in rarer)
        show(f"in {count(len(rarer), 'rarer outcome')}", first=f"{n_attempts:8,}  ")


def _answer_in_words(answer: "Answer") -> str:
    return f"{answer.title} (key)" if answer.is_key else answer.title


def _show_vote(words: str, voters: list[str], has_answers: bool) -> None:
    """Print one line. Where no answer was recorded, a count of 0 would say that nobody chose it."""
    from irt.present.items.item_view import counted_once

    line = shortened(" ".join(words.split()), _ANSWER_TEXT_SHOWN)
    if voters:
        line += f"  <- {listing(counted_once(voters), 2)}"
    n_votes = f"{len(voters):,}" if voters or has_answers else ""
    margin = f"{n_votes:>8}  "
    show(line, indent=" " * len(margin), first=margin)


def _show_finding_counts(study: "Study", form: str) -> None:
    counts = [f"{n:,} {finding}" for finding, n in study.finding_counts.items()]
    if counts:
        remark(f"Items with each finding: {listing(counts, len(counts))}.", form)


def _show_checks(study: "Study", form: str) -> None:
    """Print the checks that failed, and the record of any model judge.

    A notice has said if the subjects are too few, and the opening lines if a benchmark is too hard.
    """
    from irt.present.tables.table import rows_of

    checks = study.checks
    was_printed = checks.index.str.contains("(?:^|/)(?:subjects|difficulty)$")
    is_of_judge = checks.index.str.startswith("judge ")
    for check in rows_of(checks[is_of_judge | ~(checks["ok"] | was_printed)]):
        if form == "table" and not check["ok"]:
            show(check["finding"], _INDENT, first="!".ljust(len(_INDENT)))
        else:
            remark(check["finding"], form)


@options.takes_matrix
def sample(
    matrix: "ResponseMatrix",
    n: Annotated[int, Option("-n", metavar="N", help="How many items.")] = 8,
    seed: options.Seed = 0,
    include_protected: options.PrintProtected = False,
    form: options.Format = "table",
) -> None:
    """Show example items, from the hardest to the easiest."""
    from irt.present.items.samples import sample_table

    sampled = irt.sample(matrix, n, seed=seed)
    withheld = _withheld_items(matrix, include_protected).intersection(sampled.index)
    sampled["text"] = sampled["text"].mask(sampled.index.isin(withheld))
    _say_what_is_withheld(matrix, withheld, form)
    if form == "table":
        _show_sampled_items(sampled, matrix)
    else:
        show_table(sample_table(sampled, matrix), form)


def _show_sampled_items(sampled: "pd.DataFrame", matrix: "ResponseMatrix") -> None:
    """Print a paragraph on each item: its solve rate, its text, and who solves and fails it."""
    from irt.data.columns.naming import display_names
    from irt.data.suite import item_scales
    from irt.present.items.samples import OUTCOMES, TEXT_SHOWN
    from irt.present.tables.table import rows_of

    names = display_names(matrix.subjects)
    scales = item_scales(matrix.items, matrix.benchmark)
    for row in rows_of(sampled, None):
        scale = scales[row["item"]]
        tier = f", tier {row['tier']}" if row.get("tier") else ""
        show(f"{row['item']}  {scale.shown_rate(row['solve_rate'])}{tier}")
        if row["text"]:
            show(shortened(" ".join(row["text"].split()), TEXT_SHOWN), _INDENT)
        for outcome, phrase in zip(OUTCOMES, scale.level_phrases, strict=True):
            subjects = [names[subject] for subject in row[outcome]]
            if subjects:
                how_many = count(len(subjects), matrix.benchmark.subject_noun)
                line = f"{how_many} {phrase}: {listing(subjects, 3)}"
                show(line, indent=f"{_INDENT}  ", first=_INDENT)
        show()
    if "text" not in matrix.items:
        show("This matrix has no item text. Build it with --tasks, --problems or --items.")


def _withheld_items(matrix: "ResponseMatrix", include_protected: bool) -> set[str]:
    """Return the protected items, or none if output is a terminal or the user asked for them.

    Their text is not printed into a file or a pipe, since that may get posted.
    """
    from irt.data.protection import protected_items

    if include_protected or sys.stdout.isatty():
        return set()
    return set(matrix.items.index[protected_items(matrix.items, matrix.benchmark)])


def _say_what_is_withheld(matrix: "ResponseMatrix", withheld: set[str], form: str) -> None:
    if "text" in matrix.items and matrix.items.loc[sorted(withheld), "text"].notna().any():
        remark("Protected text is printed only on a terminal, or with --include-protected.", form)
