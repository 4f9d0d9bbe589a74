"""Merging the counters of a test suite's runs, beside llvm-profdata."""

import re
import sys
from pathlib import Path

from measure import (BUILD, CACHE, ROOT, Command, at_least, at_most, measure, measure_in_turns,
                     print_table, run, scratch)
from reader import brief

RUNS = 200
LEAST_SPEED_UPS = {"coverage": 20, "pgo": 15}
THEIRS: Command = ["llvm-profdata-22", "merge", "-j", 2, "-sparse"]
OURS: Command = [BUILD / "bin" / "profdata-merge", "merge", "-j", 2, "-sparse"]


def corpus(kind: str) -> list[Path]:
    folder = CACHE / f"counters-{kind}"
    run([ROOT / "bench" / "workload" / "make-counter-corpus", folder, kind, RUNS])
    return sorted((folder / "runs").iterdir())


def view(path: Path) -> list[str]:
    """Without the values of a full site: LLVM cuts it to 255 after each input, and so loses counts
    that depend on the order."""
    text = run(["llvm-profdata-22", "merge", "--text", path])
    return [re.sub(r"^255\n(.*:\d+\n){255}", "", text, flags=re.MULTILINE),
            run(["llvm-profdata-22", "show", "--detailed-summary", path])]


def compare(job: str, raws: list[Path], cpu: float, memory: float, folder: Path) -> list[object]:
    theirs, ours = measure_in_turns(([*THEIRS, *raws, "-o", folder / "theirs"], 3),
                                    ([*OURS, *raws, "-o", folder / "ours"], 9))
    if view(folder / "theirs") != view(folder / "ours"):
        sys.exit(f"the outputs for {job} differ")
    return [job, brief(theirs), brief(ours), at_least(theirs.cpu / ours.cpu, cpu),
            at_least(theirs.peak_mb / ours.peak_mb, memory)]


def main() -> None:
    with scratch() as name:
        folder, rows, growth = Path(name), [], []
        for kind, floor in LEAST_SPEED_UPS.items():
            raws = corpus(kind)
            rows.append(compare(f"{kind}, {RUNS} files", raws, floor, 4, folder))
            rows.append(compare(f"{kind}, one file", raws[:1], 1, 1, folder))
            few, many = (measure([*OURS, *raws * times, "-o", folder / "ours"], 3)
                         for times in (1, 10))
            growth.append([kind, brief(many), at_most(many.cpu / few.cpu, 10),
                           at_most(many.peak_mb / few.peak_mb, 1.2)])
        print_table(["Merging", "LLVM", "heapdex", "Less CPU", "Less memory"], rows)
        print_table([f"{10 * RUNS} files", "heapdex", "CPU", "Memory"], growth)


if __name__ == "__main__":
    main()
