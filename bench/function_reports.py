"""The reports on the counters of 1.5 million functions, beside one merge of that file by LLVM."""

import json
import re
import sys
from pathlib import Path

from measure import (CACHE, HEAPDEX, ROOT, Command, at_least, measure_in_turns, print_table, run,
                     scratch)

FUNCTIONS = 1_500_000
LLVM = "llvm-profdata-22"


def profiles() -> list[Path]:
    """Indexed runs of two builds that share 98% of their functions."""
    folder = CACHE / "huge-builds"
    paths = [folder / f"build{number}.profdata" for number in range(2)]
    if not all(path.exists() for path in paths):
        run([ROOT / "bench" / "workload" / "make-huge-counters", folder, "--kind", "pgo",
             "--functions", FUNCTIONS, "--files", 2, "--programs", 2])
        for raw, path in zip(sorted(folder.glob("*.profraw")), paths):
            run([HEAPDEX, "merge", raw, "-o", path])
            raw.unlink()
    return paths


def require_same_similarity(old: Path, new: Path) -> None:
    ours = 100 * json.loads(run([HEAPDEX, "diff", old, new, "--json", "-n", 1]))["similarity"]
    theirs = re.findall(r"Edge profile overlap: (\S+)%", run([LLVM, "overlap", old, new]))
    if theirs != [f"{ours:.3f}"]:
        sys.exit(f"the similarity is {ours}, but LLVM's overlap is {theirs}")


def main() -> None:
    old, new = profiles()
    require_same_similarity(old, new)
    reports: dict[str, Command] = {"top": ["top", old], "diff": ["diff", old, new],
                                   "check": ["check", old, "--against", new]}
    with scratch() as folder:
        merge, *costs = measure_in_turns(
            ([LLVM, "merge", "-j", 1, old, "-o", Path(folder) / "out"], 1),
            *(([HEAPDEX, *command], 3) for command in reports.values()))
    print_table(["Command", "CPU, peak", "Less CPU", "Less memory"], [
        [f"{LLVM} merge", merge, "", ""],
        *([name, cost, at_least(merge.cpu / cost.cpu, 1), f"{merge.peak_mb / cost.peak_mb:.0f}x"]
          for name, cost in zip(reports, costs))])


if __name__ == "__main__":
    main()
