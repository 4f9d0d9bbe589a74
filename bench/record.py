"""`heapdex record` beside heaptrack, and what a report costs with no session running.

The times are those of the whole command, symbolizing and writing included.
"""

import json
import re
import sys
from pathlib import Path

from measure import BUILD, HEAPDEX, ROOT, Command, measure_in_turns, print_table, run, scratch

SOURCES = ROOT / "bench" / "workload"
REPEATS = 5
PERL = "my %h; for my $i (1..1000000) { $h{$i % 50000} = [$i, 'x' x ($i % 64)] }"

# heaptrack's interpreter can take all of a machine's memory.
HEAPTRACK: Command = ["prlimit", f"--as={4 << 30}", "heaptrack"]

# heaptrack also counts what its own libraries allocate.
TOLERANCE = 1e-4

# The most of heaptrack's added CPU time that heapdex may add.
CEILING = 0.4


def require_same_count(ours: Path, theirs: Path) -> int:
    count: int = json.loads(run([HEAPDEX, "info", "--json", ours]))["totals"]["count"]
    text = run(["heaptrack_print", "-p0", "-a0", "-T0", theirs])
    [expected] = map(int, re.findall(r"^calls to allocation functions: (\d+)", text, re.M))
    if abs(count - expected) > TOLERANCE * expected:
        sys.exit(f"heapdex counts {count} allocations and heaptrack {expected}")
    return count


def compare(name: str, program: Command, folder: Path) -> list[object]:
    ours, theirs = folder / "ours.hdx", folder / "theirs.zst"
    record: Command = [HEAPDEX, "record", "-o"]
    alone, sampled, recorded, tracked = measure_in_turns(
        (program, REPEATS),
        ([*record, folder / "sample.hdx", "--sample", "512K", "--", *program], REPEATS),
        ([*record, ours, "--", *program], REPEATS),
        ([*HEAPTRACK, "-o", theirs.with_suffix(""), *program], REPEATS))
    count = require_same_count(ours, theirs)
    sizes = [path.stat().st_size for path in (ours, theirs)]
    added = (recorded.cpu - alone.cpu) / (tracked.cpu - alone.cpu)
    is_ahead = added <= CEILING and recorded.wall <= tracked.wall and sizes[0] < sizes[1]
    slowdowns = [f"{cost.cpu / alone.cpu:.1f}x / {cost.wall / alone.wall:.1f}x"
                 for cost in (recorded, tracked, sampled)]
    return [name + ("" if is_ahead else " (MISSED)"), f"{count:,}", f"{alone.cpu:.2f} s",
            f"{added:.2f} (at most {CEILING})", *slowdowns,
            *(f"{size / 1000:,.0f} kB" for size in sizes)]


def instructions(command: Command, folder: Path) -> int:
    counts = folder / "counts"
    run(["valgrind", "--tool=callgrind", f"--callgrind-out-file={counts}", *command])
    [total] = re.findall(r"^summary: (\d+)", counts.read_text(), re.M)
    return int(total)


def idle_instructions(folder: Path) -> float:
    """For each report."""
    blocks = 1_000_000
    totals = []
    for define in ("-DREPORT", "-UREPORT"):
        run(["gcc", "-O2", define, f"-I{ROOT / 'include'}", SOURCES / "idle_reports.c",
             f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-Wl,--no-as-needed",
             "-lheapdex-record", "-o", folder / "idle"])
        totals.append(instructions([folder / "idle", blocks], folder))
    return (totals[0] - totals[1]) / (2 * blocks)


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        churn = folder / "churn"
        run(["gcc", "-O2", "-g", "-pthread", SOURCES / "churn.c", "-o", churn])
        programs: dict[str, Command] = {
            "churn, 1 thread": [churn, 2_000_000, 1],
            "churn, 4 threads": [churn, 2_000_000, 4],
            "perl": ["perl", "-e", PERL],
        }
        print_table(["Program", "Allocations", "Alone", "Added CPU, of heaptrack's",
                     "heapdex, CPU / wall", "heaptrack, CPU / wall", "--sample 512K",
                     "heapdex file", "heaptrack file"],
                    [compare(title, program, folder) for title, program in programs.items()])
        print(f"With no session running, a report is {idle_instructions(folder):.1f} instructions:"
              " a load, and a test with its branch.\n")


if __name__ == "__main__":
    main()
