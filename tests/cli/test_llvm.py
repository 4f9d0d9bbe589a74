"""LLVM's indexed format, against real compilers and llvm-profdata: docs/formats.md."""

import json
import re
import struct
import subprocess

import pytest

from toolbox import (DEBUG_FLAGS, PROGRAMS, assert_same_records, heapdex, llvm_merge, profcanon,
                     profiled, run, workload)

PROGRAM = PROGRAMS / "two_buffers.cpp"
HINTS = {"idle": "cold", "busy": "notcold"}

EXTRAS = """---
HeapProfileRecords:
  - GUID: f
    AllocSites:
      - Callstack:
          - { Function: f, LineOffset: 1, Column: 2, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 1, TotalSize: 400, TotalLifetime: 1000000,
                        TotalLifetimeAccessDensity: 1 }
      - Callstack:
          - { Function: g, LineOffset: 3, Column: 4, IsInlineFrame: true }
          - { Function: h, LineOffset: 5, Column: 6, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 2, TotalSize: 900, TotalLifetime: 7,
                        TotalLifetimeAccessDensity: 8000 }
    CallSites:
      - Frames:
          - { Function: f, LineOffset: 5, Column: 6, IsInlineFrame: false }
        CalleeGuids: [ 0x9000, 0x1000 ]
  - GUID: bare
DataAccessProfiles:
  SampledRecords:
    - { Symbol: table, AccessCount: 100,
        Locations: [ { FileName: a.h, Line: 123 }, { FileName: b.h, Line: 4 } ] }
    - { Hash: 101010, AccessCount: 200, Locations: [ { FileName: a.h, Line: 9 } ] }
  KnownColdSymbols: [ foo, bar ]
  KnownColdStrHashes: [ 999, 1001 ]
...
"""


@pytest.fixture(scope="module")
def branches():
    """(binary, raw file) of a program whose stacks share much. llvm-profdata 19 and 22 read it."""
    binary, [raw] = profiled("branches.c", llvm=19)
    return binary, raw


@pytest.fixture
def extras(tmp_path):
    path = tmp_path / "extras.yaml"
    path.write_text(EXTRAS)
    return path


def merge(output, *arguments, **options):
    heapdex("merge", *arguments, "-o", output, **options)
    return output


def merge_program(output, *arguments, llvm=22):
    binary, raws = profiled(PROGRAM.name, llvm=llvm)
    return merge(output, *raws, "--binary", binary, *arguments)


def versions_of(path):
    """(container, section), from the bytes."""
    data = path.read_bytes()
    [container], [offset] = struct.unpack_from("<I", data, 8), struct.unpack_from("<Q", data, 40)
    [word] = struct.unpack_from("<Q", data, offset)
    return container, word if word < 24 else 0


def compile_with(clang, profile, *flags):
    """The program's IR. At a lifetime of 0, the density alone decides what is cold."""
    if clang == 16:
        use = [f"-fprofile-use={profile}", "-mllvm", "-memprof-min-lifetime-cold-threshold=0"]
    else:
        use = [f"-fmemory-profile-use={profile}",
               "-mllvm", "-memprof-ave-lifetime-cold-threshold=0",
               "-mllvm", "-memprof-min-ave-lifetime-access-density-hot-threshold=1000000000"]
    return run(f"clang++-{clang}", *DEBUG_FLAGS, *use, *flags, "-S", "-emit-llvm", PROGRAM,
               "-o", "-").stdout


def hints_in(ir):
    """The hint on the allocation of each function that has one."""
    groups = dict(re.findall(r'^attributes (#\d+) = .*"memprof"="(\w+)"', ir, re.M))
    calls = re.findall(r"^define [^\n]*@(\w+)\((?:(?!^}).)*?@_Znam\([^\n]*?\) (#\d+)", ir,
                       re.M | re.S)
    return {function: groups[group] for function, group in calls if group in groups}


@pytest.mark.parametrize("runtime", [16, 19, 22])
@pytest.mark.parametrize("clang", [16, 19, 22])
def test_each_clang_takes_hints_from_each_runtime(tmp_path, runtime, clang):
    profile = merge_program(tmp_path / "p.profdata", "--for-clang", clang, llvm=runtime)
    assert hints_in(compile_with(clang, profile)) == HINTS


@pytest.mark.parametrize("clang, version", [
    (19, None), (22, None), (19, 0), (19, 1), (19, 2), (22, 2), (22, 4)])
