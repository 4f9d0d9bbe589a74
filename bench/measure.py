"""What the benchmarks share: inputs, measuring a process, and tables of ratios."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("HEAPDEX_BUILD", ROOT / "build")).resolve()
HEAPDEX = BUILD / "bin" / "heapdex"

# Inputs that take long to make stay here from one run to the next.
CACHE = Path(os.environ.get("HEAPDEX_TEST_CACHE", ROOT / "build" / "test-cache")).resolve()

LAST_RELEASE = "7ac10d0"
LAST_OF_VERSION_1 = "643a406"  # of .hdx

Command = Sequence[str | int | Path]


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system
    wall: float  # seconds
    peak_mb: float  # resident size, in 2^20 bytes

    def __str__(self) -> str:
        return f"{self.cpu:.3g} s, {self.peak_mb:.0f} MB"


def run(command: Command) -> str:
    """Run a command that must succeed, and give its standard output."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout[:2000]}{done.stderr[-2000:]}")
    return done.stdout


def measure_once(command: Command, stdout: Path | None = None,
                 env: dict[str, str] | None = None) -> Cost:
    # A child's peak includes that of the process that forked it, so GNU time, which is small,
    # stands in between. Its own clock is too coarse, and its own CPU time is under a millisecond.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors, \
            open(stdout or os.devnull, "wb") as output:
        words = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=output, stderr=errors,
                                 env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            sys.exit(f"{command[0]} failed:\n{errors.read()[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, int(peak.read()) / 1024)


def summarize(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(cost.cpu for cost in costs),
                statistics.median(cost.wall for cost in costs),
                max(cost.peak_mb for cost in costs))


def measure(command: Command, repeats: int = 5, stdout: Path | None = None) -> Cost:
    """The median times and the highest peak of several runs."""
    return summarize([measure_once(command, stdout) for _ in range(repeats)])


def measure_in_turns(*plan: tuple[Command, int]) -> list[Cost]:
    """The same for commands that are compared, each with its repeats. The runs of each are spread
    over the whole time, so that a drift in the machine's speed meets them all."""
    turns = sorted(((turn + 0.5) / repeats, number)
                   for number, (_, repeats) in enumerate(plan) for turn in range(repeats))
    costs: list[list[Cost]] = [[] for _ in plan]
    for _, number in turns:
        costs[number].append(measure_once(plan[number][0]))
    return [summarize(runs) for runs in costs]


def workload(runs: int) -> tuple[Path, list[Path]]:
    """The workload's binary and raw profiles."""
    folder = CACHE / "workload"
    run([ROOT / "bench" / "workload" / "make-corpus", folder, runs])
    return folder / "bin", [folder / f"run{number}.memprofraw" for number in range(1, runs + 1)]


def wide_profile(functions: int = 200_000) -> Path:
    """The .hdx file of a very large program."""
    path = CACHE / f"wide-{functions}.hdx"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        run(["bash", "-o", "pipefail", "-c", '"$1" "$2" | "$3" merge - -o "$4"', "-",
             ROOT / "bench" / "workload" / "make-wide-profile", functions, HEAPDEX, path])
    return path


def wide_program(runs: int) -> tuple[Path, list[Path]]:
    """The binary and raw profiles of a very large program."""
    folder = CACHE / "wide-program"
    run([ROOT / "bench" / "workload" / "make-wide-program", folder, runs])
    return folder / "bin", [folder / f"run{number}.memprofraw" for number in range(1, runs + 1)]


def released_heapdex(release: str = LAST_RELEASE) -> Path:
    """The program of a release, built from this repository's history."""
    source = CACHE / f"release-{release}"
    program = source / "build" / "bin" / "heapdex"
    if not program.exists():
        shutil.rmtree(source, ignore_errors=True)
        run(["git", "clone", "--quiet", "--no-checkout", ROOT, source])
        run(["git", "-C", source, "checkout", "--quiet", release])
        run([source / "scripts" / "install-packages", "build"])
        run(["cmake", "-S", source, "-B", source / "build"])
        run(["cmake", "--build", source / "build", "--parallel", 2, "--target", "heapdex-program"])
    return program


def build_lookup(output: Path, source: str = "lookup.c") -> Path:
    """A program with the reader linked in statically and the system's libraries shared."""
    run(["clang-22", "-O2", "-I", ROOT / "include", ROOT / "bench" / source, "-o", output,
         "-Wl,--gc-sections", "-s", BUILD / "lib" / "libheapdex-reader.a",
         "-lzstd", "-lxxhash", "-lmd", "-lz"])
    return output


def llvm_merge(binary: Path, raws: Sequence[Path], output: Path) -> Command:
    """The peer. With fewer threads than inputs it would drop inputs."""
    return ["llvm-profdata-22", "merge", "-j", len(raws), "--memprof-version=4",
            "--profiled-binary", binary, *raws, "-o", output]


def require_same_records(expected: Path, actual: Path, *flags: str) -> None:
    """Stop unless two LLVM indexed files hold the same records."""
    run([sys.executable, ROOT / "tests" / "profcanon", "--diff", *flags, expected, actual])


def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="heapdex-bench-")


def at_least(ratio: float, floor: float) -> str:
    digits = 1 if ratio >= 2 else 2
    return f"{ratio:.{digits}f}x (floor {floor:g}x{'' if ratio >= floor else ', MISSED'})"


def at_most(value: float, ceiling: float, unit: str = "x") -> str:
    return f"{value:.1f}{unit} (at most {ceiling:g}{unit}{'' if value <= ceiling else ', MISSED'})"


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A Markdown table."""
    cells = [list(heading), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(heading))]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print(flush=True)
