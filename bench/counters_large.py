"""Merging the counters of very large programs, beside llvm-profdata. The inputs take 8 GB."""

import filecmp
import sys
from pathlib import Path

from counters import HEADING, OURS, compare, converted
from measure import CACHE, HEAPDEX, ROOT, at_most, measure_in_turns, print_table, run, scratch
from reader import brief

LIMIT_MB = 256


def generated(name: str, *options: str | int) -> list[Path]:
    folder = CACHE / name
    if not folder.exists():
        run([ROOT / "bench" / "workload" / "make-huge-counters", CACHE / "next", *options])
        (CACHE / "next").rename(folder)
    return sorted(folder.iterdir())


def print_variants(runs: list[Path], folder: Path) -> None:
    """Threads and a memory limit, against one thread without a limit."""
    outputs = [folder / name for name in ("one", "eight", "limited")]
    one, eight, limited = measure_in_turns(
        ([*OURS, *runs, "-o", outputs[0]], 3),
        ([HEAPDEX, "merge", "-j", 8, *runs, "-o", outputs[1]], 3),
        ([HEAPDEX, "merge", "--memory-limit", f"{LIMIT_MB}M", *runs, "-o", outputs[2]], 3))
    if not all(filecmp.cmp(outputs[0], other, shallow=False) for other in outputs[1:]):
        sys.exit("the bytes depend on the threads or on the limit")
    print_table(["1.5 million functions", "heapdex", "CPU", "Memory"], [
        ["-j 1", brief(one), "", ""],
        ["-j 8", brief(eight), at_most(eight.cpu / one.cpu, 1.4),
         at_most(eight.peak_mb / one.peak_mb, 1.25)],
        [f"--memory-limit {LIMIT_MB}M", brief(limited), f"{limited.cpu / one.cpu:.1f}x",
         at_most(limited.peak_mb, LIMIT_MB, " MB")]])


def main() -> None:
    huge = generated("counters-huge")
    large = generated("counters-large", "--kind", "pgo", "--functions", 200_000)
    in_turns = generated("counters-in-turns", "--functions", 200_000, "--files", 48,
                         "--programs", 16)
    shards = converted(large, "counters-large-shards")
    with scratch() as name:
        folder = Path(name)
        print_table(HEADING, [
            compare("20 shards of 200,000 functions", shards, (4, 8), folder),
            compare("20 raw runs of 1.5 million functions", huge, (12, 3), folder, repeats=1),
            compare("48 raw runs of 16 large programs, in turns", in_turns, (2, 1), folder,
                    repeats=1)])
        print_variants(huge, folder)


if __name__ == "__main__":
    main()
