"""Works out which columns hold the subject, the item and the outcome."""

import numpy as np
import pandas as pd

from irt.arrays import Ints, positions
from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import is_between, is_binary, meanings, numbers_of
from irt.text.phrases import listing, quoted

Roles = dict[str, list[int]]
_ROLES = ("subject", "item", "successes", "trials", "response", "score", "trial", "test")


def find_roles(grid: Grid, options: TableOptions) -> Roles:
    """The columns of each role that the table has: those named by the user, else by custom."""
    roles = {role: [_index(grid, name) for name in options.named(role)] for role in _ROLES}
    keys = [names.key_of(name) for name in grid.header]
    if not roles["subject"] and _subject_is_a_topic(grid, keys):
        keys[keys.index("subject")] = "topic"
    has_outcome = options.response_column or any(map(names.names_an_outcome, grid.header))
    if (
        not roles["item"]
        and has_outcome
        and "index" in keys
        and set(keys).isdisjoint(names.SYNONYMS["item"])
    ):
        is_id = "prediction" in keys or set(keys).isdisjoint(names.WEAK["item"])
        roles["item"] = [keys.index("index")] * is_id
    for table in (names.SYNONYMS, names.WEAK):
        for role, synonyms in table.items():
            taken = {column for columns in roles.values() for column in columns}
            candidates = [
                k
                for name in synonyms
                if name in keys
                for k in range(len(keys))
                if keys[k] == name and k not in taken
            ]
            if (
                candidates
                and not roles[role]
                and (table is names.SYNONYMS or _is_needed(role, roles))
            ):
                roles[role] = _choose(grid, role, candidates, roles)
    if not options.response_column:
        _settle_counts(grid, roles, keys, options)
        _settle_outcome(grid, roles, keys)
    elif options.counts:
        _settle_counts(grid, roles, keys, options)
    if not options.item_column and not options.subject_column:
        _refuse_doubtful_subject(grid, roles, keys)
    if not options.item_column:
        _refuse_row_numbers(grid, roles)
    if not roles["successes"] or roles["response"]:
        roles["successes"] = roles["trials"] = []
    return {role: columns for role, columns in roles.items() if columns}


def is_long(grid: Grid, roles: Roles, options: TableOptions) -> bool:
    if options.rows in ("subjects", "items") or options.columns:
        return False
    has_outcome = not roles.keys().isdisjoint(("response", "successes", "score"))
    if has_outcome and "item" in roles:
        # "item, model-a, model-b, score" is wide, with a column of totals.
        is_total = roles.keys() == {"item", "score"} and _has_other_outcomes(grid, roles)
        return not is_total or options.rows == "responses"
    has_ids = {"subject", "item"} <= roles.keys() and not any(
        is_binary(grid, grid.cells[:, roles[r][0]]) for r in ("subject", "item")
    )
    is_headed_long = len(grid.header) < 20 and not roles.keys().isdisjoint(("response", "trials"))
    if options.rows == "responses" or options.response_column or has_ids or is_headed_long:
        role = "response" if "item" in roles else "item"
        raise IrtError(
            f"{grid.place}: no column is known to hold the {role}. Name it with "
            f"{option(f'{role}_column')}, from {listing(map(quoted, grid.header), 12, 'or')}; or, "
            f"if each row is a subject, pass {option('rows', 'subjects')}."
        )
    return False


def _has_other_outcomes(grid: Grid, roles: Roles) -> bool:
    others = [k for k in range(len(grid.header)) if k not in roles["item"] + roles["score"]]
    return len(others) > 1 and is_binary(grid, grid.cells[:, others])


def joint_codes(grid: Grid, columns: list[int]) -> Ints:
    """One code for each combination of values in the columns."""
    codes = np.zeros(len(grid.cells), np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(grid.labels) + grid.cells[:, column])[0]
    return codes


def n_distinct(grid: Grid, *columns: int) -> int:
    return int(joint_codes(grid, list(columns)).max(initial=-1)) + 1


def _subject_is_a_topic(grid: Grid, keys: list[str]) -> bool:
    """As in MMLU: each item has one subject, and the items' column is not under irt's own name."""
    items = [
        keys.index(name) for name in (*names.SYNONYMS["item"], *names.WEAK["item"]) if name in keys
    ]
    if "subject" not in keys or "item" in keys or not items:
        return False
    subject = keys.index("subject")
    has_model = not set(keys).isdisjoint(names.SYNONYMS["subject"][1:])
    is_shared = 2 <= n_distinct(grid, subject) <= len(grid.cells) / 2
    return (has_model or is_shared) and n_distinct(grid, items[0]) == n_distinct(
        grid, items[0], subject
    )


