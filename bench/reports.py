"""The reports on 8 runs of the workload in .hdx, beside the merge that made the file."""

import json
import sys
from pathlib import Path

from measure import HEAPDEX, Command, at_least, measure, print_table, run, scratch, workload

MAX_PAGE_BYTES = 3_000_000


def require_same_totals(raws: Command, profile: Path) -> None:
    commands: list[Command] = [["top", *raws], ["top", profile], ["info", profile]]
    totals = [json.loads(run([HEAPDEX, *command, "--json"]))["totals"] for command in commands]
    if any(each != totals[0] for each in totals):
        sys.exit(f"the totals differ: {totals}")


def main() -> None:
    binary, files = workload(8)
    raws: Command = [*files, "--binary", binary]
    with scratch() as folder:
        profile, page = Path(folder) / "8runs.hdx", Path(folder) / "8runs.html"
        merge = measure([HEAPDEX, "merge", *raws, "-o", profile])
        require_same_totals(raws, profile)
        reports: dict[str, Command] = {
            "top": ["top", profile],
            "info": ["info", profile],
            "top --group context": ["top", profile, "--group", "context"],
            "diff": ["diff", profile, profile],
            "check": ["check", profile, "--against", binary],
            "export --format pprof": ["export", profile, "--format", "pprof"],
            "export --format html": ["export", profile, "-o", page],
        }
        rows = [["merge", str(merge), "", ""]]
        for name, command in reports.items():
            cost = measure([HEAPDEX, *command])
            ratios = [merge.cpu / cost.cpu, merge.wall / cost.wall]
            has_floor = name in ("top", "info")
            rows.append([name, str(cost), *(at_least(ratio, 1) if has_floor else f"{ratio:.1f}x"
                                            for ratio in ratios)])
        print_table(["Command", "CPU, peak", "Less CPU than merge", "Less wall time"], rows)
        size = page.stat().st_size
        print(f"The page takes {size / 1e6:.1f} MB{'' if size < MAX_PAGE_BYTES else ', MISSED'}.")


if __name__ == "__main__":
    main()