def test_clang_takes_hints_from_every_section_that_it_reads(tmp_path, clang, version):
    flags = [] if version is None else ["--memprof-version", version]
    profile = merge_program(tmp_path / "p.profdata", *flags)
    assert versions_of(profile) == (9, 3 if version is None else version)
    assert hints_in(compile_with(clang, profile)) == HINTS


@pytest.mark.parametrize("clang, plain, with_extras", [
    (16, 0, 0), (17, 0, 0), (18, 0, 0), (19, 3, 3), (20, 3, 3), (21, 3, 4), (22, 3, 4)])
def test_the_section_is_one_that_the_chosen_clang_reads(tmp_path, extras, clang, plain,
                                                        with_extras):
    output = tmp_path / "p.profdata"
    assert versions_of(merge_program(output, "--for-clang", clang)) == (9, plain)
    extras.write_text(EXTRAS.replace("AllocCount", "MaxAccessCount: 1, MinSize: 1, "
                                                   "MinLifetime: 1, AllocCount"))
    assert versions_of(merge(output, extras, "--for-clang", clang)) == (9, with_extras)


@pytest.mark.parametrize("flags, complaint", [
    (["--for-clang", 15], "16 to 23"),
    (["--for-clang", 18, "--memprof-version", 3], "clang 18 does not read MemProf version 3"),
    (["--for-clang", 20, "--memprof-version", 1], "clang 20 does not read MemProf version 1"),
    (["--for-clang", 20, "--memprof-version", 4], "clang 20 does not read MemProf version 4"),
])
def test_a_version_that_the_chosen_clang_cannot_read_is_refused(tmp_path, extras, flags, complaint):
    assert complaint in heapdex("merge", extras, *flags, "-o", tmp_path / "p", status=2).stderr


def test_clang_16_is_refused_a_profile_without_its_fields(tmp_path):
    four_fields, output = merge_program(tmp_path / "four.profdata"), tmp_path / "p.profdata"
    done = heapdex("merge", four_fields, "--for-clang", 16, "-o", output, status=1)
    assert "clang 16 needs MaxAccessCount, MinSize, MinLifetime" in done.stderr
    assert not output.exists()


def test_zeros_for_absent_fields_come_with_a_warning(tmp_path):
    four_fields = merge_program(tmp_path / "four.profdata")
    done = heapdex("merge", four_fields, "--for-clang", 18, "-o", tmp_path / "p.profdata")
    assert re.search(r"written as 0.*TotalAccessCount", done.stderr)
    assert "AllocCount" not in done.stderr


@pytest.mark.parametrize("llvm, version, flags, container", [
    (19, 0, [], 12), (19, 1, [], 12), (19, 2, [], 12), (19, 3, ["--memprof-full-schema"], 12),
    (22, 2, ["--memprof-full-schema"], 13), (22, 3, ["--write-prev-version"], 11), (22, 4, [], 13)])
def test_every_section_is_read_and_written_as_llvm_does(tmp_path, branches, llvm, version, flags,
                                                        container):
    binary, raw = branches
    theirs = llvm_merge([raw], tmp_path / "theirs", f"--memprof-version={version}", *flags,
                        binary=binary, llvm=llvm)
    heapdex("verify", theirs)
    info = json.loads(heapdex("info", theirs, "--json").stdout)
    assert (info["container_version"], info["version"]) == (container, version)
    assert sum(section["bytes"] for section in info["sections"]) == theirs.stat().st_size

    same = ["--memprof-version", version, *(set(flags) & {"--memprof-full-schema"})]
    ours = merge(tmp_path / "ours", raw, "--binary", binary, *same)
    assert_same_records(theirs, ours)
    heapdex("verify", ours)
    assert merge(tmp_path / "again", theirs, *same).read_bytes() == ours.read_bytes()


def test_the_file_of_llvm_16_is_read_and_written(tmp_path):
    binary, raws = profiled(PROGRAM.name, "-no-pie", llvm=16)
    theirs = llvm_merge(raws, tmp_path / "theirs", binary=binary, llvm=16)
    ours = merge(tmp_path / "ours", theirs, "--for-clang", 16)
    assert profcanon(ours).stdout == profcanon(theirs).stdout


