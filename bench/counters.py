"""Merging the counters of a test suite's runs, in each form, beside llvm-profdata."""

import hashlib
import re
import sys
from pathlib import Path

from measure import (BUILD, CACHE, ROOT, Command, at_least, at_most, measure, measure_in_turns,
                     print_table, run, scratch)
from reader import brief

RUNS = 200
THEIRS: Command = ["llvm-profdata-22", "merge", "-j", 1]
OURS: Command = [BUILD / "bin" / "profdata-merge", "merge", "-j", 1]
HEADING = ["Merging", "LLVM", "heapdex", "Less CPU", "Less memory"]


def corpus(kind: str) -> list[Path]:
    folder = CACHE / f"counters-{kind}"
    run([ROOT / "bench" / "workload" / "make-counter-corpus", folder, kind, RUNS])
    return sorted((folder / "runs").iterdir())


def converted(raws: list[Path], name: str, *flags: str) -> list[Path]:
    """Each run alone, as llvm-profdata writes it."""
    folder = CACHE / name
    folder.mkdir(exist_ok=True)
    for raw in raws:
        if not (folder / raw.stem).exists():
            run([*THEIRS, *flags, raw, "-o", folder / "next"])
            (folder / "next").rename(folder / raw.stem)
    return [folder / raw.stem for raw in raws]


def view(path: Path) -> list[str]:
    """Without the values of a full site: LLVM cuts it to 255 after each input, and so loses counts
    that depend on the order."""
    text = run(["llvm-profdata-22", "merge", "--text", path])
    whole = re.sub(r"^255\n(.*:\d+\n){255}", "", text, flags=re.MULTILINE)
    return [hashlib.sha256(whole.encode()).hexdigest(),
            run(["llvm-profdata-22", "show", "--detailed-summary", path])]


def compare(job: str, arguments: Command, floors: tuple[float, float], folder: Path,
            repeats: int = 3) -> list[object]:
    theirs, ours = measure_in_turns(([*THEIRS, *arguments, "-o", folder / "theirs"], repeats),
                                    ([*OURS, *arguments, "-o", folder / "ours"], 3 * repeats))
    if view(folder / "theirs") != view(folder / "ours"):
        sys.exit(f"the outputs for {job} differ")
    return [job, brief(theirs), brief(ours), at_least(theirs.cpu / ours.cpu, floors[0]),
            at_least(theirs.peak_mb / ours.peak_mb, floors[1])]


def grow(job: str, inputs: list[Path], folder: Path) -> list[object]:
    few, many = (measure([*OURS, "-sparse", *inputs * times, "-o", folder / "ours"], 3)
                 for times in (1, 10))
    return [job, brief(many), at_most(many.cpu / few.cpu, 12),
            at_most(many.peak_mb / few.peak_mb, 1.5)]


def main() -> None:
    coverage, pgo = corpus("coverage"), corpus("pgo")
    shards = converted(coverage, "counters-shards", "-sparse")
    texts = converted(pgo[:20], "counters-texts", "-text")
    jobs = [(f"{RUNS} raw runs, coverage", coverage, (20, 4)),
            (f"{RUNS} raw runs, PGO", pgo, (15, 3)),
            ("1 raw run, coverage", coverage[:1], (1, 1)),
            ("1 raw run, PGO", pgo[:1], (1, 1)),
            (f"{RUNS} sparse shards", shards, (2, 4)),
            (f"{len(texts)} text files", texts, (2, 4))]
    with scratch() as name:
        folder = Path(name)
        print_table(HEADING, [compare(job, ["-sparse", *inputs], floors, folder)
                              for job, inputs, floors in jobs])
        print_table(["Ten times the inputs", "heapdex", "CPU", "Memory"],
                    [grow(job, inputs, folder) for job, inputs, _ in jobs if len(inputs) == RUNS])


if __name__ == "__main__":
    main()
