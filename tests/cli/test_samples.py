"""Merging sample profiles gives what llvm-profdata gives, and loses nothing where that does."""

import hashlib
import os
import random
import re
import struct

import pytest
from counting import TEXT as COUNTERS
from sampling import (EVERYTHING, FLAVOURS, FOLDER, OURS, REAL, THEIRS, merge, random_text, real,
                      section_flags, text_of, view, write)
from toolbox import BUILD, ROOT, SANITIZED, heapdex, run

SMALL = "main:100:1\n 1: 60 leaf:60\n 2: inner:40\n  1: 40\nleaf:60:60\n 0: 60\n"
MAXIMUM = 2**64 - 1


def guid(name):
    return struct.unpack("<Q", hashlib.md5(name.encode()).digest()[:8])[0]


def our_text(*arguments):
    return run(OURS, "merge", "--text", *arguments).stdout


def assert_merges_alike(folder, *arguments):
    ours, theirs = (merge(program, folder / name, *arguments)
                    for program, name in ((OURS, "ours"), (THEIRS, "theirs")))
    assert ours.read_bytes() == theirs.read_bytes() or view(ours) == view(theirs), arguments
    return ours, theirs


@pytest.mark.parametrize("flags", ["--extbinary", "--text", "--compress-all-sections", "--use-md5"])
@pytest.mark.parametrize("name", REAL)
def test_real_profiles_merge_as_in_llvm(name, flags, tmp_path):
    path = real(name, tmp_path)
    ours, theirs = assert_merges_alike(tmp_path, flags, path, f"--weighted-input=3,{path}")
    if flags == "--text" or (name == "autofdo" and flags != "--use-md5"):
        assert ours.read_bytes() == theirs.read_bytes()


def random_flags(chance, flavour, folder):
    formats = ["--text", "--extbinary", "--compress-all-sections", "--gen-partial-profile"]
    others = ["--function=^_Z|main", "--no-function=sort|g1",
              "--convert-sample-profile-layout=flat",
              f"-profile-isfs -fs-discriminator-pass={chance.choice(['Base', 'Pass1', 'Pass3'])}"]
    if flavour == "contexts":
        others += ["--sample-merge-cold-context", "--sample-trim-cold-context",
                   "--sample-merge-cold-context --sample-frame-depth-for-cold-context=2",
                   "--convert-sample-profile-layout=nest",
                   "--convert-sample-profile-layout=nest --generate-merged-base-profiles",
                   "--sample-merge-cold-context --sample-trim-cold-context"]
        others = [f"{flags} -profile-summary-{cold}" for flags in others
                  for cold in ("cold-count=50", "cutoff-cold=900000")]
    else:
        formats += ["--split-layout", "--text --split-layout"]
        others += ["--output-size-limit=20000"]
    if flavour == "plain":
        formats += ["--binary"]
        renames = write(folder / "map", "main f\ng1 g2\n_Z4readv _Z5parsev\n")
        others += [f"-r {renames}"]
    chosen = chance.choice(others).split()
    if chance.random() < 0.2 and "limit" not in chosen[0]:
        return ["--use-md5", *chosen]
    return [*chance.choice(formats).split(), *chosen]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("flavour", FLAVOURS)
def test_random_merges_are_those_of_llvm(flavour, seed, tmp_path):
    chance = random.Random(f"{flavour}{seed}")
    inputs = [write(tmp_path / f"in{i}", random_text(10 * seed + i, flavour)) for i in range(3)]
    binary = merge(THEIRS, tmp_path / "binary", inputs[1],
                   "--binary" if flavour == "plain" else "--compress-all-sections")
    for _ in range(3):
        flags = random_flags(chance, flavour, tmp_path)
        second = inputs[1] if "-profile-isfs" in flags else binary
        assert_merges_alike(tmp_path, *flags, inputs[0], second, f"--weighted-input=7,{inputs[2]}")


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_the_bytes_depend_only_on_the_content(flavour, tmp_path):
    inputs = [write(tmp_path / f"in{seed}", random_text(seed, flavour)) for seed in range(6)]
    for flags in [], ["--use-md5"]:
        expected = merge(OURS, tmp_path / "all", *flags, *inputs, "-j=1").read_bytes()
        halves = [merge(OURS, tmp_path / "even", *flags, *inputs[::2]),
                  merge(OURS, tmp_path / "odd", "--compress-all-sections", *inputs[1::2])]
        joined = write(tmp_path / "joined", "".join(path.read_text() for path in inputs))
        for arguments in [*flags, *inputs[::-1], "-j=3"], halves, [*flags, joined]:
            assert merge(OURS, tmp_path / "out", *arguments).read_bytes() == expected


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
def test_many_inputs_merge_under_a_memory_limit(tmp_path):
    run(ROOT / "bench" / "workload" / "make-samples", tmp_path, 1, 3000)
    one = merge(OURS, tmp_path / "one", tmp_path / "run-000.proftext")
    done = run("/usr/bin/time", "-f", "%M", BUILD / "bin" / "heapdex", "merge", *[one] * 100,
               "--memory-limit=32M", "--summary-json=/dev/stdout", "-o", tmp_path / "out")
    assert int(done.stderr.split()[-1]) <= 32 * 1024
    assert not re.search(r'"spilled_bytes": 0\b', done.stdout)
    expected = merge(THEIRS, tmp_path / "expected", f"--weighted-input=100,{one}")
    assert (tmp_path / "out").read_bytes() == expected.read_bytes()


