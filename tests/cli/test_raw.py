"""Reading raw profiles."""

import dataclasses
import json
import random
import re

import pytest

import rawfile
from toolbox import (PROGRAMS, ROOT, assert_same_records, build_profiled, heapdex, llvm_merge,
                     profiled, run, run_profiled, workload)

FULL = ["--memprof-full-schema"]


@pytest.fixture
def program():
    return profiled("branches.c", runs=3)


def merge(raws, binary, output, *flags, **options):
    return heapdex("merge", *raws, "--binary", binary, "-o", output, *flags, **options)


def merged(raws, binary, output):
    merge(raws, binary, output, *FULL)
    return output.read_bytes()


def assert_equals_llvm(raws, binary, folder, *flags, llvm=22):
    merge(raws, binary, folder / "ours", *flags)
    llvm_merge(raws, folder / "llvm", *flags, binary=binary, llvm=llvm)
    extra = ["--allow-extra-callsites"] if len(raws) > 1 else []
    assert_same_records(folder / "llvm", folder / "ours", *extra)


@pytest.mark.slow
@pytest.mark.parametrize("runs, flags", [(1, FULL), (8, [])])
def test_the_workload_gives_the_records_of_llvm(tmp_path, runs, flags):
    binary, raws = workload(runs)
    assert_equals_llvm(raws, binary, tmp_path, *flags)


@pytest.mark.parametrize("llvm, version", [(19, 4), (22, 5)])
def test_the_runtimes_give_the_records_of_llvm(tmp_path, llvm, version):
    binary, raws = profiled("branches.c", llvm=llvm)
    assert rawfile.read(raws[0])[0].version == version
    assert_equals_llvm(raws, binary, tmp_path, *FULL)


def test_version_2_gives_the_records_of_llvm_16(tmp_path):
    binary, raws = profiled("branches.c", "-no-pie", llvm=16)
    assert rawfile.read(raws[0])[0].version == 2
    merge(raws, binary, tmp_path / "ours", *FULL)
    assert_same_records(llvm_merge(raws, tmp_path / "llvm", binary=binary, llvm=16),
                        tmp_path / "ours")