def _refuse_doubtful_subject(grid: Grid, roles: Roles, keys: list[str]) -> None:
    """In MMLU a subject is a topic, and the items' numbers may start again in each."""
    if [keys[k] for k in roles["subject"]] != ["subject"] or not roles["item"]:
        return
    item = grid.header[roles["item"][0]]
    is_in_our_words = item == "item" or [keys[k] for k in roles["response"]] == ["response"]
    is_numbered = grid.labels[grid.distinct(grid.cells[:, roles["item"][0]])].str.isdecimal().all()
    if roles["response"] and is_numbered and not is_in_our_words:
        subject = grid.header[roles["subject"][0]]
        raise IrtError(
            f"{grid.place}: {quoted(subject)} may be the model, or a topic as in MMLU. For the "
            f"model, pass {option('subject_column', quoted(subject))}. For a topic, join it to the "
            f"id: give {option('item_column')} both {subject} and {item}."
        )


def _settle_counts(grid: Grid, roles: Roles, keys: list[str], options: TableOptions) -> None:
    """As with "passed" beside "total", which may be a count or an outcome."""
    totals = roles["trials"] or [keys.index(name) for name in names.WEAK["trials"] if name in keys]
    if not (roles["response"] and roles["item"] and totals):
        return
    cells = grid.cells[:, roles["response"][0]]
    if options.counts or (meanings(grid, cells)[0] > 1).any():
        roles["successes"], roles["trials"], roles["response"] = roles["response"], totals[:1], []
        return
    if is_between(meanings(grid, cells)[0]).any():  # A fraction is no count.
        return
    is_in_digits = not np.isnan(numbers_of(grid.labels[grid.distinct(cells)])).all()
    if is_in_digits and (meanings(grid, grid.cells[:, totals[0]])[0] > 1).any():
        outcome, total = (quoted(grid.header[k]) for k in (roles["response"][0], totals[0]))
        raise IrtError(
            f"{grid.place}: {outcome} is always 0 or 1, and may be the outcome or a count out of "
            f"{total}. For the first, pass {option('response_column', outcome)}; for the second, "
            f"{option('counts', 'trials')} or {option('counts', 'tests')}."
        )


def _refuse_row_numbers(grid: Grid, roles: Roles) -> None:
    """Such a column would give each subject items of its own."""
    if len(roles["item"]) != 1 or not roles["subject"] or grid.header[roles["item"][0]] == "item":
        return
    cells = grid.cells[:, roles["item"][0]]
    if not len(grid.distinct(cells)) == len(cells) > n_distinct(grid, *roles["subject"]) > 1:
        return
    if len(cells) > 3 and (np.diff(numbers_of(grid.labels[cells])) == 1).all():
        raise IrtError(
            f"{grid.place}: the column {quoted(grid.header[roles['item'][0]])} counts the rows, "
            "so no two subjects would share an item. Choose the items with "
            f"{option('item_column')}."
        )


def _settle_outcome(grid: Grid, roles: Roles, keys: list[str]) -> None:
    if not roles["response"] or not roles["item"]:
        return
    chosen = roles["response"][0]
    cells = grid.cells[:, chosen]
    is_our_format = {"subject", "item"} <= set(grid.header) and grid.header[chosen] == "response"
    if not is_our_format and (rivals := _rival_outcomes(grid, chosen, keys)):
        raise _undecided(grid, "response", [chosen, *rivals])
    if (
        keys[chosen] == "response"
        and "answer" not in (stored := names.stored_names(list(grid.header)))
        and "key" in stored
        and not roles["score"]
    ):
        refuse_predictions(
            grid, [chosen], stored.index("key"), option("response_column", "response")
        )
    if roles["score"] and keys[chosen] == "response":
        # A model's own yes or no may stand under "response". Numbers there are irt's own format.
        is_in_words = np.isnan(numbers_of(grid.labels[grid.distinct(cells)])).all()
        if (
            is_in_words
            and is_binary(grid, cells)
            and is_binary(grid, grid.cells[:, roles["score"][0]])
        ):
            _choose(grid, "response", roles["response"] + roles["score"], roles)