def test_a_cluster_writes_the_same_bytes(tmp_path):
    inputs = [write(tmp_path / f"in{seed}", random_text(seed, "contexts")) for seed in range(5)]
    flags = ["--sample-merge-cold-context", "--use-md5", "--no-function=sort"]
    heapdex("merge", *inputs, *flags, "-o", tmp_path / "alone")
    run(BUILD / "bin" / "heapdex-cluster-merge", *inputs, *flags, "--workers=1",
        "--inputs-per-task=1", "--fan-in=2", "-o", tmp_path / "spread")
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "alone").read_bytes()


def of_build(checksum, count, inlined_checksum):
    return (f"f:{2 * count}:1\n 1: {count}\n 2: g:{count}\n  1: {count}\n"
            f"  !CFGChecksum: {inlined_checksum}\n !CFGChecksum: {checksum}\n")


def test_partial_files_leave_the_choice_of_a_build_to_the_last_merge(tmp_path):
    """In each pair, the other build has more samples than the one that has most in all."""
    builds = [(1, 30, 7), (2, 40, 7), (1, 30, 7), (3, 40, 7), (1, 10, 7), (1, 50, 8)]
    inputs = [write(tmp_path / f"in{n}", of_build(*build)) for n, build in enumerate(builds)]
    parts = [tmp_path / f"part{first}" for first in (0, 2, 4)]
    for first, part in zip((0, 2, 4), parts):
        done = heapdex("merge", "--partial", *inputs[first:first + 2], "-o", part)
        assert "mismatch" not in done.stderr
        heapdex("verify", part)
        assert "version" in run(THEIRS, "show", "--sample", part, status=1).stderr
    expected = "f:240:4\n 1: 120\n 2: g:70\n  1: 70\n  !CFGChecksum: 7\n !CFGChecksum: 1\n"
    assert our_text(*parts) == our_text(*inputs) == expected


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_partial_files_give_the_bytes_of_one_merge(flavour, tmp_path):
    """Most functions have other checksums in each input."""
    chance = random.Random(1)
    texts = [re.sub(r"(?<=!CFGChecksum: )\d+", lambda _: str(chance.randrange(1, 4)),
                    random_text(seed, flavour)) for seed in range(6)]
    inputs = [write(tmp_path / f"in{number}", text) for number, text in enumerate(texts)]
    parts = [tmp_path / f"part{number}" for number in range(3)]
    heapdex("merge", "--partial", *inputs[:2], "-o", parts[0])
    heapdex("merge", "--partial", *inputs[2:4], "-o", parts[1])
    heapdex("merge", "--partial", parts[1], *inputs[4:], "-o", parts[2])
    assert (merge(OURS, tmp_path / "spread", parts[0], parts[2]).read_bytes()
            == merge(OURS, tmp_path / "alone", *inputs).read_bytes())


def test_the_recipes_of_the_docs_give_what_llvm_gives(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "samples.md").read_text(),
                                re.DOTALL))
    theirs = "".join(line.replace("profdata-merge merge", f"{THEIRS} merge").replace(
        "merge -o", "merge -sample -o") for line in script.splitlines(True) if " merge " in line)
    for name, text in ("ours", script), ("theirs", theirs):
        folder = tmp_path / name
        folder.mkdir()
        real("autofdo", folder).rename(folder / "load.afdo")
        merge(THEIRS, folder / "boot.afdo", write(folder / "text", random_text(1)))
        run("bash", "-euc", text, cwd=folder,
            env={"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"})
    for name in "kernel.afdo", "sum.afdo", "sum.txt", "chrome.afdo":
        assert (tmp_path / "ours" / name).read_bytes() == (tmp_path / "theirs" / name).read_bytes()