def test_version_3_gives_the_records_of_llvm(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    older = rawfile.write(tmp_path / "v3", dataclasses.replace(dump, version=3))
    merge([older], binary, tmp_path / "ours")
    assert_same_records(llvm_merge([older], tmp_path / "llvm", binary=binary), tmp_path / "ours")


def test_several_dumps_of_a_run_fold_as_in_llvm(tmp_path, program):
    binary, _ = program
    raw = run_profiled(binary, tmp_path / "raw", 1, 60, 4)
    dumps = rawfile.read(raw)
    assert len(dumps) == 4
    # Real dumps hardly differ in CPUs and times, on which half of the rules turn.
    rng = random.Random(1)
    for mib in (mib for dump in dumps for mib in dump.mibs):
        mib.values = {name: 1 + rng.randrange(3) for name in rawfile.FIELDS}
    assert_equals_llvm([rawfile.write(raw, *dumps)], binary, tmp_path, *FULL)


@pytest.mark.parametrize("llvm", [19, 22])
def test_histograms_do_not_disturb_the_records(tmp_path, llvm):
    binary, raws = profiled("branches.c", "-mllvm", "-memprof-histogram", "-mllvm",
                            "-memprof-use-callbacks=true", llvm=llvm)
    assert any(any(mib.histogram) for mib in rawfile.read(raws[0])[0].mibs)
    assert_equals_llvm(raws, binary, tmp_path, *FULL)
    assert "access histograms" in merge(raws, binary, tmp_path / "out").stderr
    assert "access histograms" not in merge(raws, binary, tmp_path / "out.hdx").stderr


def histograms_of(path):
    records = json.loads(run(ROOT / "format-spec" / "decoder.py", path).stdout)["records"]
    return {tuple(site["histogram"]) for record in records for site in record["alloc_sites"]}


@pytest.mark.parametrize("version, stored", [(4, (5, 0, 4095 << 15)), (5, (5, 0, 0xFFFF))])
def test_histograms_are_decoded_added_by_position_and_weighed(tmp_path, program, version, stored):
    binary, raws = program
    [first], [second] = rawfile.read(raws[0]), rawfile.read(raws[0])
    for dump, histogram in (first, (1, 2)), (second, stored):
        dump.version = version
        for mib in dump.mibs:
            mib.histogram = histogram
    apart = [rawfile.write(tmp_path / "first", first), rawfile.write(tmp_path / "second", second)]
    out = tmp_path / "out.hdx"
    merge(apart, binary, out)
    assert histograms_of(out) == {(1, 2), (5, 0, 4095 << 15)}
    merge([apart[1], f"--weighted-input=10,{apart[0]}"], binary, out, "--combine")
    assert histograms_of(out) == {(15, 20, 4095 << 15)}
    merge([rawfile.write(tmp_path / "both", first, second)], binary, out)
    assert histograms_of(out) == {(6, 2, 4095 << 15)}


def test_stacks_may_come_in_any_order_and_have_any_ids(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    for mib in dump.mibs:
        mib.stack_id = mib.stack_id * 0x9E3779B97F4A7C15 % 2**64
    dump.stacks = [(number * 0x9E3779B97F4A7C15 % 2**64, pcs) for number, pcs in dump.stacks[::-1]]
    assert (merged([rawfile.write(tmp_path / "raw", dump)], binary, tmp_path / "a")
            == merged(raws[:1], binary, tmp_path / "b"))


def test_a_repeated_id_in_one_dump_folds_as_in_llvm(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    twice = rawfile.write(tmp_path / "twice", dump, dump)
    dump.mibs, dump.stacks = 2 * dump.mibs, 2 * dump.stacks
    merge([rawfile.write(tmp_path / "raw", dump)], binary, tmp_path / "ours", *FULL)
    assert_same_records(llvm_merge([twice], tmp_path / "llvm", *FULL, binary=binary),
                        tmp_path / "ours")


def moved(dump, distance):
    """The same run at other load addresses."""
    return dataclasses.replace(
        dump,
        segments=[(start + distance, end + distance, bias + distance, build_id)
                  for start, end, bias, build_id in dump.segments],
        stacks=[(number, [pc + distance for pc in pcs]) for number, pcs in dump.stacks])


def test_joined_files_of_runs_at_different_addresses_stay_separate_runs(tmp_path, program):
    binary, raws = program
    joined = rawfile.write(tmp_path / "joined", *(
        moved(rawfile.read(raw)[0], 0x1000 * number) for number, raw in enumerate(raws)))
    assert merged([joined], binary, tmp_path / "a") == merged(
        raws, binary, tmp_path / "b")
    merge([joined], binary, tmp_path / "joined.hdx")
    assert json.loads(heapdex("info", tmp_path / "joined.hdx", "--json").stdout)["runs"] == 3


def test_one_id_for_two_stacks_in_different_dumps_loses_neither(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    stacks = [pcs for _, pcs in dump.stacks]
    other = dataclasses.replace(dump, stacks=[
        (number, pcs) for (number, _), pcs in zip(dump.stacks, stacks[1:] + stacks[:1])])
    assert (merged([rawfile.write(tmp_path / "joined", dump, other)], binary, tmp_path / "a")
            == merged([raws[0], rawfile.write(tmp_path / "other", other)], binary, tmp_path / "b"))


def test_an_address_in_no_segment_invents_no_frame(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    start, end, bias, _ = dump.segments[0]
    junk = next(pcs[-2] for _, pcs in dump.stacks if len(pcs) > 5 and start <= pcs[-2] < end) - bias
    dump.stacks = [(number, [*pcs, junk]) for number, pcs in dump.stacks]
    raw = rawfile.write(tmp_path / "raw", dump)
    assert merged([raw], binary, tmp_path / "a") == merged(raws[:1], binary, tmp_path / "b")
    said = merge([raw], binary, tmp_path / "a").stderr
    assert "in no known module" in said and "dlclose" not in said


def test_the_summary_counts_what_the_raw_bytes_hold(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    stacks = dict(dump.stacks)
    dump.mibs = [mib for mib in dump.mibs if len(stacks[mib.stack_id]) > 5][:10]
    for mib in dump.mibs:
        mib.values["TotalSize"] = 100
    libc = dump.segments[-1]
    dump.stacks = [(mib.stack_id, [libc[0] + number] if number < 3 else stacks[mib.stack_id])
                   for number, mib in enumerate(dump.mibs)]
    said = merge([rawfile.write(tmp_path / "raw", dump)], binary, tmp_path / "out").stderr
    assert re.search(r"out: 1 input, 7 contexts, \d+ functions, .* 30\.0% of allocated bytes", said)
    assert f" in build id {libc[3].hex()} (no --binary)" in said


@pytest.mark.parametrize("cap", [6, 30])
def test_stacks_at_the_depth_cap_are_counted(tmp_path, program, cap):
    binary, _ = program
    raw = run_profiled(binary, tmp_path / "raw", 1, 2000 if cap == 30 else 60,
                       options=f"malloc_context_size={cap}")
    [dump] = rawfile.read(raw)
    if cap == 30:
        dump.stacks = [(number, (2 * pcs)[:30]) for number, pcs in dump.stacks]
        rawfile.write(raw, dump)
    start, end = dump.segments[0][:2]
    cut = sum(len(pcs) == cap and (cap == 30 or start <= pcs[-1] < end) for _, pcs in dump.stacks)
    said = merge([raw], binary, tmp_path / "out").stderr
    assert f" {cut} of {len(dump.stacks)} stacks hit the depth cap of {cap}" in said


def test_whole_stacks_are_not_said_to_be_cut(tmp_path, program):
    binary, raws = program
    assert "depth cap" not in merge(raws, binary, tmp_path / "out").stderr


@pytest.mark.parametrize("unwinder", ["fast_unwind_on_malloc=1", "fast_unwind_on_malloc=0"])
def test_a_whole_stack_is_not_said_to_be_cut_at_any_depth(tmp_path, unwinder):
    """The slow unwinder goes on to _start, which is in the program. 30 is the usual cap."""
    (tmp_path / "a.c").write_text(
        "#include <stdlib.h>\nvoid *volatile keep;\n"
        "void down(int n) { if (n) down(n - 1); else keep = malloc(8); }\n"
        "int main(int count, char **words) { down(0); down(atoi(words[1])); }")
    binary = build_profiled([tmp_path / "a.c"], tmp_path / "a", "-O0")
    depths = set()
    for calls in 9, 24, 26:
        raw = run_profiled(binary, tmp_path / "raw", calls,
                           options=f"{unwinder}:malloc_context_size=99")
        depths.add(max(len(pcs) for _, pcs in rawfile.read(raw)[0].stacks))
        said = merge([raw], binary, tmp_path / "out").stderr
        assert "depth cap" not in said and "end early" not in said
    assert 30 in depths


def with_word(data, offset, change):
    word = change(int.from_bytes(data[offset:offset + 8], "little"))
    return data[:offset] + word.to_bytes(8, "little") + data[offset + 8:]


def section_at(data, number):
    return int.from_bytes(data[24 + 8 * number:32 + 8 * number], "little")


DAMAGE = {
    "truncated": lambda data: data[:len(data) // 2],
    "runs past the end": lambda data: data[:20],
    "version 6 is not one of 2 to 5": lambda data: with_word(data, 8, lambda _: 6),
    "not another dump": lambda data: data + b"and then some text, which is no second dump at all",
    "out of order": lambda data: with_word(data, 32, lambda _: 2**63),
    "count exceeds": lambda data: with_word(data, section_at(data, 1), lambda _: 2**60),
    "more entries than": lambda data: with_word(data, section_at(data, 1), lambda n: n - 1),
    "no stack with the id": lambda data: with_word(data, section_at(data, 1) + 8, lambda _: 2**40),
    "build id is longer": lambda data: with_word(data, section_at(data, 0) + 32, lambda _: 33),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_named_and_leaves_the_output_alone(tmp_path, program, cause):
    binary, raws = program
    (tmp_path / "bad").write_bytes(DAMAGE[cause](raws[0].read_bytes()))
    (tmp_path / "out").write_text("old")
    said = merge([raws[1], tmp_path / "bad"], binary, tmp_path / "out", status=1).stderr
    assert said.startswith(f"heapdex: {tmp_path / 'bad'}: ") and cause in said
    assert (tmp_path / "out").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad", "out"]


def test_a_stack_past_the_limit_is_refused_by_name(tmp_path, program):
    binary, raws = program
    [dump] = rawfile.read(raws[0])
    number, pcs = max(dump.stacks, key=lambda stack: len(stack[1]))
    for depth, status in (1024, 0), (1025, 1):
        dump.stacks = [(n, (pcs * 1025)[:depth] if n == number else p) for n, p in dump.stacks]
        said = merge([rawfile.write(tmp_path / "raw", dump)], binary, tmp_path / "out",
                     status=status).stderr
    assert "1025 addresses passes the limit of 1024" in said


def test_the_wrong_build_is_told_by_both_ids(tmp_path, program):
    _, raws = program
    other, other_raws = profiled("branches.c", llvm=19)
    ids = [rawfile.read(raw)[0].segments[0][3].hex() for raw in (raws[0], other_raws[0])]
    said = merge(raws[:1], other, tmp_path / "out", status=1).stderr
    assert f"{raws[0]}: recorded from build id {ids[0]}, but {other} has {ids[1]}" in said


def test_a_missing_binary_is_asked_for(tmp_path, program):
    _, raws = program
    said = heapdex("merge", raws[0], "-o", tmp_path / "out", status=1).stderr
    assert rawfile.read(raws[0])[0].segments[0][3].hex() in said and "--binary" in said


def test_a_program_without_a_build_id_is_told_how_to_get_one(tmp_path):
    binary = build_profiled([PROGRAMS / "branches.c"], tmp_path / "bin", "-Wl,--build-id=none")
    raw = run_profiled(binary, tmp_path / "raw", 1)
    said = merge([raw], binary, tmp_path / "out", status=1).stderr
    assert "no build id" in said and "-Wl,--build-id" in said
