"""Tables with one response, or one count of successes, on each row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data.columns import AS_GIVEN, RESPONSE_COLUMNS
from irt.data.scales import SHARES
from irt.errors import IrtError, notify, option
from irt.io.ids import categorical
from irt.io.tables import names
from irt.io.tables.grid import EMPTY, Grid
from irt.readers.tables.by_test import TEST
from irt.readers.tables.counts import from_counts
from irt.readers.tables.ids import TRIAL_LABEL, check_repeats, read_ids, read_trials
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import compact, is_between, is_binary, meanings, read_outcomes
from irt.readers.tables.roles import Roles, joint_codes
from irt.readers.tables.totals import long_without_totals
from irt.text.phrases import count, quoted


def read_long(grid: Grid, roles: Roles, options: TableOptions, file_name: str) -> pd.DataFrame:
    """Responses with every other column beside them. With no subject, the file is the subject."""
    grid = long_without_totals(grid, roles, options)
    table = pd.DataFrame({"item": read_ids(grid, roles["item"], "item")})
    if "subject" in roles:
        table["subject"] = read_ids(grid, roles["subject"], "subject")
    else:
        table["subject"] = categorical(np.zeros(len(table), np.int8), pd.Index([file_name]))
    used = {columns[0] for columns in roles.values() if len(columns) == 1}
    others = [k for k in range(len(grid.header)) if k not in used]
    if "trial" in roles:
        table["trial"] = read_trials(grid, roles["trial"][0])
        if "successes" not in roles:
            table[TRIAL_LABEL] = grid.column(roles["trial"][0])
    if "test" in roles:
        table[TEST] = read_ids(grid, roles["test"], "test")
    kept = names.stored_names([grid.header[k] for k in others])
    for column, name in zip(others, kept, strict=True):
        is_taken = names.key_of(name) in ("subject", "item", "trial", "response", "score")
        table[f"{name} (as given)" if is_taken else name] = grid.column(column)
    if "text" in kept and not (options.item_column or options.test_column):
        _check_one_text(grid, roles, others[kept.index("text")], table["item"])
    if "trial" not in roles and not options.repeats:
        settings = [k for k, name in zip(others, kept, strict=True) if name not in RESPONSE_COLUMNS]
        check_repeats(
            grid, roles["item"] + roles.get("subject", []) + roles.get("test", []), settings
        )
    if "successes" in roles:
        table = from_counts(table, grid, roles, options)
    else:
        _add_outcomes(table, grid, roles, options)
    if n_blank := table["response"].isna().sum():
        notify(f"{grid.place}: left unobserved {count(n_blank, 'row')} with no response.")
    return table


def _add_outcomes(table: pd.DataFrame, grid: Grid, roles: Roles, options: TableOptions) -> None:
    column, score = (roles.get(role, [None])[0] for role in ("response", "score"))
    if AS_GIVEN in table and not (options.response_column or options.scale.is_unit or score):
        column = grid.header.index(AS_GIVEN)  # Our own export, whose responses are shares.
        del table[AS_GIVEN]
    if score is not None and not options.response_column and reads_the_score(grid, roles, options):
        if column is not None and _is_free_text(grid, column) and "answer" not in table:
            table["answer"] = grid.column(column)
        column, score = score, None
    assert column is not None
    cells = grid.cells[:, column]
    # Beside a verdict of 1 or 0, the scale is the score's.
    own = (
        replace(options, scale=SHARES)
        if score is not None and options.threshold is None and is_binary(grid, cells)
        else options
    )
    responses, scores = read_outcomes(grid, cells, own, lambda index: grid.at(index[0]))
    is_plain = not (np.isnan(responses) | is_between(responses))[cells].any()
    table["response"] = (responses == 1 if is_plain else compact(responses))[cells]
    if scores is not None:
        table["score"] = scores[cells]
    if score is not None:
        values, is_unknown = meanings(grid, grid.cells[:, score], options.scale)
        is_beside_scores = is_between(responses)[cells] & (grid.cells[:, score] != EMPTY)
        if (
            scores is not None
            or is_unknown.any()
            or is_beside_scores.any()
            or options.scale.excludes(values).any()
        ):
            table[AS_GIVEN] = grid.column(score)
        else:
            table["score"] = options.scale.shares(values[grid.cells[:, score]])


def reads_the_score(grid: Grid, roles: Roles, options: TableOptions) -> bool:
    """Free text under "response" is the model's answer, and then the score is the outcome."""
    if "response" not in roles or _is_free_text(grid, column := roles["response"][0]):
        return True
    return options.threshold is not None and is_binary(grid, grid.cells[:, column])


def _is_free_text(grid: Grid, column: int) -> bool:
    return bool(np.isnan(meanings(grid, grid.cells[:, column])[0]).all())


def _check_one_text(grid: Grid, roles: Roles, text: int, items: "pd.Series[str]") -> None:
    """A prompt may differ by subject or by trial, but a question may not."""
    is_prompt = names.key_of(grid.header[text]) in ("prompt", "instruction")
    keys = roles["item"] + (roles.get("subject", []) + roles.get("trial", [])) * is_prompt
    given = grid.cells[:, text] != EMPTY
    pairs = pd.DataFrame({"key": joint_codes(grid, keys), "text": grid.cells[:, text]})[given]
    if len(clashing := pairs.index[pairs.duplicated("key") & ~pairs.duplicated()]):
        raise IrtError(
            f"{grid.at(clashing[0])} has another {grid.header[text]} under the id "
            f"{quoted(items[clashing[0]])}. If they are different items, repeat "
            f"{option('item_column')} to join a second column to the id; if not, name the id's "
            "column with it."
        )
