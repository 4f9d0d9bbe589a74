"""Merging, showing and comparing sample profiles, beside llvm-profdata."""

import filecmp
import sys
from pathlib import Path

from measure import (BUILD, CACHE, HEAPDEX, ROOT, Command, at_least, at_most, measure,
                     measure_in_turns, measure_once, print_table, run, scratch)
from reader import brief

FILES, FUNCTIONS = 20, 30_000
LIMIT_MB = 96
THEIRS, OURS = "llvm-profdata-22", BUILD / "bin" / "profdata-merge"


def corpus() -> tuple[list[Path], Path]:
    """The profiles as extensible binary, and the first as text."""
    folder = CACHE / f"samples-{FILES}-{FUNCTIONS}"
    texts = [folder / f"run-{number:03}.proftext" for number in range(FILES)]
    binaries = [text.with_suffix(".afdo") for text in texts]
    if not binaries[-1].exists():
        run([ROOT / "bench" / "workload" / "make-samples", folder, FILES, FUNCTIONS])
        for text, binary in zip(texts, binaries):
            run([THEIRS, "merge", "--sample", text, "-o", binary])
        for text in texts[1:]:
            text.unlink()
    return binaries, texts[0]


def compare(job: str, words: Command, cpu: float, memory: float, folder: Path) -> list[object]:
    theirs, ours = measure_in_turns(([THEIRS, *words, "--sample", "-o", folder / "theirs"], 1),
                                    ([OURS, *words, "--sample", "-o", folder / "ours"], 4))
    if not filecmp.cmp(folder / "theirs", folder / "ours", shallow=False):
        sys.exit(f"the outputs for {job} differ")
    return [job, brief(theirs), brief(ours), at_least(theirs.cpu / ours.cpu, cpu),
            at_least(theirs.peak_mb / ours.peak_mb, memory)]


def growth(files: list[Path], folder: Path) -> list[list[object]]:
    merge: Command = [HEAPDEX, "merge", "-j", 2]
    few = measure([*merge, *files, "-o", folder / "few"], 3)
    many = measure_once([*merge, *files * 10, "-o", folder / "many"])
    limited = measure_once([*merge, *files * 10, f"--memory-limit={LIMIT_MB}M",
                            "-o", folder / "limited"])
    if not filecmp.cmp(folder / "many", folder / "limited", shallow=False):
        sys.exit("the memory limit changes the output")
    return [["No limit", brief(many), at_most(many.cpu / few.cpu, 12),
             at_most(many.peak_mb / few.peak_mb, 1.5)],
            [f"--memory-limit={LIMIT_MB}M", brief(limited), f"{limited.cpu / few.cpu:.1f}x",
             at_most(limited.peak_mb, LIMIT_MB, " MB")]]


def main() -> None:
    files, text = corpus()
    with scratch() as name:
        folder = Path(name)
        jobs: list[tuple[str, Command, float, float]] = [
            (f"merge, {FILES} files", ["merge", "-j", 2, *files], 8, 15),
            ("merge, one file", ["merge", files[0]], 2, 1),
            ("merge, one file of text", ["merge", text], 2, 1),
            ("show --topn=16", ["show", "--topn=16", files[0]], 1, 10),
            ("overlap", ["overlap", *files[:2]], 1, 10)]
        print_table(["Job", "LLVM", "heapdex", "Less CPU", "Less memory"],
                    [compare(*job, folder) for job in jobs])
        print_table([f"{10 * FILES} files", "heapdex", "CPU", "Memory"], growth(files, folder))


if __name__ == "__main__":
    main()
