"""Counters in every dialect, in conflict, and damaged."""

import json
import struct

import profraw
import pytest
from counting import FRONT_END, IR, TEXT, counted, llvm_view, merged_as_by_llvm, profdata_merge
from profraw import Function, guid, padded
from toolbox import ROOT, heapdex, run

LARGEST = 2**64 - 3


@pytest.fixture
def write(tmp_path):
    def write_one(content, name=None):
        path = tmp_path / (name or f"input{len(list(tmp_path.iterdir()))}")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
    return write_one


def record(name, hash, *counters, tail=""):
    return "\n".join(map(str, [name, hash, len(counters), *counters])) + f"\n{tail}\n"


def lines(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def merged(*arguments):
    return lines(profdata_merge("--text", *arguments).stdout)


def sample(version):
    return [Function("main", 1, [5, 3], calls=[{1: 4, 2: 1}, {}]),
            Function("a.c;f", 2, [4], b"\5\1\2" if version >= 9 else b""),
            Function("g", 3, [1, 0, 9])]


@pytest.mark.parametrize("pointer", "QI")
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version, llvm", [(8, 16), (9, 22), (10, 22), (11, 22)])
def test_every_dialect(version, llvm, order, pointer, write, tmp_path):
    """LLVM reads only its own version, so for two of them it gets the same functions in that."""
    def runs(version):
        return [write(2 * profraw.profile(sample(version), version, order, pointer, base=base))
                for base in (0x40000, 0x90000, 0x10000)]
    theirs = run(f"llvm-profdata-{llvm}", "merge", "--text", *runs(8 if llvm == 16 else 10)).stdout
    ours = merged(*runs(version))
    assert "a.c;f:24" in ours and "30" in ours

    # LLVM names no target of another byte order's calls, nor of a 32-bit program's.
    def unnamed(rows):
        return [row.rpartition(":")[2] for row in rows]
    assert unnamed(ours) == unnamed(lines(theirs))


def old_indexed(version, name, hash, counters):
    """One function in the bucket of a table that has no other."""
    numbers = [hash, *[len(counters)] * (version > 1), *counters]
    data = struct.pack(f"<{len(numbers)}Q", *numbers) + struct.pack("<II", 8, 0) * (version > 2)
    summary = struct.pack("<8Q", 6, 0, 1, len(counters), counters[0], max(counters),
                          max(counters[1:]), sum(counters)) * (version > 3)
    start = 40 + 8 * (version > 7) + len(summary)
    bucket = padded(struct.pack("<H3Q", 1, guid(name), len(name), len(data)) + name.encode() + data)
    return (struct.pack("<5Q", 0x8169666f72706cff, version, 0, 0, start + len(bucket))
            + bytes(8 * (version > 7)) + summary + bucket + struct.pack("<3Q", 1, 1, start))


@pytest.mark.parametrize("version", range(1, 9))
def test_old_indexed_versions(version, write, tmp_path):
    old = write(old_indexed(version, "main", 10, [7, 3]))
    merged_as_by_llvm(tmp_path, old, old)
    assert merged(old, old) == lines(record("main", 10, 14, 6))


def test_counts_beyond_32_bits_and_many_binaries_add_up(write):
    """More binaries than the layouts that are remembered, each met again and again."""
    raws = [write(b"".join(profraw.profile([Function(f"f{number}", 1, [count, 1])])
                           for number in range(1100)))
            for count in (2**31, 2**31, 2**32 - 1, 5, 2**40)]
    total = 2 * (2**32 + 2**32 - 1 + 5 + 2**40)
    assert merged(*raws, *raws).count(str(total)) == 1100
    one = [write(profraw.profile([Function("f", 1, [count])]))
           for count in (2**31, 2**32 - 1, 2**33)]
    assert merged("-j", 1, *4 * one)[-1] == str(4 * (2**31 + 2**32 - 1 + 2**33))


def test_one_name_may_have_several_hashes(write, tmp_path):
    merged_as_by_llvm(tmp_path, write(record("f", 1, 2)), write(record("f", 2, 3, 4)),
                      write(record("f", 1, 5)))


def test_a_count_saturates_with_a_warning(write, tmp_path):
    inputs = [write(record("f", 1, 2**63, 1))] * 3
    merged_as_by_llvm(tmp_path, *inputs)
    done = profdata_merge("--text", *inputs)
    assert lines(done.stdout)[-2:] == [str(LARGEST), "3"] and ": f: counter overflow" in done.stderr


def test_of_records_that_disagree_the_one_that_counted_most_stays(write):
    short, long = write(record("f", 1, 2)), write(record("f", 1, 30, 4))
    for inputs in [short, long], [long, short]:
        done = profdata_merge("--text", *inputs)
        assert lines(done.stdout) == lines(record("f", 1, 30, 4))
        assert ": f: function basic block count change" in done.stderr


def test_a_value_is_weighted_when_it_is_first_met(write):
    first, second = (write(":ir\n" + record("f", 1, 10, tail=f"1\n0\n1\n1\n{target}:10\n")
                           + record(target, 1, 1)) for target in "ab")
    assert {"a:10", "b:30"} < set(merged(first, f"--weighted-input=3,{second}"))


def test_the_most_frequent_values_stay_whatever_the_order(write):
    def sizes(first, count):
        values = "".join(f"{size}:{count}\n" for size in range(first, first + 200))
        return write(":ir\n" + record("f", 1, 1, tail=f"1\n1\n1\n200\n{values}"))
    done = profdata_merge("--text", "-j", 1, sizes(0, 5), sizes(200, 3), sizes(200, 3))
    counts = [line.partition(":")[2] for line in lines(done.stdout)[-255:]]
    assert counts == ["6"] * 200 + ["5"] * 55 and "255" in done.stderr


def test_a_remapping_file_renames(write, tmp_path):
    names = write("# old new\nf g\n\n")
    merged_as_by_llvm(tmp_path, "-r", names, write(record("f", 1, 2) + record("g", 1, 3)))


def test_a_remapping_file_renames_targets_vtables_and_traces(write):
    def profile(f, table):
        return (f":ir\n:temporal_prof_traces\n1\n1\n1\nmain,{f},\n" + record(f, 1, 2)
                + record("main", 1, 2, tail=f"2\n0\n1\n1\n{f}:2\n2\n1\n1\n{table}:2\n"))
    names = write("f g\nold new\n")
    assert (merged("--keep-vtable-symbols", "-r", names, write(profile("f", "old")))
            == merged("--keep-vtable-symbols", write(profile("g", "new"))))


def test_a_value_that_is_listed_twice_is_summed_and_warned_of(write):
    path = write(":ir\n" + record("f", 1, 9, tail="1\n1\n1\n2\n8:4\n8:5\n"))
    done = profdata_merge("--text", path)
    assert lines(done.stdout)[-2:] == ["1", "8:9"] and "invalid profile created" in done.stderr


@pytest.mark.parametrize("form", ["raw", "text"])
def test_the_largest_first_counter_keeps_the_others(form, write):
    counters = [2**64 - 1, 7, 8]
    path = write(profraw.profile([Function("f", 1, counters)]) if form == "raw"
                 else record("f", 1, *counters))
    assert merged(path, path, "--failure-mode=all")[-2:] == ["14", "16"]


def test_a_run_with_a_very_large_counter_stays(write):
    paths = [write(profraw.profile([Function("f", 1, [1, count])])) for count in (2**61, 5)]
    assert merged(*paths, "--failure-mode=all")[-2:] == ["2", str(2**61 + 5)]
    done = heapdex("merge", *paths, "--format=proftext", "-o", "-")
    assert lines(done.stdout)[-1] == str(2**61 + 5) and "excessively large" in done.stderr


def test_every_bad_input_is_named_with_one_next_step(write, tmp_path):
    whole = profraw.profile(sample(10))
    good, bad = write(whole), [write(whole[:size]) for size in (20, 150, len(whole) - 9)]
    for command in ["merge", "-o", tmp_path / "out"], ["verify"]:
        said = heapdex(*command, good, *bad, status=1).stderr
        assert [said.count(f"{path}: ") for path in [good, *bad]] == [0, 1, 1, 1]
        assert said.count("3 of 4 inputs") == 1
    done = heapdex("merge", good, *bad, "--failure-mode=all", "--summary-json=/dev/stdout",
                   "-o", tmp_path / "out")
    skipped = json.loads(done.stdout)["skipped_files"]
    assert sorted(skipped) == sorted(map(str, bad))


@pytest.mark.parametrize("kind", ["ir", "cov", "mcdc", "byte", "vtable", "temporal"])
@pytest.mark.parametrize("platform", ["win-clang22", "arm64-clang22", "i386-clang22",
                                      "s390x-clang19"])
def test_the_files_of_other_platforms_merge_as_in_llvm(platform, kind, tmp_path):
    raws = sorted((ROOT / "tests" / "profiles" / "counters" / platform).glob(f"{kind}-*"))
    assert len(raws) == 2
    # Traces have no set order, nor have the unknown vtables of Windows a partner.
    is_apart = kind == "temporal" or (platform, kind) == ("win-clang22", "vtable")
    for inputs in [raws[:1], raws[1:]] if is_apart else [raws]:
        merged_as_by_llvm(tmp_path, "--keep-vtable-symbols", *inputs)


def test_front_end_and_ir_counters_do_not_mix():
    one, other = counted(*FRONT_END)[1][0], counted(*IR)[1][1]
    message = profdata_merge("-j", 1, one, other, "--text", status=1).stderr
    assert f"{other}: Merge IR generated" in message and f"front-end counters of {one}" in message


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, str.rstrip,
    lambda text: text.replace("\n", " \n\n"), lambda text: text.replace(":ir", "# note\n:IR")])
