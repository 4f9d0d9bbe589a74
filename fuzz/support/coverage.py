"""Sums up, by parser, the line coverage that `llvm-cov export` gives on standard input."""

import json
import sys
from pathlib import Path

# Each parser's folder, and the names of its .c files there.
PARSERS = {
    ".hdx": ("native", "archive cursor decoder entries functions indexes load open pager source "
                       "stack subset verify"),
    "hash table": ("table", "lookup"),
    "LLVM indexed": ("llvm", "read*"),
    "raw": ("raw", "dump load match pair* places run"),
    "recordings": ("recording", "read load"),
    "YAML": ("yaml", "events feed read* sniff values"),
    "ELF and DWARF": ("symbolize", "elf_file forms functions line* resolve sections sources "
                                   "symbol_table units view walk"),
    "kinds and zstd": ("input", "kind plain mistaken_kinds"),
    "list files": ("input", "list"),
    "response files": ("profdata-merge", "response"),
    "names": ("report", "demangle"),
}


def main() -> None:
    files = json.load(sys.stdin)["data"][0]["files"]
    for parser, (folder, names) in PARSERS.items():
        lines = [file["summary"]["lines"] for file in files
                 if any(Path(file["filename"]).match(f"{folder}/{name}.c")
                        for name in names.split())]
        reached, total = (sum(each[key] for each in lines) for key in ("covered", "count"))
        if reached:
            print(f"{parser:16}{reached / total:6.1%} of {total} lines")


if __name__ == "__main__":
    main()
