"""The dataset card: YAML for the Hub's viewer, and Markdown for people."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import DatasetCardData
from pyarrow.parquet import read_schema

from irt import __version__
from irt.data import Benchmark
from irt.data.scales import PASS_OR_FAIL
from irt.errors import IrtError
from irt.forms.bank import ItemBank
from irt.forms.bank.item_bank import describe
from irt.models import Fit, fitted
from irt.present import latex, markdown
from irt.present.methods import methods_of
from irt.present.study import Study
from irt.present.subjects.moves import last_version_table
from irt.present.subjects.ranking import ranking_tables
from irt.present.tables.provenance import (
    benchmarks_table,
    errata_table,
    history_in_words,
)
from irt.publish.columns import columns_table
from irt.text.phrases import count, listing, one_line, percent, shortened, slug

# The Hub refuses a card whose licence is not on its list. These are the common ones from it.
_LICENCE = re.compile(
    r"mit|apache-2\.0|bsd(-[23]-clause)?|isc|mpl-2\.0|unlicense|(l?gpl-3\.0|gpl-2\.0|agpl-3\.0)|cc0-1\.0|"
    r"cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0|cc-by(-sa|-nc|-nc-sa)?-3\.0|odc-by|odbl|pddl|unknown"
)
_MOST_RANKED = 100
_MOST_ERRATA = 200
_BOUNDS = (
    "A row with only the best result or only the worst has no "
    "estimate. It has one bound, in `lower` or `upper`."
)


def matrix_card(study: Study, repository: str, tables: dict[str, Path]) -> str:
    matrix, [ranking] = study.matrix, ranking_tables([study.ranking])
    scale, response = matrix.benchmark.scale, "1 for a pass and 0 for a failure"
    if matrix.benchmark.has_mixed_scales:
        response = "a share of its benchmark's scale, from 0 for the worst to 1 for the best"
    elif scale != PASS_OR_FAIL:
        worst, best = scale.ends
        response = f"a share of the scale: 0 for a score of {worst}, the worst, and 1 for {best}"
    body = [
        (
            f"A response matrix of {count(matrix.shape[0], matrix.benchmark.subject_noun)} on "
            f"{count(matrix.shape[1], 'item')}: {count(len(matrix.responses), 'response')}, with "
            f"{percent(matrix.share_observed)} of cells observed. A response is {response}. "
            "An unobserved cell has no row."
        ),
        "![The sorted response matrix](heatmap.png)",
        "\n".join(
            f"- {markdown.escape(finding)}" for finding in (*study.headlines, study.assessment)
        ),
        "## Ranking" + f" (the first {_MOST_RANKED})" * (len(ranking.frame) > _MOST_RANKED),
        markdown.escape(" ".join(ranking.lead)),
        ranking.to_markdown(_MOST_RANKED),
        markdown.escape(ranking.notes[0]),
        markdown.escape(study.doubt_of_model),
        markdown.escape(_on_fit(study.fit) if study.fit else ""),
        "For an interactive view, download [report.html](report.html) and open it.",
        *_provenance(study),
        "## Methods",
        markdown.escape((methods := methods_of(study)).paragraph),
        f"```bibtex\n{methods.bibtex}\n```",
    ]
    return _card(
        matrix.benchmark,
        repository,
        tables,
        "response-matrix",
        body,
        f'matrix = irt.read("hf://{repository}")',
    )


def bank_card(bank: ItemBank, repository: str, tables: dict[str, Path]) -> str:
    body = [
        "An item bank, which places a new model from a part of the benchmark. "
        + markdown.escape(" ".join(describe(bank))),
        "Run the items in [form.txt](form.txt), and score the results:",
        f"```sh\nirt score hf://{repository} results.csv\n```",
    ]
    return _card(
        bank.benchmark,
        repository,
        tables,
        "item-bank",
        body,
        f'bank = irt.ItemBank.load("hf://{repository}")',
    )


def _card(
    facts: Benchmark,
    repository: str,
    tables: dict[str, Path],
    kind: str,
    body: list[str],
    loading: str,
) -> str:
    title = facts.name if facts.has_own_name else repository.rpartition("/")[2]
    licences = re.split(r",(?! *v(?:ersion)? *\d)", facts.licence, flags=re.I)
    ids = list(dict.fromkeys(_licence_id(name) for name in licences if name.strip()))
    configs = [
        {"config_name": name, "data_files": [{"split": "train", "path": path.name}]}
        | ({} if k else {"default": True})
        for k, (name, path) in enumerate(tables.items())
    ]
    header = DatasetCardData(
        pretty_name=_one_line(title),
        license=ids[0] if len(ids) == 1 else ids or None,
        license_name=slug(facts.licence, "-") or "custom" if "other" in ids else None,
        tags=["item-response-theory", kind, "evaluation", *map(_one_line, facts.domains)],
        configs=configs,
    )
    parts = [
        f"---\n{header.to_yaml()}\n---",
        f"# {markdown.escape(title)}",
        markdown.escape(facts.description),
        *body,
        "## Loading",
        f"The configs are {', '.join(f'`{name}`' for name in tables)}. The module `irt` comes from "
        "the distribution `irt-toolkit`; the package named `irt` on PyPI is someone else's.",
        "```sh\npip install datasets  # enough for the tables\n"
        "pip install PATH      # a clone of irt-toolkit, for irt\n```",
        (
            f"```python\nimport datasets\nimport irt\n\n{loading}\ntable ="
            f' datasets.load_dataset("{repository}", "{next(iter(tables))}", split="train")\n```'
        ),
        "## Columns",
        columns_table({name: read_schema(path).names for name, path in tables.items()}),
        *_sources(facts),
        *_citation(title, repository),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _licence_id(name: str) -> str:
    """The Hub's, from a spelling such as `Apache License, Version 2.0`, `GPLv3` or `CC BY 4.0`."""
    words = re.sub(
        r"\b(the|gnu|licen[cs]e|version|international|universal|only)\b|v(?=\d)", " ", name.lower()
    )
    id_ = "-".join(re.findall(r"cc0|[a-z]+|\d+(?:\.\d+)?", words))
    spellings = (
        id_,
        f"{id_}.0",
        re.sub(r"^(\d-clause)-bsd$", r"bsd-\1", id_),
        "cc0-1.0" * (id_ == "cc0"),
    )
    return next(filter(_LICENCE.fullmatch, spellings), "other")


