"""What the tests of PGO and coverage counters share."""

import hashlib
import re
import struct

from toolbox import BUILD, PROGRAMS, cache_folder, run

SOURCE = PROGRAMS / "counted.cpp"
FRONT_END = ["-fprofile-instr-generate", "-fcoverage-mapping"]
IR = ["-fprofile-generate"]

# Something of everything that the text format has.
TEXT = """:ir
:temporal_prof_traces
1
1
1
main,f,
main
10
2
7
3
$2
0x5
0x80
2
0
1
2
f:6
** External Symbol **:1
1
1
1
8:4

f
20
1
6
"""


def counted(*flags, llvm=22, runs=3):
    """(binary, raw files) of tests/programs/counted.cpp. Cached."""
    key = hashlib.sha256(repr((SOURCE.read_bytes(), flags, llvm)).encode())
    with cache_folder(f"counted-{key.hexdigest()[:12]}") as folder:
        binary = folder / "counted"
        if not binary.exists():
            run(f"clang++-{llvm}", "-O1", "-Wl,--build-id", *flags, SOURCE, "-o", binary)
        raws = [folder / f"run{number}.profraw" for number in range(1, runs + 1)]
        for number, raw in enumerate(raws, start=1):
            if not raw.exists():
                run(binary, number, env={"LLVM_PROFILE_FILE": raw})
    return binary, raws


def profdata_merge(*arguments, **options):
    return run(BUILD / "bin" / "profdata-merge", "merge", *arguments, **options)


def without_aliases(text):
    """LLVM's text, without the 15 long forms of each hash that has all 16, and without the cut form
    of one that has only that and a long one."""
    record = re.compile(r"(.+)\n# Func Hash:\n(\d+)\n(?s:.*?)(?=.+\n# Func Hash:|\Z)")
    known = {(match[1], int(match[2])) for match in record.finditer(text)}

    def is_alias(name, hash):
        forms = sum((name, hash % 2**60 | top << 60) in known for top in range(16))
        return forms == (16 if hash >> 60 else 2)
    return record.sub(lambda match: "" if is_alias(match[1], int(match[2])) else match[0], text)


def stored_summaries(path):
    """The words that a compiler reads; LLVM's `show` works its own out from the records."""
    data = path.read_bytes()
    version, count = data[8], 1 + (data[15] >> 1 & 1)
    start = 40 + 8 * sum(version >= since for since in (8, 9, 10, 12))
    return struct.unpack_from(f"<{count * (8 + 3 * 16)}Q", data, start)


def llvm_view(path, llvm=22):
    """All that LLVM's tool tells of the counters in an indexed file, and its summaries."""
    tool = f"llvm-profdata-{llvm}"
    shown = run(tool, "show", "--binary-ids", path).stdout
    return [without_aliases(run(tool, "merge", "--text", path).stdout),
            (shown.splitlines()[0], shown.partition("Binary IDs:")[2]), stored_summaries(path)]


def merged_as_by_llvm(folder, *arguments, llvm=22):
    """Merge with both tools, require the same counters, and give (LLVM's file, ours)."""
    theirs, ours = folder / "theirs.profdata", folder / "ours.profdata"
    run(f"llvm-profdata-{llvm}", "merge", "-j", 1, *arguments, "-o", theirs)
    profdata_merge(*arguments, "-o", ours)
    assert llvm_view(ours, llvm) == llvm_view(theirs, llvm)
    return theirs, ours


def container(path):
    return path.read_bytes()[8]
