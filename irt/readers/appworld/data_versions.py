"""Keeps a build to one version of AppWorld's data, since its tasks differ between versions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from irt.errors import IrtError, notify, option
from irt.readers.appworld.evaluations import Results
from irt.text.phrases import listing, quoted

_N_SUBJECTS_LISTED = 2  # for each version


class DataVersions:
    """The user's choice of version, if any, and the agents that it has left out."""

    def __init__(self, chosen: str | None) -> None:
        self._chosen = chosen
        self._left_out: dict[str, set[str]] = defaultdict(set)

    def admits(self, subject: str, version: str | None) -> bool:
        """Tell whether to take an experiment. One that records no version goes with any."""
        if version and self._chosen and version != self._chosen:
            self._left_out[version].add(subject)
            return False
        return True

    def settle(self, taken: Sequence[Results]) -> str | None:
        """Return the version of the results that were taken, and refuse them if they have two."""
        subjects_by_version = defaultdict(set)
        for results in taken:
            if results.data_version:
                subjects_by_version[results.data_version].add(results.subject)
        if len(subjects_by_version) > 1:
            raise IrtError(
                "These runs are on different versions of AppWorld's data, whose tasks differ: "
                f"{_in_words(subjects_by_version)}. Choose one with {option('data_version')}."
            )
        if self._left_out:
            others = _in_words(self._left_out)
            if not taken:
                raise IrtError(
                    f"No run is on version {quoted(self._chosen)} of AppWorld's data. They are on "
                    f"{others}."
                )
            notify(f"Left out the runs on other versions of the data: {others}.")
        return next(iter(subjects_by_version), None)


def _in_words(subjects_by_version: Mapping[str, set[str]]) -> str:
    return listing(
        f"{version} ({listing(sorted(subjects), _N_SUBJECTS_LISTED)})"
        for version, subjects in sorted(subjects_by_version.items())
    )
