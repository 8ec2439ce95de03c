"""A dataset's card: the README that people see on the Hub.

A card is a list of Markdown paragraphs, and `card_edits` tells them apart when a user has added
words of their own. Any text that comes from a user is escaped.

A *config* is the Hub's name for one table of a dataset. *Errata* are the reviewers' verdicts on
items that revisions of the matrix have applied. `facts` is always a `Benchmark`, which holds the
name, the scale, the sources and the history.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from pyarrow.parquet import read_schema

from irt.api.banks import ItemBank
from irt.data import Benchmark, ResponseMatrix
from irt.data.blocks import BLOCK, with_blocks_as_column
from irt.data.scales import PASS_OR_FAIL
from irt.data.suite import benchmarks_of
from irt.errors import without_notices
from irt.models import Fit
from irt.models.result import in_one_line
from irt.present import markdown
from irt.present.forms.banks import describe_bank
from irt.present.items.health import health_table
from irt.present.methods import methods_of
from irt.present.plots.records import dates_of
from irt.present.study import Study
from irt.present.subjects.moves import last_version_table
from irt.present.subjects.ranking import ranking_tables
from irt.present.subjects.wide import wide_table
from irt.present.tables.provenance import (
    benchmarks_table,
    errata_table,
    history_in_words,
    steps_since_built,
)
from irt.present.tables.table import MARKDOWN
from irt.publishing.card_metadata import bibtex_entry, yaml_header
from irt.publishing.columns import columns_table
from irt.subjects.ranking import rankings_of
from irt.text.phrases import count, listing, percent

RECORDS = "best_over_time.png"  # It is there if the subjects have dates.

_MOST_RANKED = 100
_MOST_ERRATA = 200
_KEPT_IN_LINKS = ":/?&=#%+~,;@"  # Any other sign is encoded, so that it cannot end the link.

Tables = Mapping[str, Path]  # the dataset's Parquet files, by the names of their configs


def matrix_card(study: Study, repository: str, tables: Tables) -> str:
    """Write the card of a response matrix: what it shows, where it is from, and how to use it."""
    methods = methods_of(study)
    body = [
        _on_size(study.matrix),
        "![The sorted response matrix](heatmap.png)",
        _bullets([*study.headlines, study.assessment]),
        *_on_ranking(study),
        *_on_health(study),
        "For an interactive view, download [report.html](report.html) and open it.",
        *_on_provenance(study),
        "## Methods",
        markdown.escape(methods.paragraph),
        _code("bibtex", methods.bibtex),
    ]
    loading = f'matrix = irt.read("hf://{repository}")'
    return _card(study.matrix.benchmark, repository, tables, "response-matrix", body, loading)


def bank_card(bank: ItemBank, repository: str, tables: Tables) -> str:
    """Write the card of an item bank."""
    body = [
        "An item bank, which places a new model from a part of the benchmark. "
        + markdown.escape(" ".join(describe_bank(bank))),
        "Run the items in [form.txt](form.txt), and score the results:",
        _code("sh", f"irt score hf://{repository} results.csv"),
    ]
    loading = f'bank = irt.ItemBank.load("hf://{repository}")'
    return _card(bank.benchmark, repository, tables, "item-bank", body, loading)


def _card(
    facts: Benchmark, repository: str, tables: Tables, kind: str, body: list[str], loading: str
) -> str:
    """Put around `body` what every card has.

    `kind` is the dataset's tag on the Hub, and `loading` is the line of Python that opens it.
    """
    title = facts.name if facts.has_own_name else repository.rpartition("/")[2]
    paragraphs = [
        yaml_header(facts, title, kind, tables),
        f"# {markdown.escape(title)}",
        markdown.escape(facts.description),
        *body,
        *_on_loading(repository, tables, loading),
        "## Columns",
        columns_table({name: read_schema(path).names for name, path in tables.items()}),
        *_on_sources(facts),
        "## Citation",
        "Please cite the benchmark and the authors of the results too.",
        _code("bibtex", bibtex_entry(title, repository)),
    ]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"


def _on_size(matrix: ResponseMatrix) -> str:
    n_subjects, n_items = matrix.shape
    return (
        f"A response matrix of {count(n_subjects, matrix.benchmark.subject_noun)} on "
        f"{count(n_items, 'item')}: {count(len(matrix.responses), 'response')}, with "
        f"{percent(matrix.share_observed)} of cells observed. A response is "
        f"{_meaning_of_response(matrix.benchmark)}. An unobserved cell has no row."
    )


def _meaning_of_response(facts: Benchmark) -> str:
    if facts.has_mixed_scales:
        return "a share of its benchmark's scale, from 0 for the worst to 1 for the best"
    if facts.scale == PASS_OR_FAIL:
        return "1 for a pass and 0 for a failure"
    worst, best = facts.scale.ends
    return f"a share of the scale: 0 for a score of {worst}, the worst, and 1 for {best}"


def _on_ranking(study: Study) -> Iterator[str]:
    [table] = ranking_tables([study.ranking])
    is_cut = len(table.frame) > _MOST_RANKED
    yield f"## Ranking (the first {_MOST_RANKED})" if is_cut else "## Ranking"
    yield markdown.escape(" ".join(table.lead))
    yield table.to_markdown(_MOST_RANKED)
    # The first note says how to read the table. The others are findings, which the headlines have.
    yield markdown.escape(table.notes[0])
    yield from _on_blocks(study)
    if study.fit:
        yield markdown.escape(" ".join(_on_fit(study.fit)))


def _on_blocks(study: Study) -> Iterator[str]:
    """Give the plain means on each block, if different subjects ran parts of one benchmark."""
    if all(block.is_member.all() for block in study.contests.blocks):
        return
    with without_notices():
        table = wide_table(
            rankings_of(with_blocks_as_column(study.matrix), by=BLOCK, fit=study.fit)
        )
    table = replace(table, listed=table.frame.loc[study.ranking.order])
    yield "These are the plain means on each block of items that the same subjects ran."
    yield table.to_markdown(_MOST_RANKED)
    yield markdown.escape(" ".join([*table.key(MARKDOWN), *table.notes]))


def _on_health(study: Study) -> Iterator[str]:
    table = health_table(study.health)
    yield "## Health"
    yield markdown.escape(" ".join(line for line in table.lead if line not in study.headlines))
    yield table.to_markdown()
    yield markdown.escape(" ".join(table.notes))
    if dates_of(study.health) is not None:
        yield f"![The best result over time]({RECORDS})"


def _on_fit(fit: Fit) -> Iterator[str]:
    yield f"Abilities and the tables of parameters are from a {in_one_line(fit)}."
    if fit.subjects["on_prior"].any() or fit.items["on_prior"].any():
        yield (
            "A row with only the best result or only the worst has no estimate. It has one bound, "
            "in `lower` or `upper`."
        )
    if "floor" in fit.items and fit.subjects["on_prior"].any():
        yield "So has a subject that is at the floor or the ceiling of the curves."


def _on_provenance(study: Study) -> Iterator[str]:
    facts = study.matrix.benchmark
    if facts.parts:
        yield "## Benchmarks"
        yield benchmarks_table(benchmarks_of(study.matrix).values()).to_markdown()

    steps = history_in_words(facts)
    if steps:
        yield "## History"
        yield _bullets(steps)

    moves = last_version_table(study.matrix, study.ranking.frame["accuracy"])
    if moves:
        sentences = [*moves.lead, *moves.notes]
        if len(moves.frame) > _MOST_RANKED:
            sentences.append(f"These are the first {_MOST_RANKED}.")
        yield markdown.escape(" ".join(sentences))
        yield moves.to_markdown(_MOST_RANKED)

    if facts.errata:
        yield from _on_errata(facts)


def _on_errata(facts: Benchmark) -> Iterator[str]:
    """List up to 200 of the verdicts other than `keep`, which the table has first."""
    table = errata_table(facts.errata)
    n_changes = sum(erratum.verdict != "keep" for erratum in facts.errata)
    sentences = [*table.lead, "The config `errata` has the verdicts."]
    if n_changes > _MOST_ERRATA:
        sentences.append(f"The first {_MOST_ERRATA} changes are below.")
    yield "## Errata"
    yield " ".join(sentences)
    if n_changes:
        yield table.to_markdown(min(n_changes, _MOST_ERRATA))


def _on_loading(repository: str, tables: Tables, loading: str) -> Iterator[str]:
    configs = ", ".join(f"`{name}`" for name in tables)
    default_config = next(iter(tables))
    yield "## Loading"
    yield (
        f"The configs are {configs}. The module `irt` comes from the distribution `irt-toolkit`; "
        "the package named `irt` on PyPI is someone else's."
    )
    yield _code(
        "sh",
        "pip install datasets  # enough for the tables\n"
        "pip install PATH      # a clone of irt-toolkit, for irt",
    )
    yield _code(
        "python",
        f"import datasets\nimport irt\n\n{loading}\n"
        f'table = datasets.load_dataset("{repository}", "{default_config}", split="train")',
    )


def _on_sources(facts: Benchmark) -> Iterator[str]:
    yield "## Sources and licence"
    yield markdown.escape(facts.credit)
    yield "\n".join(
        f"- [{markdown.escape(name)}]({quote(url, safe=_KEPT_IN_LINKS)})"
        for name, url in facts.links.items()
    )
    yield markdown.escape(f"Licence: {facts.licence or 'not stated'}. {facts.terms}")
    if facts.protected:
        protected_parts = [part.name for part in facts.parts if part.protected]
        whose = listing(protected_parts, 30) if facts.parts else "the items"
        yield markdown.escape(f"The text of {whose} is protected, and is not in this dataset.")
    graders = [grader for benchmark in facts.benchmarks.values() for grader in benchmark.graders]
    if any("checkers" in grader for grader in graders):
        yield "Some problems were graded by checkers of their own, in place of comparing outputs."
    if facts.command:
        is_original = not steps_since_built(facts)
        built = (
            "Built with" if is_original else "Before the steps in its history, it was built with"
        )
        yield f"{built}: {markdown.escape(facts.command)}"
    if facts.files:
        yield (
            f"The manifest lists {count(len(facts.files), 'source file')}, with their SHA-256 "
            "hashes."
        )


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {markdown.escape(sentence)}" for sentence in sentences)


def _code(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"
