"""The facts of a benchmark: all that a matrix knows beside its tables.

A suite is a matrix of several benchmarks. Its facts have those of each benchmark as their `parts`.
A revision is a new version of a matrix, in which reviewers' verdicts on its items are applied. An
item's key is the answer that passes, and to rekey it is to change that.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from irt.data import scales
from irt.data.history import Step
from irt.data.scales import PASS_OR_FAIL, SHARES, Scale
from irt.errors import IrtError
from irt.io.files import SourceFile, sha256_of

# A build names a matrix after its file, or else after its command. These names are too general to
# say which benchmark it is.
USUAL_STEMS = ("responses", "results", "counts", "answers", "scores", "data")
_DEFAULT_NAMES = ("", "logs", "table", "merged")


def names_a_benchmark(name: str) -> bool:
    """Whether a name is more than a build's default, or that of a file such as results.csv."""
    return name.lower() not in (*_DEFAULT_NAMES, *USUAL_STEMS)


class Erratum(NamedTuple):
    """A reviewer's verdict that a revision applied. A field that does not apply is empty.

    Attributes:
        revision: The number of the revision, from 1.
        item: The item's id.
        verdict: "keep", "rekey" or "drop".
        old_key: For "rekey", the answer that passed before.
        new_key: For "rekey", the answer that passes since.
        note: The reviewer's reason.
        reviewer: Who decided. Several names are parted by commas.
        test: For "drop" on an item that holds several tests, the one test that was dropped. The
            rest of the item then stays.
    """

    revision: int
    item: str
    verdict: str
    old_key: str
    new_key: str
    note: str
    reviewer: str
    test: str = ""

    @property
    def drops_item(self) -> bool:
        """Whether the whole item was dropped."""
        return self.verdict == "drop" and not self.test

    @property
    def change(self) -> str:
        """A few words on what happened to the item, such as `key A → C`."""
        if self.test:
            return f"test {self.test} dropped"
        if self.verdict == "rekey":
            return f"key {self.old_key} → {self.new_key}" if self.new_key else "key changed"
        return "dropped" if self.verdict == "drop" else "kept"


def errata_frame(errata: Sequence[Erratum]) -> pd.DataFrame:
    """Return a row for each erratum. The column `test` is there only if a test was dropped."""
    frame = pd.DataFrame(errata, columns=list(Erratum._fields))
    if any(erratum.test for erratum in errata):
        return frame
    return frame.drop(columns="test")