def refuse_predictions(grid: Grid, columns: list[int], key: int, remedy: str) -> None:
    """A yes or a no beside a key of yes or no is more likely an answer than a verdict on one."""
    said, keys = (grid.labels[grid.distinct(grid.cells[:, k])].str.lower() for k in (columns, key))
    if (
        is_binary(grid, grid.cells[:, key])
        and np.isnan(numbers_of(keys)).all()
        and said.isin(keys).any()
    ):
        raise IrtError(
            f"{grid.place}: {listing(quoted(grid.header[k]) for k in columns)} and "
            f"{quoted(grid.header[key])} hold the same words, so these may be answers, not yet "
            "graded. Put in their place whether each matches the key; or, if they are outcomes, "
            f"pass {remedy}."
        )


def _rival_outcomes(grid: Grid, chosen: int, keys: list[str]) -> list[int]:
    """Other columns named as outcomes, which say otherwise."""
    is_nested = [
        names.names_an_outcome(name.partition(".")[2].split(".")[-1]) for name in grid.header
    ]
    if not (
        others := [k for k in positions(np.isin(keys, names.MEASURES) | is_nested) if k != chosen]
    ):
        return []
    values = meanings(grid, grid.cells[:, chosen])[0][grid.cells[:, chosen]]
    is_all_passes, rivals = bool((values != 0).all()), []
    for k in others:
        other = meanings(grid, grid.cells[:, k])[0][grid.cells[:, k]]
        is_rival = is_binary(grid, grid.cells[:, k]) or (
            is_all_passes and keys[chosen] in names.VAGUE
        )
        if is_rival and ((np.abs(values - other) > 0) & (other <= 1)).any():
            rivals.append(k)
    return rivals


def _index(grid: Grid, name: str) -> int:
    if name in grid.header:
        return grid.header.index(name)
    matches = [k for k, own in enumerate(grid.header) if names.key_of(own) == names.key_of(name)]
    if len(matches) != 1:
        raise IrtError(
            f"{grid.place} has no column {quoted(name)}. Its columns are "
            f"{listing(grid.header, 12)}."
        )
    return matches[0]


def _is_needed(role: str, roles: Roles) -> bool:
    if role == "response":
        return bool(roles["item"]) and not (roles["score"] or roles["successes"])
    return bool(roles["successes"]) if role == "trials" else True


def _choose(grid: Grid, role: str, candidates: list[int], roles: Roles) -> list[int]:
    if len(candidates) == 1:
        return candidates
    if role == "response":
        # A column named response often holds the model's words, beside one that judges them.
        binary = [k for k in candidates if is_binary(grid, grid.cells[:, k])] or candidates[:1]
        values = [meanings(grid, grid.cells[:, k])[0][grid.cells[:, k]] for k in binary]
        if all(np.array_equal(values[0], other, equal_nan=True) for other in values):
            return binary[:1]
        candidates = binary
    elif grid.header[candidates[0]] == role and (role != "subject" or "item" in grid.header):
        return candidates[:1]
    elif role in ("subject", "item"):
        sizes = {k: n_distinct(grid, k) for k in candidates}
        other = roles["subject" if role == "item" else "item"]
        if (
            other and n_distinct(grid, *other) > 1
        ):  # Then a column unique on each row only counts rows.
            sizes = {k: size for k, size in sizes.items() if size < len(grid.cells)} or sizes
        trials = [
            k for k, name in enumerate(grid.header) if names.has_role(name, "trial", weak=False)
        ]
        if role == "item" and trials:  # So does one that is finer than the trials need.
            enough = [k for k in sizes if n_distinct(grid, k, *other, *trials) == len(grid.cells)]
            sizes = {k: sizes[k] for k in enough if sizes[k] < len(grid.cells)} or sizes
        finest = [k for k, size in sizes.items() if size == n_distinct(grid, *sizes)]
        if finest:
            best = min(finest, key=lambda k: grid.labels[grid.cells[:100, k]].str.len().max() > 60)
            return [best]
    elif role != "trial" or n_distinct(grid, *roles["subject"], *roles["item"]) == len(grid.cells):
        return candidates[:1]
    raise _undecided(grid, role, candidates)


def _undecided(grid: Grid, role: str, candidates: list[int]) -> IrtError:
    several = "; repeat it to join several" if role in ("subject", "item") else ""
    return IrtError(
        f"{grid.place}: the {role} could be in "
        f"{listing((quoted(grid.header[k]) for k in candidates), last='or')}. Choose with "
        f"{option(f'{role}_column')}{several}."
    )
