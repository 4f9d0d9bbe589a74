"""The inputs that fuzzing starts from. The profiles come from clang and from heapdex's writers.

usage: seeds.py FOLDER
"""

import dataclasses
import random
import re
import shutil
import sys
from pathlib import Path

import foreign
import profraw
import rawfile
import sampling
import zstandard
from counting import FRONT_END, IR, TEXT, counted
from toolbox import BUILD, PROGRAMS, ROOT, heapdex, profiled, run

# What no raw profile has.
EXTRAS = """---
HeapProfileRecords:
  - GUID: 0x1
    AllocSites:
      - Callstack:
          - { Function: 0x2, LineOffset: 1, Column: 2, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 1, TotalSize: 8, TotalLifetime: 900000,
                        TotalLifetimeAccessDensity: 1 }
    CallSites:
      - Frames:
          - { Function: 0x1, LineOffset: 3, Column: 4, IsInlineFrame: false }
        CalleeGuids: [ 0x2, 0x3 ]
DataAccessProfiles:
  SampledRecords:
    - { Symbol: table, AccessCount: 5, Locations: [ { FileName: a.c, Line: 1 } ] }
    - { Hash: 7, AccessCount: 2 }
  KnownColdSymbols: [ unused ]
  KnownColdStrHashes: [ 9 ]
"""

PATCHES = [b'diff --git a/a.c b/a.c\n--- a/src/a.c\n+++ b/src/a.c\n'
           b'@@ -2,2 +2,3 @@ f\n x\n-y\n+z\n+\n',
           b'--- "\\303.c"\t2020\r\n+++ b\r\n@@ -9,0 +10 @@\r\n+x\r\n\\ No newline\r\n',
           b'diff --git a/a b/b\nrename from a\nrename to b\nindex 1111111..2222222\n'
           b'--- a/a\n+++ b/b\n@@ -1,2 +1,2 @@\n-f(x, y);\n-g(1);\n+  f(x,y);\n+g(2);\n\n'
           b'diff --git a/b b/b\n--- a/./c/../b\n+++ /dev/null\n@@ -1 +0,0 @@\n-  f(x,y);\n']
LISTS = [b"# today\r\n\r\nrun 1.hdx\r\n3,caf\xc3\xa9.yaml\n", b"\xef\xbb\xbf2, a\n-"]
RESPONSE_FILES = [b"-o 'a b' \"c\\\"d\" e\\ f\n--sparse\r\n@more"]
NAMES = [b"main", b"_ZNSt6vectorIiSaIiEE9push_backERKi", b"_ZZ4mainENK3$_0clEv.llvm.12",
         b"_ZN1AlsIJicEEERS_DpT_", b"_RNvMCs1_4shopINtB2_5ShelfFG_EuE5stock",
         b"_ZN4core3fmt17h0123456789abcdefE", b"caf\xc3\xa9\x1b[0m"]


def raw_profiles(*paths):
    dumps = [dump for path in paths for dump in rawfile.read(path)]
    singles = [dataclasses.replace(dump, version=version).to_bytes()
               for dump in dumps for version in range(2, 6)]
    return [*singles, 2 * singles[-1], singles[0] + singles[-1]]


def binaries(scratch):
    """Small libraries with each kind of debug info, and their line tables."""
    files, line_tables = [], []
    for command in ("gcc -g", "gcc -gdwarf-4", "gcc -g -gz", "gcc -g -flto", "clang-22 -g",
                    "clang-22 -gdwarf-4", "clang-22 -g -gdwarf64 -ffunction-sections"):
        run(*command.split(), "-O2", "-nostdlib", "-shared", "-fPIC", PROGRAMS / "small.c",
            "-Wl,--build-id,-z,noseparate-code", "-o", scratch / "library")
        run("objcopy", "--dump-section", ".debug_line=lines", "library", "copy", cwd=scratch)
        files.append((scratch / "library").read_bytes())
        line_tables.append((scratch / "lines").read_bytes())
    return [*files, *split_binaries(scratch)], line_tables


def split_binaries(scratch):
    """Libraries that hold their own package, as the fuzz target offers each file as both."""
    for version in "-gdwarf-4", "-gdwarf-5":
        run("clang-22", "-O2", version, "-gsplit-dwarf", "-ffunction-sections", "-fPIC", "-c",
            PROGRAMS / "small.c", cwd=scratch)
        run("clang-22", "-nostdlib", "-shared", "small.o", "-Wl,--build-id,-z,noseparate-code",
            "-o", "library", cwd=scratch)
        run("llvm-dwp-22", "small.dwo", "-o", "package", cwd=scratch)
        for name in re.findall(r"\.debug_\S+", run("readelf", "-SW", scratch / "package").stdout):
            run("llvm-objcopy-22", f"--dump-section={name}=section", "package", cwd=scratch)
            run("llvm-objcopy-22", f"--add-section={name}=section", "library", cwd=scratch)
        yield (scratch / "library").read_bytes()