@dataclass(frozen=True)
class Benchmark:
    """Facts about a benchmark, and about how its matrix was made.

    Attributes:
        name: The benchmark's name.
        description: What it measures.
        licence: The licence of the results.
        credit: Whom to credit for them.
        subject_type: What the subjects are, such as "model" or "agent".
        domains: The fields that it tests.
        modalities: The kinds of input that its items have.
        links: Addresses, each under a name for what it leads to.
        tier_order: Its tiers of difficulty, from easiest to hardest.
        protected: Whether item text must not be made public.
        terms: The licence's condition on a protected benchmark.
        command: The command that built the matrix.
        graders: Each distinct set of settings under which `irt grade` produced the responses.
        files: The files that it was built from, with their hashes.
        covariates: Item columns that the user declared to sort the items into kinds.
        errata: The verdicts that revisions applied.
        scale: The scale of the responses.
        parts: For a suite, the facts of each benchmark. Errata and history stay with the suite.
        history: A step for each build, selection, exclusion, pooling, merge and revision.
        reading: The options by which its tables or logs were read. The record is complete only if
            it has the key `reader`.
        records_direction: Whether `scale` can be trusted on which way the raw scores ran. It is
            false for a saved matrix whose format did not record if lower was better.
    """

    name: str = ""
    description: str = ""
    licence: str = ""
    credit: str = ""
    subject_type: str = "model"
    domains: tuple[str, ...] = ()
    modalities: tuple[str, ...] = ()
    links: dict[str, str] = field(default_factory=dict)
    tier_order: tuple[str, ...] = ()
    protected: bool = False
    terms: str = ""
    command: str = ""
    graders: tuple[dict[str, Any], ...] = ()
    files: tuple[SourceFile, ...] = field(default=(), repr=False)
    covariates: tuple[str, ...] = ()
    errata: tuple[Erratum, ...] = field(default=(), repr=False)
    scale: Scale = PASS_OR_FAIL
    parts: tuple["Benchmark", ...] = field(default=(), repr=False)
    history: tuple[Step, ...] = field(default=(), repr=False, compare=False)
    reading: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    records_direction: bool = field(default=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        # A user may give one label or any list of them. They are kept as text, each once.
        for name in ("domains", "modalities", "tier_order", "covariates"):
            value = getattr(self, name)
            labels = [value] if isinstance(value, str) else [str(label) for label in value]
            object.__setattr__(self, name, tuple(dict.fromkeys(labels)))

    @property
    def license(self) -> str:
        """The `licence`, in its American spelling."""
        return self.licence

    @property
    def title(self) -> str:
        """The name, or a heading that will do if there is none."""
        return self.name or "Response matrix"

    @property
    def has_own_name(self) -> bool:
        """Whether the name tells which benchmark this is."""
        return names_a_benchmark(self.name)

    @property
    def subject_noun(self) -> str:
        """The word for a subject in a sentence: "model", "agent" or "subject"."""
        return self.subject_type if self.subject_type in ("model", "agent") else "subject"

    @property
    def web_links(self) -> dict[str, str]:
        """The links whose addresses start with http:// or https://. No other is shown or shared."""
        schemes = ("http://", "https://")
        return {name: url for name, url in self.links.items() if url.startswith(schemes)}

    @property
    def is_of_tests(self) -> bool:
        """Whether each item is one test of a larger item, whose tier it only inherits."""
        return any(step.action == "tests" for step in self.history)

    @property
    def is_suite(self) -> bool:
        """Whether there are several benchmarks. A suite that was narrowed to one has one part."""
        return len(self.parts) > 1

    @property
    def benchmarks(self) -> dict[str, "Benchmark"]:
        """The facts of each benchmark, by name. A single benchmark is a suite of one."""
        return {part.name: part for part in self.parts or (self,)}

    @property
    def has_mixed_scales(self) -> bool:
        """Whether the parts differ in scale. The suite's own `scale` is then plain 0 to 1."""
        return len({part.scale for part in self.parts}) > 1

    def with_parts(self, parts: Sequence["Benchmark"]) -> Self:
        """Return the facts with these parts, and with the other facts that follow from them.

        The suite gets their `_common_scale`, and all of their tiers and terms. It is `protected`,
        or `records_direction`, if any part is or does.
        """
        return replace(
            self,
            parts=tuple(parts),
            scale=_common_scale([part.scale for part in parts]),
            tier_order=tuple(tier for part in parts for tier in part.tier_order),
            protected=any(part.protected for part in parts),
            terms=" ".join(dict.fromkeys(part.terms for part in parts if part.terms)),
            records_direction=any(part.records_direction for part in parts),
        )

    def with_scale(self, scale: Scale) -> Self:
        """Return the facts with every benchmark on `scale`."""
        parts = tuple(part.with_scale(scale) for part in self.parts)
        return replace(self, scale=scale, parts=parts, records_direction=True)

    def without_errata_text(self) -> Self:
        """Return the facts without the keys and notes of errata, which may quote an item."""
        errata = (erratum._replace(old_key="", new_key="", note="") for erratum in self.errata)
        return replace(self, errata=tuple(errata))

    def check_not_source(self, path: Path) -> None:
        """Refuse to write over a file that this matrix was built from, or over a copy of one."""
        if not (self.files and path.is_file()):
            return
        digest = sha256_of(path)
        if any(file.sha256 == digest for file in self.files):
            raise IrtError(
                f"{path} is an input of this matrix, so it was left alone. Write somewhere else."
            )

    def to_json(self) -> dict[str, Any]:
        """Return every fact under its name, except the errata and the history."""
        content = {name: getattr(self, name) for name in _JSON_FIELDS}
        return content | {
            "files": [asdict(file) for file in self.files],
            "scale": scales.to_json(self.scale),
            "parts": [part.to_json() for part in self.parts],
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        """Return the facts that `to_json` described. Other keys are passed over."""
        facts = {name: content[name] for name in _JSON_FIELDS if name in content}
        facts["graders"] = tuple(content["graders"])
        facts["files"] = tuple(
            SourceFile(file["name"], file["sha256"]) for file in content["files"]
        )
        facts["scale"] = scales.from_json(content["scale"])
        facts["parts"] = tuple(cls.from_json(part) for part in content["parts"])
        return cls(**facts)


# A saved matrix stores its errata and history apart from these. A saved item bank has neither.
_JSON_FIELDS = [fact.name for fact in fields(Benchmark) if fact.name not in ("errata", "history")]


def _common_scale(part_scales: Sequence[Scale]) -> Scale:
    """Return the scale of a suite whose benchmarks have these scales.

    It is the one that they share, or `SHARES` (0 to 1) if they differ. If all are passes and
    failures, but were made in different ways, it is plain `PASS_OR_FAIL`.
    """
    if len(set(part_scales)) != 1:
        return SHARES
    # Scales of passes are equal even if different thresholds made them. Their descriptions then
    # differ, and none would be true of the whole suite.
    were_read_alike = len({str(scale) for scale in part_scales}) == 1
    if part_scales[0] == PASS_OR_FAIL and not were_read_alike:
        return PASS_OR_FAIL
    return part_scales[0]
