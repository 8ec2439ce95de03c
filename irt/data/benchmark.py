"""Facts about a benchmark and about how its matrix was built."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from irt.data import scales
from irt.data.history import Step
from irt.data.scales import PASS_OR_FAIL, SHARES, Scale
from irt.data.storage.commands import reading_in
from irt.errors import IrtError
from irt.io.files import SourceFile, sha256_of
from irt.io.folders import split_fields

USUAL_STEMS = ("responses", "results", "counts", "answers", "scores", "data")


class Erratum(NamedTuple):
    """A verdict that a revision applied. A field that does not apply is empty.

    With a `test`, only that test of the item was dropped.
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
        return self.verdict == "drop" and not self.test

    @property
    def change(self) -> str:
        if self.test:
            return f"test {self.test} dropped"
        if self.verdict != "rekey":
            return "dropped" if self.verdict == "drop" else "kept"
        return f"key {self.old_key} → {self.new_key}" if self.new_key else "key changed"


def errata_frame(errata: Sequence[Erratum]) -> pd.DataFrame:
    """It has the column `test` only if a test was dropped."""
    frame = pd.DataFrame(errata, columns=list(Erratum._fields))
    return frame if any(one.test for one in errata) else frame.drop(columns="test")


@dataclass(frozen=True)
class Benchmark:
    """What `matrix.json` records.

    `tier_order` runs from easiest to hardest. `protected` says that item text must not be made
    public, and `terms` gives the licence's condition. `graders` holds each distinct set of
    settings under which `irt grade` produced the responses. `covariates` names item columns that
    sort items into kinds. A suite has the facts of each of its benchmarks as `parts`.
    `unknown` holds the fields that a later version wrote. `history` has a step for each build,
    selection, exclusion, pooling, merge and revision. `reading` has the options by which its
    tables or logs were read, with the `reader`; without that key, they are not all known.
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
    unknown: dict[str, Any] = field(default_factory=dict, repr=False)
    history: tuple[Step, ...] = field(default=(), repr=False, compare=False)
    reading: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("domains", "modalities", "tier_order", "covariates"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str) else given
            object.__setattr__(self, name, tuple(dict.fromkeys(map(str, values))))

    @property
    def license(self) -> str:
        return self.licence

    @property
    def title(self) -> str:
        return self.name or "Response matrix"

    @property
    def has_own_name(self) -> bool:
        """Rather than none, a build's default, or that of a file such as results.csv."""
        return self.name.lower() not in ("", "logs", "table", "merged", *USUAL_STEMS)

    @property
    def subject_noun(self) -> str:
        return self.subject_type if self.subject_type in ("model", "agent") else "subject"

    @property
    def web_links(self) -> dict[str, str]:
        """The links that are safe to show and to share."""
        schemes = ("http://", "https://")
        return {name: url for name, url in self.links.items() if url.startswith(schemes)}

    @property
    def format(self) -> int:
        """The oldest format of a folder that can hold these facts."""
        own = (max(2, one.scale.format) for one in self.parts)
        return max([self.scale.format, *own])

    @property
    def is_suite(self) -> bool:
        """Whether it has several benchmarks. Narrowed to one, a suite is that benchmark."""
        return len(self.parts) > 1

    @property
    def benchmarks(self) -> dict[str, "Benchmark"]:
        """The facts of each, by name. A single benchmark is a suite of one."""
        return {one.name: one for one in self.parts or (self,)}

    @property
    def is_of_tests(self) -> bool:
        """Whether each item is one test of a larger one, whose tier it only inherits."""
        return any(step.action == "tests" for step in self.history)

    @property
    def has_mixed_scales(self) -> bool:
        """Then `scale` is only that of the shares, which they have in common."""
        return len({one.scale for one in self.parts}) > 1

    @property
    def records_direction(self) -> bool:
        """Versions that kept no history forgot that lower was better on passes and failures."""
        return self.scale.has_scores or any(step.action == "build" for step in self.history)

    def with_parts(self, parts: Sequence["Benchmark"]) -> Self:
        """With the facts that follow from them. Mixed scales have only shares in common."""
        own = [part.scale for part in parts]
        common = own[0] if len(set(own)) == 1 else SHARES
        if len(set(map(str, own))) > 1 and common == PASS_OR_FAIL:  # They were read differently.
            common = PASS_OR_FAIL
        return replace(
            self,
            parts=tuple(parts),
            scale=common,
            tier_order=tuple(tier for part in parts for tier in part.tier_order),
            protected=any(part.protected for part in parts),
            terms=" ".join(dict.fromkeys(part.terms for part in parts if part.terms)),
        )

    def without_errata_text(self) -> Self:
        """Keys and notes may quote an item."""
        bare = (erratum._replace(old_key="", new_key="", note="") for erratum in self.errata)
        return replace(self, errata=tuple(bare))

    def check_not_source(self, path: Path) -> None:
        """Refuse to write over a file that this matrix was built from."""
        if self.files and path.is_file():
            digest = sha256_of(path)
            if any(file.sha256 == digest for file in self.files):
                raise IrtError(
                    f"{path} is an input of this matrix, so it was left alone. Write somewhere "
                    "else."
                )

    def to_json(self) -> dict[str, Any]:
        """Errata and history have files of their own, which older versions pass over."""
        content = asdict(replace(self, errata=(), parts=(), history=()))
        content["parts"] = [part.to_json() for part in self.parts]
        # The first release refuses a field that it does not know.
        for name in ("errata", "history", "parts", "covariates", "reading"):
            if not content[name]:
                del content[name]
        del content["scale"]
        scale = scales.to_json(self.scale)
        if scale.pop("has_scores"):
            content["scale"] = scale
        elif "source" in scale:  # Older versions take any `scale` for one of scores.
            content["pass_or_fail"] = scale
        unknown: dict[str, Any] = content.pop("unknown")
        return content | unknown

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        graders = tuple(content["graders"])
        files = tuple(SourceFile(file["name"], file["sha256"]) for file in content["files"])
        known, unknown = split_fields(
            content,
            {"pass_or_fail", *(f.name for f in fields(cls))} - {"errata", "unknown", "history"},
        )
        known |= {"graders": graders, "files": files}
        known.setdefault("reading", reading_in(known.get("command", "")))
        known["parts"] = tuple(map(cls.from_json, known.get("parts", ())))
        scale = known.get("scale", known.pop("pass_or_fail", {}))
        known["scale"] = scales.from_json(scale | {"has_scores": "scale" in known})
        return cls(**known, unknown=unknown)
