"""`irt.judge`, which asks a language model whether the most suspect items are flawed.

The modules that need the extra `judge` are imported only once it is known to be installed.
"""

import hashlib
from contextlib import closing
from pathlib import Path

import pandas as pd

from irt import extras
from irt.data import ResponseMatrix
from irt.data.versions.verdicts import Sources
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io.paths import PathLike
from irt.models import Fit
from irt.present.study import Study
from irt.reviewing.judging.opinion_file import OpinionFile
from irt.reviewing.queue import undecided
from irt.text.phrases import count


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
    """Ask a model whether the `n` most suspect items are flawed, and return its opinions.

    `url` is an OpenAI-compatible endpoint, and the key is read from `OPENAI_API_KEY`. The opinions
    are saved in the CSV `path`, and what that already holds is not asked again. Items with no text,
    or with a verdict, are passed over. `prompt` takes the place of our description of a flaw.
    `dry_run` sends nothing, and gives each item's `calls`, estimated `tokens` and `prompt`.

    >>> matrix = irt.simulate(10, 40)
    >>> matrix = matrix.with_columns(items=matrix.items.assign(text="What is 2 + 2?")[["text"]])
    >>> int(irt.judge(matrix, "opinions.csv", model="any", n=5, dry_run=True)["calls"].sum())
    10
    """
    extras.require("openai", "judge")
    from irt.reviewing.judging import calls, endpoint, prompts

    _check_options(model, n, workers, timeout)
    address = endpoint.address_of(url)
    _check_may_send(matrix, send_protected)
    file = OpinionFile(Path(path), matrix, _name_of_judge(model, prompt))
    instructions = prompt or prompts.INSTRUCTIONS

    study = Study(matrix, fit, given_verdicts=verdicts)
    items = _suspects_with_text(study, n)
    questions = [
        calls.Question(study.view(item), instructions, saved_answer)
        for item, saved_answer in file.still_to_judge(items).items()
    ]
    n_done = len(items) - len(questions)
    if n_done:
        notify(
            f"{path} has this judge's replies on {count(n_done, 'item')} already. Those are not "
            "asked again."
        )
    prompts.notice_long_texts([question.view for question in questions])

    if dry_run:
        return calls.estimate_costs(questions)
    if questions:
        with closing(endpoint.Endpoint(address, model, timeout)) as client:
            file.check_writable()  # Nothing is paid for that could not be saved.
            calls.ask_all(questions, client, file, workers)
    file.notice_blanks(items)
    return file.opinions_on(items)


def _check_options(model: str, n: int, workers: int, timeout: float) -> None:
    if not model.strip() or n < 1 or workers < 1 or timeout <= 0:
        raise IrtError(
            f"Name a model, and give {option('n')}, {option('workers')} and {option('timeout')} "
            "above 0."
        )


def _check_may_send(matrix: ResponseMatrix, send_protected: bool) -> None:
    """Text that the benchmark's licence protects goes to no server unless the user says so."""
    if matrix.benchmark.protected and not send_protected:
        raise IrtError(
            "The items' text is protected, and even a server on this machine may pass it on. If "
            f"it stays here, or the licence allows it, pass {option('send_protected', True)}."
        )


def _name_of_judge(model: str, prompt: str | None) -> str:
    """Name the judge in the file. With another prompt a model is another judge, with other rows."""
    if not prompt:
        return model
    digest = hashlib.sha256(prompt.encode()).hexdigest()[:6]
    return f"{model} (prompt {digest})"


def _suspects_with_text(study: Study, n: int) -> list[str]:
    """Return the `n` most suspect items that have text, and on which no reviewer has decided."""
    items = study.matrix.items
    if "text" not in items or items["text"].isna().all():
        raise IrtError(
            "A judge reads the items' text, and this matrix has none. Build it with a column text."
        )
    most_suspect_first = undecided(study.audited).index
    has_text = items["text"].reindex(most_suspect_first).notna()
    is_reached = has_text.cumsum() < n  # These come before the last item that is taken.
    n_passed_over = int((is_reached & ~has_text).sum())
    if n_passed_over:
        notify(f"Passed over {count(n_passed_over, 'suspect')} with no text.")
    return list(most_suspect_first[has_text][:n])
