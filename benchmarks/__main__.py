"""Runs the chosen sections, and prints each as a Markdown table."""

import argparse
import os
import warnings

import irt
from benchmarks import (
    analyses,
    audits,
    banks,
    bayes,
    by_test,
    calibration,
    curves,
    explaining,
    fitting,
    grading,
    labels,
    pages,
    reading,
    scores,
    selecting,
    suites,
    trends,
    waits,
)
from benchmarks.common import DATA, MissingDataError
from irt.present import markdown

SECTIONS = {
    "fit": fitting.beside_peers,
    "earlier": fitting.beside_earlier,
    "real": waits.real_fits,
    "waits": waits.waits,
    "public": waits.on_public_matrices,
    "coverage": curves.coverage,
    "choice": curves.on_multiple_choice,
    "halves": curves.halves,
    "scale": fitting.at_scale,
    "scores": scores.speed,
    "rmse": scores.accuracy,
    "suites": suites.suites,
    "read": reading.long_csv,
    "commands": analyses.commands,
    "report": pages.reports,
    "groups": calibration.few_groups,
    "trend-groups": trends.in_groups,
    "trend-crashes": trends.after_crashes,
    "calibration": calibration.promises,
    "audit": audits.audit_quality,
    "findings": audits.findings,
    "suspects": audits.suspects,
    "surprises": audits.surprises,
    "confidence": audits.confidence,
    "misgraded": audits.misgraded,
    "test-findings": by_test.findings,
    "tests": by_test.costs,
    "queue": audits.queue,
    "judges": audits.judges,
    "review": audits.page,
    "bank": banks.short_forms,
    "explaining": explaining.explaining,
    "trend": trends.detection,
    "trend-long": trends.long_histories,
    "nightly": trends.nightly,
    "year": trends.speed,
    "select": selecting.ranking_of_unseen,
    "select-speed": selecting.speed,
    "labels": labels.correction,
    "nuts": bayes.nuts,
    "svi": bayes.svi,
    "dimensions": bayes.dimensions,
    "grade": grading.trivial,
    "programs": grading.programs,
    "official": grading.beside_official,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--py-irt", metavar="PYTHON", help="an interpreter that has py-irt")
    parser.add_argument("--numpyro", metavar="PYTHON", help="an interpreter that has NumPyro")
    parser.add_argument("--against", metavar="COMMIT", help="in place of the last release")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    if arguments.against:
        os.environ["IRT_AGAINST"] = arguments.against
    if arguments.py_irt:
        os.environ["PY_IRT_PYTHON"] = arguments.py_irt
    if arguments.numpyro:
        os.environ["NUMPYRO_PYTHON"] = arguments.numpyro
    warnings.simplefilter("ignore", irt.Notice)
    for name in arguments.sections or SECTIONS:
        try:
            rows = list(SECTIONS[name]())
        except MissingDataError:
            print(f"## {name}\n\nSkipped: it needs the real results in {DATA}.\n")
        else:
            table = markdown.table(list(rows[0]), [list(row.values()) for row in rows])
            print(f"## {name}\n\n{table}\n", flush=True)


if __name__ == "__main__":
    main()