def compiled(source, profile, *flags):
    return run("clang++-22", "-O2", "-gline-tables-only", "-fdebug-info-for-profiling", *flags,
               f"-fprofile-sample-use={profile}", "-o", "-", source.name, cwd=source.parent,
               text=False).stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_clang_makes_the_same_object_code(name, tmp_path):
    path = real(name, tmp_path)
    flags = ["-c"] if name == "autofdo" else ["-c", "-fpseudo-probe-for-profiling"]
    ours, theirs = (compiled(FOLDER / "work.cpp", merge(program, tmp_path / "out", path, path),
                             *flags) for program in (OURS, THEIRS))
    assert ours == theirs


def test_md5_names_still_match_after_a_second_merge_and_with_unique_suffixes(tmp_path):
    source = write(tmp_path / "a.cpp", "[[gnu::noinline]] static int f(int x) { return x * x; }\n"
                                       "int g(int x) { return f(x); }\n")
    flags = ["-S", "-emit-llvm", "-funique-internal-linkage-names"]
    plain = write(tmp_path / "plain", "_Z1gi:900:30\n 0: 30\n")
    name = re.search(rb"_ZL1fi\.__uniq\.\d+", compiled(source, plain, *flags))[0].decode()
    write(plain, f"{plain.read_text()}{name}:800:40\n 0: 40\n")
    hashed = merge(OURS, tmp_path / "hashed", "--use-md5", plain)
    again = merge(OURS, tmp_path / "again", hashed)
    counts = [sorted(re.findall(rb'entry_count", i64 (\d+)', compiled(source, path, *flags)))
              for path in (plain, again)]
    assert counts[0] == counts[1] and len(counts[0]) == 2


def test_names_and_their_guids_add_up(tmp_path):
    plain = write(tmp_path / "plain", SMALL)
    hashed = merge(THEIRS, tmp_path / "hashed", "--use-md5", plain)
    twice = merge(THEIRS, tmp_path / "twice", "--use-md5", plain, plain)
    assert view(merge(OURS, tmp_path / "out", plain, hashed)) == view(twice)
    assert our_text(plain, hashed) == text_of(merge(THEIRS, tmp_path / "named", plain, plain))
    as_text = write(tmp_path / "numbers", text_of(hashed))
    assert view(merge(OURS, tmp_path / "out", as_text, hashed)) == view(twice)


def test_filters_and_remapping_reach_md5_names(tmp_path):
    hashed = merge(THEIRS, tmp_path / "hashed", "--use-md5", write(tmp_path / "plain", SMALL))
    assert our_text(hashed, "--function=leaf") == f"{guid('leaf')}:60:60\n 0: 60\n"
    renamed = merge(OURS, tmp_path / "out", hashed, "-r", write(tmp_path / "map", "leaf twig\n"))
    assert text_of(renamed) == text_of(hashed).replace(str(guid("leaf")), str(guid("twig")))


def test_remapping_keeps_contexts_and_checksums(tmp_path):
    text = "[main:1 @ leaf]:9:1\n 1: 9 main:2\n !CFGChecksum: 5\n"
    renamed = our_text(write(tmp_path / "in", text), "-r", write(tmp_path / "map", "main top\n"))
    assert renamed == text.replace("main", "top")


def test_flags_vtables_and_symbols_are_carried_over(tmp_path):
    first = merge(THEIRS, tmp_path / "first", write(tmp_path / "text", EVERYTHING),
                  "--gen-partial-profile", "-profile-isfs", "--extbinary-write-vtable-type-prof",
                  "--prof-sym-list", write(tmp_path / "list", "b\na\n"))
    second = merge(OURS, tmp_path / "second", first)
    assert view(second) == view(first) and text_of(second) == EVERYTHING
    more = merge(OURS, tmp_path / "more", second,
                 "--prof-sym-list", write(tmp_path / "list", "\ufeff c \r\n\r\na\r\n"))
    listing = run(THEIRS, "show", "--sample", "--show-prof-sym-list", more).stdout
    assert listing.endswith("list ========\na\nb\nc\n")

    warnings = run(OURS, "merge", "--text", second).stderr
    assert all(lost in warnings for lost in ("symbol list", "partial", "flow-sensitive"))
    assert run(OURS, "merge", "--text", tmp_path / "text").stderr == ""
    done = run(OURS, "merge", second, "--for-clang=19", "-o", tmp_path / "old")
    assert "vtables" in done.stderr
    old = run("llvm-profdata-19", "merge", "--sample", "--text", tmp_path / "old").stdout
    assert old == re.sub(".*vtables.*\n", "", EVERYTHING)