def test_text_as_people_save_it(change, write, tmp_path):
    ours = merged_as_by_llvm(tmp_path, write(TEXT))[1]
    profdata_merge(write(change(TEXT)), "-o", tmp_path / "changed")
    assert llvm_view(tmp_path / "changed") == llvm_view(ours)


@pytest.mark.parametrize("old, new", [("\n7\n", "\nseven\n"), ("10\n2\n", "10\n99999999999\n"),
                                      (":ir", ":xr"), ("f:6", "f"), ("20\n1\n6\n", "20\n1\n")])
def test_bad_text_names_its_line(old, new, write):
    bad = write(TEXT.replace(old, new), "bad.proftext")
    assert "bad.proftext" in profdata_merge("--text", bad, status=1).stderr


@pytest.mark.parametrize("name", ["#f", ":f", "12", "$1", "a\nb", " f"])
def test_a_name_that_text_cannot_hold_is_refused(name, write, tmp_path):
    raw = write(profraw.profile([Function(name, 1, [1])]))
    assert "cannot hold the name" in profdata_merge("--text", raw, status=1).stderr
    profdata_merge(raw, "-o", tmp_path / "indexed")


def test_a_file_cut_anywhere_is_named_or_skipped_whole(write):
    good, other = counted(*IR)[1][:2]
    content = other.read_bytes()
    cuts = [write(content[:size]) for size in range(8, len(content), 7)]
    done = profdata_merge("--text", "--failure-mode=all", good, *cuts)
    assert lines(done.stdout) == merged(good)
    assert all(f"{cut}:" in done.stderr for cut in cuts)
    assert "truncated" in profdata_merge("--text", good, cuts[40], status=1).stderr
    assert "truncated" in heapdex("verify", cuts[40], status=1).stderr


@pytest.mark.parametrize("word", range(2, 10))
def test_no_size_in_a_header_is_trusted(word, write):
    content = bytearray(profraw.profile(sample(10)))
    struct.pack_into("<Q", content, 8 * word, 2**61)
    assert "truncated or damaged" in profdata_merge(write(bytes(content)), status=1).stderr


@pytest.mark.parametrize("version", [7, 12])
def test_an_unknown_raw_version_is_named(version, write):
    refusal = profdata_merge(write(profraw.profile(sample(8), version)), status=1).stderr
    assert f"version = {version}" in refusal


def test_a_line_may_be_very_long(write):
    name = "f" * 3_000_000
    assert merged(write(record("g", 1, 2, tail="#" * 100_000) + record(name, 1, 2))) == (
        lines(record(name, 1, 2) + record("g", 1, 2)))
