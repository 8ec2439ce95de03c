"""The options that several commands have, each declared once so that it is spelt alike in all.

Each is a type for a command's parameter, as in `def rank(by: options.By = None)`. Unless a flag is
written here, Typer makes it from the parameter's name.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

# Which matrix, and which part of it.
MATRIX_HELP = "A matrix folder, a table file, or hf://OWNER/NAME."
Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Keep these items or subjects. Also != < > <= >=. Repeat for more values or columns.",
    ),
]
By = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Slice by a column of the items. Repeat for more."),
]

# How subjects are measured. A suite is a matrix of several benchmarks, each with a weight.
_METRIC_HELP = "By default accuracy; or group_accuracy, score, compiled, pass@K or pass^K."
Metric = Annotated[str | None, Option(metavar="NAME", help=_METRIC_HELP)]
Metrics = Annotated[
    list[str] | None,
    Option(metavar="NAME", help=f"{_METRIC_HELP} Also ability. Repeat for more."),
]
Weight = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=W", help="A benchmark's weight in a suite, in place of 1. Repeat for more."
    ),
]
Labels = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Correct the grader by these trusted labels. Repeat for more."),
]
LabelsOfItems = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Find misgraded items by these trusted labels. Repeat for more."),
]
SavedFit = Annotated[
    Path | None, Option("--fit", metavar="DIR", help="Use this fit, saved by irt fit -o.")
]
Seed = Annotated[int, Option(metavar="N", help="The seed of the random choices.")]

# Gates, which set the exit status by whether a model got worse.
AllowMissing = Annotated[
    bool,
    Option("--allow-missing", help="Gate on what was run, though items or trials are missing."),
]
FailInconclusive = Annotated[
    bool, Option("--fail-inconclusive", help="Also fail where the gate is inconclusive.")
]

# Reading results.
Threshold = Annotated[
    float | None, Option(metavar="X", help="Make passes and failures: the worst score that passes.")
]
MinScore = Annotated[float, Option(metavar="X", help="The lowest possible score.")]
MaxScore = Annotated[float, Option(metavar="X", help="The highest possible score.")]
LowerIsBetter = Annotated[
    bool, Option("--lower-is-better", help="Lower scores are better, as for an error rate.")
]
Split = Annotated[Literal["test", "train"] | None, Option(help="The APPS split; by default test.")]
TrueIds = Annotated[
    Path | None,
    Option(metavar="FILE", help="For a run counted from 0: its ids, its tier, or as-given."),
]

# What is known of bad items: from reviewers, from model judges and from reference solutions.
Verdicts = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Verdicts so far. Repeat for more reviewers.")
]
Opinions = Annotated[
    list[Path] | None, Option(metavar="FILE", help="The output of irt judge. Repeat for more.")
]
References = Annotated[
    Path | None, Option(metavar="DIR", help="The output of irt grade --reference-solutions.")
]

# What is printed or drawn.
Format = Annotated[
    Literal["table", "csv", "json", "markdown", "latex"],
    Option("--format", metavar="FORMAT", help="table, csv, json, markdown or latex."),
]
Most = Annotated[
    int | None,
    Option(
        "-n", metavar="N", min=1, help="How many to print; by default 15, or all as CSV or JSON."
    ),
]
FirstRows = Annotated[
    int | None, Option("-n", metavar="N", min=1, help="Show only the first N rows.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Also draw it, as PNG, SVG or PDF.")]

# Protected text is that which a benchmark's licence forbids to share. The first is for a command
# that writes pages, and the second for one that prints items.
IncludeProtected = Annotated[
    bool,
    Option("--include-protected", help="Keep protected text and local paths, for your own use."),
]
PrintProtected = Annotated[
    bool, Option("--include-protected", help="Print protected text into a file or a pipe too.")
]


def output(metavar: str, help_text: str) -> Any:
    """Declare `-o` with a command's own help, to go in `Annotated[Path, ...]`."""
    return Option("--output", "-o", metavar=metavar, help=help_text)