def _on_fit(fit: Fit) -> str:
    source = f"Abilities and the tables of parameters are from a {': '.join(fitted.describe(fit))}."
    has_bounds = fit.subjects["on_prior"].any() or fit.items["on_prior"].any()
    return f"{source} {_BOUNDS * bool(has_bounds)} {IrtError(fitted.narrow_errors(fit))}"


def _provenance(study: Study) -> Iterator[str]:
    facts = study.matrix.benchmark
    if facts.parts:
        yield "## Benchmarks"
        yield benchmarks_table(case.matrix for case in study.cases.values()).to_markdown()
    if steps := history_in_words(facts):
        yield "## History"
        yield "\n".join(f"- {markdown.escape(step)}" for step in steps)
    if moves := last_version_table(study.matrix, study.ranking.frame["accuracy"]):
        rest = [f"These are the first {_MOST_RANKED}."] * (len(moves.frame) > _MOST_RANKED)
        yield markdown.escape(" ".join([*moves.lead, *moves.notes, *rest]))
        yield moves.to_markdown(_MOST_RANKED)
    if facts.errata:
        table, n_changes = (
            errata_table(facts.errata),
            sum(one.verdict != "keep" for one in facts.errata),
        )
        cut = f" The first {_MOST_ERRATA} changes are below." * (n_changes > _MOST_ERRATA)
        yield "## Errata"
        yield f"{table.lead[0]} The config `errata` has the verdicts.{cut}"
        yield table.to_markdown(min(n_changes, _MOST_ERRATA)) if n_changes else ""


def _sources(facts: Benchmark) -> Iterator[str]:
    yield "## Sources and licence"
    yield markdown.escape(facts.credit)
    yield "\n".join(
        f"- [{markdown.escape(name)}]({quote(url, safe=':/?&=#%+~,;@')})"
        for name, url in facts.links.items()
    )
    yield markdown.escape(f"Licence: {facts.licence or 'not stated'}. {facts.terms}")
    if facts.protected:
        whose = (
            listing((part.name for part in facts.parts if part.protected), 30)
            if facts.parts
            else "the items"
        )
        yield markdown.escape(f"The text of {whose} is protected, and is not in this dataset.")
    if any("checkers" in one for own in facts.benchmarks.values() for one in own.graders):
        yield "Some problems were graded by checkers of their own, in place of comparing outputs."
    if facts.command:
        yield f"Built with: {markdown.escape(facts.command)}"
    if facts.files:
        yield (
            f"The manifest lists {count(len(facts.files), 'source file')}, with their SHA-256 "
            "hashes."
        )


def _citation(title: str, repository: str) -> Iterator[str]:
    """It has no year, since the same input must give the same card."""
    fields = {
        "title": "{" + latex.escape(_one_line(title).replace("`", "'")) + "}",
        "author": "{" + latex.escape(repository.partition("/")[0]) + "}",
        "howpublished": f"\\url{{https://huggingface.co/datasets/{repository}}}",
        "note": f"Made with irt {__version__}",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    yield "## Citation"
    yield "Please cite the benchmark and the authors of the results too."
    yield f"```bibtex\n@misc{{{slug(repository, '_')},\n{lines}}}\n```"


def _one_line(text: str) -> str:
    return shortened(one_line(text), 200)