def recordings(scratch):
    for arguments in [], ["accesses"]:
        run(BUILD / "bin" / "recording-seeder", scratch / "saved", *arguments)
        yield (scratch / "saved").read_bytes()


def counter_profiles(scratch):
    functions = [profraw.Function("f", 1, [5, 3], b"\5", [{1: 4}]), profraw.Function("g", 2, [1])]
    yield from (2 * profraw.profile(functions, version, order, pointer)
                for version in (9, 11) for order in "<>" for pointer in "QI")
    (scratch / "text").write_text(TEXT)
    every_value = ["-mllvm", "-enable-vtable-value-profiling"]
    traces = ["-mllvm", "-pgo-temporal-instrumentation"]
    for path in (scratch / "text", counted(*IR, *every_value, *traces)[1][0],
                 counted(*FRONT_END, "-fcoverage-mcdc")[1][0]):
        yield path.read_bytes()
        for release in 16, 22, 23:
            yield heapdex("merge", path, "--keep-vtable-symbols", "--for-clang", release,
                          "-o", "-", text=False).stdout


def sample_profiles(scratch):
    """As text, and in the binary formats."""
    texts = [sampling.EVERYTHING, *(sampling.random_text(3, each) for each in sampling.FLAVOURS)]
    paths = [sampling.write(scratch / f"samples{i}", text) for i, text in enumerate(texts)]
    jobs = [(paths[1], "--binary"), (paths[0], f"--prof-sym-list={paths[0]} --split-layout"),
            *((path, flags) for path in paths
              for flags in ("--extbinary-write-vtable-type-prof", "--use-md5",
                            "--compress-all-sections"))]
    partial = heapdex("merge", "--partial", paths[2], "-o", "-", text=False).stdout
    return [path.read_bytes() for path in paths], [partial] + [
        sampling.merge(sampling.THEIRS, scratch / "samples", path, *flags.split()).read_bytes()
        for path, flags in jobs]


def make(folder):
    """Fill a folder for each target."""
    binary, [raw] = profiled("small.c")
    other_binary, [with_histograms] = profiled("small.c", "-mllvm", "-memprof-histogram")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    extras = folder / "extras"
    extras.write_text(EXTRAS)

    def written(*variants):
        return [heapdex("merge", *inputs, "--binary", binary, "--binary", other_binary, "-o", "-",
                        *flags.split(), text=False).stdout
                for flags in variants for inputs in ([raw], [raw, with_histograms, extras])]

    def packed(profile):
        return zstandard.compress(profile) + zstandard.compress(profile[:9])

    native = written("--format=hdx", "--format=hdx --fields=clang --combine --prune")
    native += [path.read_bytes() for path in sorted(ROOT.glob("format-spec/golden/*.hdx"))]
    indexed = written(*(f"--memprof-version={version}" for version in range(5)),
                      "--memprof-full-schema")
    text = [*written("--format=yaml", "--format=yaml --fields=clang"), extras.read_bytes()]
    raws = raw_profiles(raw, with_histograms)
    every_kind = [native[0], indexed[0], text[0], raws[0]]
    libraries, line_tables = binaries(folder)
    sample_texts, sample_binaries = sample_profiles(folder)
    noise = [random.Random(size).randbytes(size) for size in range(0, 2000, 40)]
    seeds = {"raw": raws, "yaml": text, "hdx": native, "hdx_unchecked": native, "llvm": indexed,
             "compressed": [*every_kind, *map(packed, every_kind), binary.read_bytes()[:64]],
             "list": LISTS, "patch": PATCHES, "response": RESPONSE_FILES, "names": NAMES,
             "binary": libraries, "line_table": line_tables, "recording": recordings(folder),
             "counters": counter_profiles(folder),
             "samples_text": sample_texts, "samples_binary": sample_binaries, "stems": NAMES,
             "sections": [foreign.link(target, folder).read_bytes() for target in foreign.LINKERS],
             "round_trip": noise, "grouping": noise, "table": noise}
    for target, contents in seeds.items():
        (folder / target).mkdir()
        for number, content in enumerate(contents):
            (folder / target / str(number)).write_bytes(content)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