@pytest.mark.parametrize("version", [2, 3, 4])
def test_llvm_profdata_and_the_lazy_reader_see_the_same_records(tmp_path, branches, version):
    binary, raw = branches
    ours = merge(tmp_path / "ours", raw, "--binary", binary, "--memprof-version", version)
    theirs = llvm_merge([raw], tmp_path / "theirs", binary=binary)
    for shown in run("llvm-profdata-22", "show", "--memory", ours), heapdex("show", ours):
        (tmp_path / "shown.yaml").write_text(shown.stdout)
        assert_same_records(theirs, llvm_merge([tmp_path / "shown.yaml"], tmp_path / "back"))


def summary_of(path):
    """The comment that llvm-profdata prints first. The records after it may take gigabytes."""
    with subprocess.Popen(["llvm-profdata-22", "show", "--memory", path], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tool:
        lines = [tool.stdout.readline() for _ in range(8)]
        tool.kill()
    return [line for line in lines if "Total" in line or "Maximum" in line]


def test_callees_data_access_and_the_summary_equal_those_of_llvm(tmp_path, extras):
    theirs = llvm_merge([extras], tmp_path / "theirs", "--memprof-version=4")
    ours = merge(tmp_path / "ours", extras)
    assert versions_of(ours) == (9, 4)
    assert_same_records(theirs, ours)
    assert merge(tmp_path / "again", theirs).read_bytes() == ours.read_bytes()
    heapdex("verify", theirs)
    assert len(summary_of(theirs)) == 6 and summary_of(ours) == summary_of(theirs)

    shown = tmp_path / "shown.yaml"
    shown.write_text(run("llvm-profdata-22", "show", "--memory", ours).stdout)
    assert_same_records(theirs, llvm_merge([shown], tmp_path / "back", "--memprof-version=4"))


def test_the_summary_follows_the_thresholds(tmp_path):
    binary, raws = profiled(PROGRAM.name)
    theirs = llvm_merge(raws, tmp_path / "theirs", "--memprof-version=4",
                        "--memprof-ave-lifetime-cold-threshold=0", binary=binary)
    ours = merge_program(tmp_path / "ours", "--memprof-version", 4, "--cold-lifetime", 0)
    assert "#   Maximum cold context total size: 4096\n" in summary_of(ours)
    assert summary_of(ours) == summary_of(theirs)


def test_what_section_3_cannot_hold_is_named(tmp_path, extras):
    done = heapdex("merge", extras, "--memprof-version", 3, "-o", tmp_path / "p")
    assert "callee GUIDs are left out" in done.stderr
    assert "data-access entries are left out" in done.stderr


def test_a_name_with_llvms_separator_is_refused(tmp_path, extras):
    extras.write_text(EXTRAS.replace("foo", r'"f\x01o"'))
    assert "0x01" in heapdex("merge", extras, "-o", tmp_path / "p", status=1).stderr


def test_histograms_are_named_when_they_are_left_out(tmp_path):
    binary, raws = profiled(PROGRAM.name, "-mllvm", "-memprof-histogram")
    done = heapdex("merge", *raws, "--binary", binary, "--memprof-full-schema",
                   "-o", tmp_path / "p")
    assert "histograms, which are left out" in done.stderr


@pytest.mark.slow
def test_a_large_file_survives_being_read_and_written_again(tmp_path):
    binary, raws = workload(1)
    first = merge(tmp_path / "first", *raws, "--binary", binary)
    heapdex("verify", first)
    tables = merge(tmp_path / "tables", first, "--memprof-version", 2)
    run("cmp", first, merge(tmp_path / "again", tables))


def counters_of(folder, llvm, *flags):
    """An indexed file with the program's PGO counters."""
    binary, raw = folder / "counted", folder / "counted.profraw"
    run(f"clang++-{llvm}", *DEBUG_FLAGS, *flags, "-Wl,--build-id", PROGRAM, "-o", binary)
    run(binary, env={"LLVM_PROFILE_FILE": raw})
    return llvm_merge([raw], folder / "counters.profdata", llvm=llvm)


@pytest.fixture(scope="module")
def counters(tmp_path_factory):
    return counters_of(tmp_path_factory.mktemp("pgo"), 22, "-fprofile-generate",
                       "-ftemporal-profile")


def shown_counters(path, llvm):
    traces = ["--temporal-profile-traces"] if llvm > 16 else []
    return run(f"llvm-profdata-{llvm}", "show", "--all-functions", "--counts", "--binary-ids",
               "--detailed-summary", *traces, path).stdout


@pytest.mark.parametrize("llvm", [16, 19, 22])
def test_one_file_serves_pgo_and_memprof(tmp_path, counters, llvm):
    if llvm != 22:
        counters = counters_of(tmp_path, llvm, "-fprofile-generate")
    both = merge_program(tmp_path / "both.profdata", counters, "--for-clang", llvm)
    assert "busy" in shown_counters(counters, llvm)
    assert shown_counters(both, llvm) == shown_counters(counters, llvm)
    ir = compile_with(llvm, both, f"-fprofile-use={both}")
    assert hints_in(ir) == HINTS
    assert '"function_entry_count", i64 1' in ir
    heapdex("verify", both)


def test_context_sensitive_counters_are_carried_with_their_second_summary(tmp_path):
    counters = counters_of(tmp_path, 22, "-fcs-profile-generate")
    both = merge_program(tmp_path / "both.profdata", counters)
    shown = [run("llvm-profdata-22", "show", "--showcs", "--all-functions", "--counts", path).stdout
             for path in (counters, both)]
    assert "busy" in shown[0] and shown[1] == shown[0]


def test_counters_stay_when_more_runs_are_added(tmp_path, counters):
    binary, raws = profiled(PROGRAM.name)
    theirs = llvm_merge([counters, *raws], tmp_path / "theirs", binary=binary)
    added = merge_program(tmp_path / "added", theirs)
    assert shown_counters(added, 22) == shown_counters(theirs, 22)
    assert_same_records(llvm_merge(raws * 2, tmp_path / "twice", binary=binary), added)
    assert merge(tmp_path / "again", added).read_bytes() == added.read_bytes()


def test_a_file_of_counters_alone_is_a_profile_without_records(counters):
    info = json.loads(heapdex("info", counters, "--json").stdout)
    assert (info["records"], info["runs"]) == (0, 0)
    assert "temporal traces" in [section["name"] for section in info["sections"]]
    assert "GUID" not in heapdex("show", counters).stdout
    heapdex("verify", counters)


def test_counters_are_written_again_for_an_older_clang(tmp_path):
    counters = counters_of(tmp_path, 22, "-fprofile-generate")
    both = merge_program(tmp_path / "p", counters, "--for-clang", 19)
    assert hints_in(compile_with(19, both, f"-fprofile-use={both}")) == HINTS


def test_front_end_counters_beside_a_heap_profile_are_refused_with_a_remedy(tmp_path):
    counters, apart = counters_of(tmp_path, 22, "-fprofile-instr-generate"), tmp_path / "apart"
    done = heapdex("merge", counters, merge_program(tmp_path / "heap"), "-o", tmp_path / "p",
                   status=1)
    assert "--counters-output" in done.stderr
    for flags, used in (["--drop-pgo-counters"], counters), (["--counters-output", apart], apart):
        heap = merge_program(tmp_path / "heap.profdata", counters, *flags)
        assert hints_in(compile_with(22, heap, f"-fprofile-instr-use={used}")) == HINTS


def test_damaged_counters_are_not_carried_over(tmp_path, counters):
    damaged = tmp_path / "damaged"
    damaged.write_bytes(counters.read_bytes().replace(b"busy", b"bust"))
    done = heapdex("merge", damaged, "-o", tmp_path / "p", status=1)
    assert f"{damaged}: truncated or damaged: a name disagrees with its hash" in done.stderr


def patched(path, offset, format, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(format, data, offset, value)
    path.write_bytes(data)
    return path


def test_versions_from_the_future_are_refused_by_name(tmp_path):
    path = merge_program(tmp_path / "p.profdata")
    [section] = struct.unpack_from("<Q", path.read_bytes(), 40)
    done = heapdex("verify", patched(path, section, "<Q", 5), status=1)
    assert f"{path}: MemProf version 5" in done.stderr
    done = heapdex("verify", patched(path, 8, "<I", 15), status=1)
    assert f"{path}: LLVM container version 15" in done.stderr


def test_verify_finds_a_record_that_clang_would_not(tmp_path):
    path = merge_program(tmp_path / "p.profdata")
    data = path.read_bytes()
    [section] = struct.unpack_from("<Q", data, 40)
    [payload] = struct.unpack_from("<Q", data, section + 16)
    [guid] = struct.unpack_from("<Q", data, payload + 2)
    for offset in payload + 2, payload + 26:  # the item's hash and its key
        patched(path, offset, "<Q", guid ^ 1)
    assert "wrong bucket" in heapdex("verify", path, status=1).stderr
    assert hex(guid ^ 1) in heapdex("show", path).stdout
