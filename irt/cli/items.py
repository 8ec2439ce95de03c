"""Commands about the items."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irt
from irt.cli import options
from irt.cli.output import ROWS_SHOWN, emit, remark, show, show_table
from irt.errors import IrtError
from irt.text.phrases import count, listing, percent, shortened

if TYPE_CHECKING:
    from irt import ResponseMatrix
    from irt.items.audit.item_view import ItemView

_TEXT_SHOWN = 1200
_OUTCOMES_SHOWN = 4

IncludeProtected = Annotated[
    bool, Option("--include-protected", help="Print protected text into a file or a pipe too.")
]


@options.takes_matrix
def audit(
    matrix: "ResponseMatrix",
    n: options.Most = None,
    flag: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Print only items with this flag. Repeat for more."),
    ] = None,
    references: options.References = None,
    verdicts: options.Verdicts = None,
    opinions: options.Opinions = None,
    fit: options.SavedFit = None,
    include_protected: IncludeProtected = False,
    form: options.Format = "table",
) -> None:
    """Find broken, mislabeled and trivial items, most suspect first."""
    from irt.items.audit import FLAGS, items_table, suspects_of, without_quotations
    from irt.present.study import Study
    from irt.present.tables.table import rows_of

    if unknown := set(flag or ()) - set(FLAGS):
        raise IrtError(
            f"There is no flag {listing(unknown, last='or')}. Choose from {listing(FLAGS, 10)}."
        )
    study = Study(matrix, options.saved_fit(fit), references, verdicts, opinions)
    study.notice_limits_of_audit()
    withheld = _withheld(matrix, include_protected)
    audited = without_quotations(study.audited, matrix) if withheld else study.audited
    chosen = audited[
        audited["findings"].map(lambda found: not flag or not set(flag).isdisjoint(found))
    ]
    if form in ("csv", "json"):
        emit(chosen.iloc[:n], form)
        return
    for sentence in (*study.hard_benchmarks, study.assessment):
        remark(sentence, form)
    if form == "table":
        show()
    suspects = chosen if flag else suspects_of(chosen)
    rows = rows_of(shown := suspects.head(n or ROWS_SHOWN))
    if form != "table":
        show_table(items_table("Suspect items", shown, matrix), form)
    for row in rows if form == "table" else ():
        flags = f"  [{', '.join(row['findings'])}]" if row["findings"] else ""
        show(f"{row['item']}  suspicion {row['suspicion']:.2f}{flags}")
        if row["item"] in withheld:
            show(row["reason"], "    ")
            show()
        else:
            _show_item(study.view(row["item"]))
    if form == "table":
        _say_what_is_withheld(matrix, withheld.intersection(shown.index))
    if len(shown) < len(suspects):
        which = "with that flag" if flag else "suspects"
        remark(
            f"These are the first {len(shown):,} of {len(suspects):,} {which}. For more, use -n.",
            form,
        )
    n_flagged = (audited["findings"].map(len) > 0).sum()
    remark(
        f"Flagged {n_flagged:,} of {count(len(audited), 'item')}: "
        f"{listing((f'{n:,} {name}' for name, n in study.flag_counts.items()), 10)}.",
        form,
    )
    checks = study.checks.drop(index="subjects", errors="ignore")
    for check in rows_of(checks[~checks["finding"].isin(study.hard_benchmarks)]):
        mark = "-" if not check["tested"] else "ok" if check["ok"] else "!"
        if form == "table":
            show(check["finding"], "    ", f"{mark:4}")
        else:
            remark(check["finding"], form)


def _withheld(matrix: "ResponseMatrix", include_protected: bool) -> set[str]:
    """The items whose text is not printed, since a file or a build's log may get posted."""
    from irt.data.columns.protection import protected_items

    if include_protected or sys.stdout.isatty():
        return set()
    return set(matrix.items.index[protected_items(matrix.items, matrix.benchmark)])


def _say_what_is_withheld(matrix: "ResponseMatrix", items: set[str], form: str = "table") -> None:
    if "text" in matrix.items and matrix.items.loc[sorted(items), "text"].notna().any():
        remark("Protected text is printed only on a terminal, or with --include-protected.", form)


def _show_item(view: "ItemView") -> None:
    from irt.items.audit.item_view import counted_once

    if view.reason:
        show(view.reason, "    ")
    cut = " (cut; irt review shows it all)" * (len(view.text) > _TEXT_SHOWN)
    for line in filter(str.strip, (shortened(view.text, _TEXT_SHOWN) + cut).splitlines()):
        show(line, "    | ")
    choices = [one for one in view.answers if one.is_choice]
    others = sorted(view.answers[len(choices) :], key=lambda one: not one.is_key)
    rest = [(one.title + " (key)" * one.is_key, one.voters) for one in others]
    rest += [(one.words, one.voters) for one in view.outcomes]
    rows = [(one.title + " (key)" * one.is_key, one.voters) for one in choices]
    n_shown = _OUTCOMES_SHOWN + (len(rest) == _OUTCOMES_SHOWN + 1)
    for words, voters in rows + rest[:n_shown]:
        who = f"  <- {listing(counted_once(voters), 2)}" if voters else ""
        show(shortened(" ".join(words.split()), 300) + who, " " * 10, f"{len(voters):8,}  ")
    if rarer := rest[n_shown:]:
        show(
            f"in {count(len(rarer), 'rarer outcome')}",
            first=f"{sum(len(v) for _, v in rarer):8,}  ",
        )
    for one in view.opinions:
        probability = percent(one["flawed"], 0)
        show(
            f"Model-labelled by {one['judge']}: {probability} likely flawed. {one['reason']}",
            "    ",
        )
    show()


@options.takes_matrix
def sample(
    matrix: "ResponseMatrix",
    n: Annotated[int, Option("-n", metavar="N", help="How many items.")] = 8,
    seed: options.Seed = 0,
    include_protected: IncludeProtected = False,
    form: options.Format = "table",
) -> None:
    """Show example items, from the hardest to the easiest."""
    from irt.data.columns.naming import display_names
    from irt.data.suite import item_scales
    from irt.items.sampling import OUTCOMES, sample_table
    from irt.present.tables.table import rows_of

    table, names = irt.sample(matrix, n, seed=seed), display_names(matrix.subjects)
    withheld = _withheld(matrix, include_protected).intersection(table.index)
    table["text"] = table["text"].mask(table.index.isin(withheld))
    _say_what_is_withheld(matrix, withheld, form)
    if form != "table":
        show_table(sample_table(table, matrix), form)
        return
    scales = item_scales(matrix.items, matrix.benchmark)
    for row in rows_of(table, None):
        scale = scales[row["item"]]
        tier = f", tier {row['tier']}" if row.get("tier") else ""
        show(f"{row['item']}  {scale.shown_rate(row['solve_rate'])}{tier}")
        if row["text"]:
            show(shortened(" ".join(row["text"].split()), 400), "    ")
        for name, heading in zip(OUTCOMES, scale.level_headings, strict=True):
            if row[name]:
                show(
                    f"{heading} {len(row[name]):,}: {listing(map(names.get, row[name]), 3)}",
                    "      ",
                    "    ",
                )
        show()
    if "text" not in matrix.items:
        show("This matrix has no item text. Build it with --tasks, --problems or --items.")