def test_attributes_are_kept_without_pre_inlining(tmp_path):
    text = "f:9:1\n 1: 5\n 2: g:4\n  1: 4\n  !Attributes: 4\n"
    assert text_of(merge(OURS, tmp_path / "out", write(tmp_path / "in", text))) == text


def test_text_has_each_vtable_once(tmp_path):
    text = "f:9:1\n 1: 5\n 1: vtables A:5 \n 1: g:4\n 2: vtables B:1 \n"
    assert our_text(write(tmp_path / "in", text)) == text


def test_of_two_builds_the_one_with_more_samples_is_kept(tmp_path):
    def version(count, checksum):
        return f"f:{count}:0\n 1: {count}\n" + f" !CFGChecksum: {checksum}\n" * bool(checksum)

    other = "g:1:0\n !CFGChecksum: 1\n"
    inputs = [write(tmp_path / f"in{number}", version(*each) + other)
              for number, each in enumerate([(30, 7), (20, 8), (20, 8), (5, 0)])]
    for order in inputs, inputs[::-1]:
        done = run(OURS, "merge", "--text", *order)
        assert done.stdout.startswith(version(45, 8))
        assert "f: Function hash mismatch" in done.stderr


def test_counts_saturate_with_a_warning(tmp_path):
    path = write(tmp_path / "in", f"f:{MAXIMUM - 1}:1\n 1: 2 g:{2**63}\n")
    for arguments in [path, path], [f"--weighted-input=2,{path}"]:
        done = run(OURS, "merge", "--text", *arguments)
        assert done.stdout == f"f:{MAXIMUM}:2\n 1: 4 g:{MAXIMUM}\n"
        assert "f: Counter overflow" in done.stderr


@pytest.mark.parametrize("other, flags, complaint", [
    (COUNTERS, [], "do not mix"), ("HeapProfileRecords: []\n", [], "do not mix"),
    (random_text(1, "probes"), [], "cannot merge probe-based profile with non-probe-based"),
    ("[a:1 @ b]:1:1\n", [], "cannot merge CS profile with non-CS"),
    ("123:1:1\n", ["--binary"], "no place for MD5 names"),
    (SMALL, ["--sample", "--gcc"], "unsupported for writing"),
    (SMALL, ["--output-size-limit=10"], "Too much profile data"),
    ("adcg*704\0\0\0\0", [], "GCC")], ids=lambda value: repr(value)[:24])
def test_what_cannot_be_merged_is_refused(other, flags, complaint, tmp_path):
    inputs = [write(tmp_path / "small", SMALL), write(tmp_path / "other", other)]
    for order in inputs, inputs[::-1]:
        done = run(OURS, "merge", *order, *flags, "-o", tmp_path / "out", status=1)
        assert complaint in done.stderr and not (tmp_path / "out").exists()


def test_heapdex_takes_samples(tmp_path):
    text = write(tmp_path / "text", SMALL)
    heapdex("merge", text, text, "-o", tmp_path / "out.afdo")
    assert view(tmp_path / "out.afdo") == view(merge(THEIRS, tmp_path / "theirs", text, text))
    heapdex("merge", text, "-o", tmp_path / "out.proftext")
    assert (tmp_path / "out.proftext").read_text() == heapdex("show", text).stdout == SMALL
    for function in "leaf", guid("leaf"):
        shown = heapdex("show", tmp_path / "out.afdo", "--function", function).stdout
        assert shown == "leaf:120:120\n 0: 120\n"
    assert "no record" in heapdex("show", text, "--function=inner", status=1).stderr
    assert "2 functions" in heapdex("verify", tmp_path / "out.afdo", text).stdout
    assert "no place" in heapdex("merge", text, "-o", tmp_path / "out.hdx", status=1).stderr


def test_a_skipped_input_leaves_no_trace(tmp_path):
    good = write(tmp_path / "good", SMALL)
    bad = write(tmp_path / "bad", "other.__uniq.1:5:5\n 1: 5\nmain:1:1\n 1: x\n")
    done = run(OURS, "merge", bad, good, "--failure-mode=all", "-o", tmp_path / "out")
    assert f"{bad}: " in done.stderr and "line 4" in done.stderr
    assert (tmp_path / "out").read_bytes() == merge(THEIRS, tmp_path / "alone", good).read_bytes()


