"""A language model as the first reader of suspect items."""

import hashlib
from contextlib import closing
from pathlib import Path

import pandas as pd

from irt import extras
from irt.data import ResponseMatrix
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.data.versions.verdicts import Sources
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io.storage import PathLike
from irt.items.audit.opinions import COLUMNS
from irt.models import Fit
from irt.present.study import Study
from irt.reviewing.queue import undecided
from irt.reviewing.shared_table import SharedTable
from irt.text.phrases import count

_CHARACTERS_PER_TOKEN = 4


@public
def judge(
    matrix: ResponseMatrix,
    path: PathLike,
    *,
    model: str,
    url: str | None = None,
    n: int = 100,
    prompt: str | None = None,
    workers: int = 4,
    timeout: float = 120,
    send_protected: bool = False,
    dry_run: bool = False,
    verdicts: Sources | None = None,
    fit: Fit | None = None,
) -> pd.DataFrame:
    """Ask a model about the `n` most suspect items, and give its opinions, which `path` keeps.

    `url` is an OpenAI-compatible endpoint, and the key is read from `OPENAI_API_KEY`. What the CSV
    already holds is not asked again. `prompt` takes the place of our description of a flaw.
    `dry_run` sends nothing, and gives each item's `calls`, estimated `tokens` and `prompt`.

    >>> matrix = irt.simulate(10, 40)
    >>> matrix = matrix.with_columns(items=matrix.items.assign(text="What is 2 + 2?")[["text"]])
    >>> int(irt.judge(matrix, "opinions.csv", model="any", n=5, dry_run=True)["calls"].sum())
    10
    """
    extras.require("openai", "judge")
    from irt.reviewing.judging import endpoint, prompts
    from irt.reviewing.judging.calls import JudgeCalls

    if min(n, workers) < 1 or timeout <= 0 or not model.strip():
        raise IrtError(
            f"Name a model, and give {option('n')}, {option('workers')} and {option('timeout')} "
            "above 0."
        )
    address = endpoint.address_of(url)
    if matrix.benchmark.protected and not send_protected:
        raise IrtError(
            "The items' text is protected, and even a server on this machine may pass it on. If "
            f"it stays here, or the licence allows it, pass {option('send_protected', True)}."
        )
    shared_table = SharedTable(Path(path), matrix, (*COLUMNS, "status"))
    shared_table.check_is_csv()
    study = Study(matrix, fit, given_verdicts=verdicts)
    items = _readable_suspects(study, n)
    calls = JudgeCalls(shared_table, _name(model, prompt), prompt or prompts.INSTRUCTIONS)
    answers = calls.outstanding(items)
    views = [study.view(item) for item in answers]
    if n_saved := len(items) - len(views):
        notify(
            f"{path} has this judge's replies on {count(n_saved, 'item')} already. Those are not "
            "asked again."
        )
    if n_long := sum(len(view.text) > prompts.TEXT_LENGTH for view in views):
        notify(f"The text of {count(n_long, 'item')} is cut at {prompts.TEXT_LENGTH:,} characters.")
    if dry_run:
        talks = {
            v.id: prompts.informed(v, calls.instructions, answers[v.id] or "...") for v in views
        }
        costs = [(item, *_cost(talk, bool(answers[item]))) for item, talk in talks.items()]
        return pd.DataFrame(costs, columns=["item", "calls", "tokens", "prompt"]).set_index("item")
    if views:
        with closing(endpoint.Endpoint(address, model, timeout)) as client:
            with shared_table.editing():  # Nothing is paid for that could not be saved.
                pass
            calls.run(client, views, answers, workers)
    calls.notice_blanks(items)
    return _opinions_on(items, shared_table, calls.judge)


def _readable_suspects(study: Study, n: int) -> list[str]:
    described = study.matrix.items
    if "text" not in described or described["text"].isna().all():
        raise IrtError(
            "A judge reads the items' text, and this matrix has none. Build it with a column text."
        )
    order = undecided(study.audited).index
    has_text = described["text"].reindex(order).notna()
    if n_bare := int((~has_text[:n]).sum()):
        notify(f"Passed over {count(n_bare, 'suspect')} with no text.")
    return list(order[has_text][:n])


def _name(model: str, prompt: str | None) -> str:
    """With another prompt a model is another judge, with its own record."""
    return (
        f"{model} (prompt {hashlib.sha256(prompt.encode()).hexdigest()[:6]})" if prompt else model
    )


def _cost(talk: list[dict[str, str]], is_answered: bool) -> tuple[int, int, str]:
    calls = [talk] if is_answered else [talk[:2], talk]
    n_characters = sum(len(message["content"]) for call in calls for message in call)
    text = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in talk)
    return len(calls), n_characters // _CHARACTERS_PER_TOKEN, text


def _opinions_on(items: list[str], shared_table: SharedTable, name: str) -> pd.DataFrame:
    saved = read_by_item(shared_table.read().cells, "opinions", ["judge", "flawed"])
    own = with_ids_restored(saved[saved["judge"] == name], shared_table.matrix.items.index)
    own = own[~own.index.duplicated(keep="last")].reindex(items).assign(judge=name)
    return own.assign(flawed=pd.to_numeric(own["flawed"].str.replace(",", "."), errors="coerce"))
