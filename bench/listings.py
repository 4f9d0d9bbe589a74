"""show, overlap and order of profdata-merge, beside llvm-profdata."""

import random
import re
import sys
from pathlib import Path

from measure import BUILD, ROOT, Command, at_least, measure_in_turns, print_table, run, scratch
from reader import brief

FUNCTIONS = 1_500_000
TRACED_FUNCTIONS, TRACES, TEST_TRACES = 30_000, 100, 20
THEIRS, OURS = "llvm-profdata-22", BUILD / "bin" / "profdata-merge"


def write_traces(path: Path) -> None:
    """Runs that enter modules at about the same time, some always and some seldom."""
    rng = random.Random(1)
    names = [f"function{number}" for number in range(TRACED_FUNCTIONS)]
    modules = [(names[start:start + 50], rng.random(), rng.choice([0.98, 0.3, 0.1, 0.02]))
               for start in range(0, len(names), 50)]
    with path.open("w") as text:
        text.write(f":ir\n:temporal_prof_traces\n{TRACES}\n{TRACES}\n")
        for _ in range(TRACES):
            entered = sorted((rng.gauss(time, 0.08), module)
                             for module, time, chance in modules if rng.random() < chance)
            calls = [name for _, module in entered for name in module if rng.random() < 0.9]
            text.write(f"1\n{','.join(calls)}\n")
        text.writelines(f"{name}\n1\n1\n1\n" for name in names)


def compare(job: str, words: Command, least_memory: float) -> list[object]:
    theirs, ours = measure_in_turns(([THEIRS, *words], 1), ([OURS, *words], 3))
    return [job, brief(theirs), brief(ours), at_least(theirs.cpu / ours.cpu, 1),
            at_least(theirs.peak_mb / ours.peak_mb, least_memory)]


def compare_listing(job: str, *words: str | Path) -> list[object]:
    if run([THEIRS, *words]) != run([OURS, *words]):
        sys.exit(f"the outputs of {job} differ")
    return compare(job, words, 10)


def page_faults(tool: str | Path, profile: Path) -> float:
    order = run([tool, "order", f"--num-test-traces={TEST_TRACES}", profile])
    return float(re.findall(r"page fault curve: (.*)", order)[0])


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        run([ROOT / "bench" / "workload" / "make-huge-counters", folder / "runs", "--kind", "pgo",
             "--functions", FUNCTIONS, "--files", 2])
        write_traces(folder / "traces")
        inputs = [*sorted((folder / "runs").iterdir()), folder / "traces"]
        base, test, traces = (folder / f"{number}.profdata" for number in range(3))
        for source, indexed in zip(inputs, (base, test, traces)):
            run([OURS, "merge", source, "-o", indexed])
        print_table(["Command", "LLVM", "heapdex", "Less CPU", "Less memory"], [
            compare_listing("show -topn 1000", "show", "-topn=1000", base),
            compare_listing("the same, of a raw file", "show", "-topn=1000", inputs[0]),
            compare_listing("overlap", "overlap", base, test),
            compare("order", ["order", traces], 1)])
        print("Page faults of held-back traces, by LLVM's count, as a share of its order's: "
              f"{page_faults(OURS, traces) / page_faults(THEIRS, traces):.2f}\n")


if __name__ == "__main__":
    main()