SAVED = {"crlf": lambda text: text.replace("\n", "\r\n").encode(),
         "cr": lambda text: text.replace("\n", "\r").encode(),
         "mark": lambda text: text.encode("utf-8-sig"),
         "utf-16": lambda text: text.encode("utf-16"),
         "unended": lambda text: text.rstrip().encode(),
         "loose": lambda text: ("\n# made by hand\n" + text.replace(": ", ":  ").replace(
             "\n", " \t\n\n  # a remark\n")).encode()}


@pytest.mark.parametrize("way", SAVED)
def test_text_reads_the_same_however_it_is_saved(way, tmp_path):
    (tmp_path / "in").write_bytes(SAVED[way](EVERYTHING))
    assert our_text(tmp_path / "in") == EVERYTHING


@pytest.mark.parametrize("line", [
    "\t1: 5", "1: 5", " 1 5", " 1: -5", " 1: 1,000", " 1: 2.5", f" 1: {MAXIMUM + 1}", " 65536: 1",
    " 1: 5 g", " 1: 5 g:", " 1: g", " !Checksum: 1", " !Attributes: 256", "[g]:1:1", " 1: 5\0"])
def test_a_mistyped_line_is_named(line, tmp_path):
    path = write(tmp_path / "in", f"f:1:1\n{line}\n")
    assert "line 2: expected" in run(OURS, "merge", "--text", path, status=1).stderr


def test_nesting_has_a_limit(tmp_path):
    def inlined(depth):
        return "f:1:1\n" + "".join(f"{' ' * level}1: f:1\n" for level in range(1, depth + 1))

    def called(depth):
        return f"[{'f:1 @ ' * depth}f]:1:1\n"

    for shape in inlined, called:
        binary = merge(OURS, tmp_path / "deepest", write(tmp_path / "in", shape(1000)))
        assert our_text(binary) == shape(1000)
        text = write(tmp_path / "in", shape(1001))
        for path in text, merge(THEIRS, tmp_path / "deeper", text):
            assert "limit of 1000" in run(OURS, "merge", "--text", path, status=1).stderr


def test_later_versions_are_read_as_far_as_they_are_known(tmp_path):
    whole = merge(THEIRS, tmp_path / "whole", write(tmp_path / "text", SMALL)).read_bytes()
    version_at, names_at, functions_at = 9, 18 + 32, 18 + 4 * 32

    def changed(*edits):
        data = bytearray(whole)
        for offset, value in edits:
            data[offset] = value
        (tmp_path / "in").write_bytes(data)
        return tmp_path / "in"

    for version in 104, 105:
        assert heapdex("show", changed((version_at, version))).stdout == SMALL
    for edits in ([(version_at, 106)], [(version_at, 104), (names_at + 12, 16)],
                  [(version_at, 105), (functions_at, 33)]):
        assert "llvm-profdata that wrote it" in heapdex("show", changed(*edits), status=1).stderr


def test_names_in_three_spans_are_read_as_one_list(tmp_path):
    plain = merge(THEIRS, tmp_path / "plain", "--use-md5", write(tmp_path / "text", SMALL))
    data = bytearray(plain.read_bytes())
    table = [list(struct.unpack_from("<4Q", data, 18 + 32 * number)) for number in range(7)]
    _, flags, start, size = table[1]
    assert data[start] == 3
    data[start:start + 1] = [1, 1, 1]
    table[1] = [2, flags | 1 << 35, start, size + 2]
    for number, entry in enumerate(table):
        entry[2] += 2 * (entry[2] > start)
        struct.pack_into("<4Q", data, 18 + 32 * number, *entry)
    data[9] = 104
    (tmp_path / "spans").write_bytes(data)
    assert view(merge(OURS, tmp_path / "out", tmp_path / "spans")) == view(plain)


def test_verify_follows_the_offsets(tmp_path):
    path = merge(THEIRS, tmp_path / "in", write(tmp_path / "text", SMALL))
    assert [name for name, _ in section_flags(path)][3] == "FuncOffsetTableSection"
    data = bytearray(path.read_bytes())
    data[-4], data[-2] = data[-2], data[-4]  # the names of the two entries
    path.write_bytes(data)
    assert "leads to another function" in heapdex("verify", path, status=1).stderr
