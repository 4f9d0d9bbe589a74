"""What merging means: docs/merging.md."""

import filecmp
import os
import random
import re
import resource
import shutil
import subprocess
import time

import pytest
import yaml

import rawfile
from terminal import Terminal
from toolbox import (HEAPDEX, PROGRAMS, SANITIZED, build_profiled, heapdex, profcanon, profiled,
                     run, run_profiled)

COLD = {"AllocCount": 1, "TotalSize": 64, "TotalLifetime": 300_000, "TotalLifetimeAccessDensity": 2}


def write_profile(path, *blocks):
    """A YAML profile in which each block of counters is a context of the same stack."""
    stack = [{"Function": "f", "LineOffset": 1, "Column": 2, "IsInlineFrame": False}]
    sites = [{"Callstack": [dict(stack[0])], "MemInfoBlock": dict(block)} for block in blocks]
    path.write_text(yaml.safe_dump({"HeapProfileRecords": [{"GUID": "f", "AllocSites": sites}]},
                                   explicit_start=True))
    return path


def blocks_of(path):
    [record] = yaml.safe_load(heapdex("show", path).stdout)["HeapProfileRecords"]
    return [site["MemInfoBlock"] for site in record["AllocSites"]]


def test_equal_contexts_stay_apart_unless_combined(tmp_path):
    one = write_profile(tmp_path / "one.yaml", COLD)
    heapdex("merge", one, one, one, "-o", tmp_path / "out.hdx")
    assert blocks_of(tmp_path / "out.hdx") == 3 * [COLD]


def test_combining_follows_the_rule_of_each_field(tmp_path):
    rng = random.Random(5)
    blocks = [{name: rng.randrange(1, 1000) for name in rawfile.FIELDS} for _ in range(5)]
    heapdex("merge", write_profile(tmp_path / "in.yaml", *blocks), "--combine", "-o",
            tmp_path / "out.hdx")

    def rule(name):
        if name.startswith(("Total", "Num")) or name == "AllocCount":
            return sum
        return min if name.startswith("Min") else max

    assert blocks_of(tmp_path / "out.hdx") == [
        {name: rule(name)(block[name] for block in blocks) for name in rawfile.FIELDS}]


def test_an_absent_field_does_not_combine_as_zero(tmp_path):
    both = write_profile(tmp_path / "in.yaml", {"AllocCount": 1, "MinSize": 16}, {"AllocCount": 2})
    heapdex("merge", both, "--combine", "-o", tmp_path / "out.hdx")
    assert blocks_of(tmp_path / "out.hdx") == [{"AllocCount": 3, "MinSize": 16}]


def test_a_weight_multiplies_counts_and_totals_only(tmp_path):
    one = write_profile(tmp_path / "one.yaml", {**COLD, "MinSize": 64, "AllocTimestamp": 9})
    heapdex("merge", f"--weighted-input=7,{one}", "-o", tmp_path / "out.hdx")
    assert blocks_of(tmp_path / "out.hdx") == [
        {**{name: 7 * value for name, value in COLD.items()}, "MinSize": 64, "AllocTimestamp": 9}]


def test_each_counter_saturates_on_its_own(tmp_path):
    one = write_profile(tmp_path / "one.yaml", {"AllocCount": 1, "TotalSize": 2**63})
    heapdex("merge", f"--weighted-input=3,{one}", one, "--combine", "-o", tmp_path / "out.hdx")
    assert blocks_of(tmp_path / "out.hdx") == [{"AllocCount": 4, "TotalSize": 2**64 - 1}]


def test_a_count_beyond_32_bits_keeps_its_averages_in_llvm_output(tmp_path):
    one = write_profile(tmp_path / "one.yaml", COLD)
    heapdex("merge", f"--weighted-input={2**40},{one}", "-o", tmp_path / "out")
    stored = dict(re.findall(r"(\w+)=(\d+)", profcanon(tmp_path / "out").stdout))
    assert stored == {name: str(value * (2**32 - 1)) for name, value in COLD.items()}


def test_a_profile_with_nothing_cold_gets_a_warning(tmp_path):
    one = write_profile(tmp_path / "one.yaml", COLD)
    assert "warning" not in heapdex("merge", one, "-o", tmp_path / "out").stderr
    for flag in "--cold-lifetime=301", "--cold-density=0.02":
        assert "nothing is cold" in heapdex("merge", one, flag, "-o", tmp_path / "out").stderr


def test_thresholds_say_nothing_of_what_clang_16_finds_cold(tmp_path):
    counters = {**COLD, "MaxAccessCount": 1, "MinSize": 4096, "MinLifetime": 300_000}
    one = write_profile(tmp_path / "one.yaml", counters)
    for clang in 16, 17:
        said = heapdex("merge", one, "--cold-lifetime=301", f"--for-clang={clang}",
                       "-o", tmp_path / "out").stderr
        assert ("nothing is cold" in said) == (clang == 17)


def test_the_output_may_be_an_input(tmp_path):
    one = write_profile(tmp_path / "one.yaml", COLD)
    heapdex("merge", one, "-o", tmp_path / "all.hdx")
    heapdex("merge", tmp_path / "all.hdx", one, "-o", tmp_path / "all.hdx")
    assert blocks_of(tmp_path / "all.hdx") == 2 * [COLD]


def test_a_slip_with_the_output_destroys_nothing(tmp_path):
    binary, raws = profiled("branches.c", runs=2)
    program, first = shutil.copy(binary, tmp_path), shutil.copy(raws[0], tmp_path)
    for output, kind in (first, "a raw profile"), (program, "an ELF binary"):
        said = heapdex("merge", "-o", output, raws[1], "--binary", program, status=1).stderr
        assert f"{output}: the output would replace {kind}" in said
    assert "would replace the profile" in heapdex(
        "export", first, "--binary", program, "--format=csv", "-o", first, status=1).stderr
    assert filecmp.cmp(first, raws[0], False) and filecmp.cmp(program, binary, False)
    heapdex("merge", first, "--binary", program, "-o", first)
    assert profcanon("--digest", first).stdout.startswith("records=")


def test_a_directory_without_runs_is_bad_input_and_no_profile_passes_a_check(tmp_path):
    binary, _ = profiled("branches.c")
    (tmp_path / "runs").mkdir()
    command = ["merge", tmp_path / "runs", "-o", tmp_path / "out.hdx"]
    assert "holds no files" in heapdex(*command, status=1).stderr
    assert "0 inputs, 0 contexts" in heapdex(*command, "--failure-mode=warn").stderr
    checked = heapdex("check", tmp_path / "out.hdx", "--against", binary, "--min-match=1", status=1)
    assert "The profile is empty" in checked.stdout


def test_the_summary_gives_no_unsymbolized_share_that_it_cannot_know(tmp_path):
    one = write_profile(tmp_path / "one.yaml", COLD)
    assert "symbolized" not in heapdex("merge", one, "-o", tmp_path / "out").stderr.split(": ")[-1]


def test_pruning_at_a_lifetime_that_clang_cannot_take_gets_a_warning(tmp_path):
    command = ["merge", write_profile(tmp_path / "one.yaml", COLD), "--prune", "-o", tmp_path / "a"]
    assert "whole seconds" in heapdex(*command, "--cold-lifetime=0.5").stderr
    assert "whole seconds" not in heapdex(*command, "--cold-lifetime=5").stderr


@pytest.mark.parametrize("flags", [
    [], ["in"], ["-o", "out"], ["in", "-o"], ["in", "-o", "out", "--format=text"],
    ["in", "-o", "out", "--for-clang=15"], ["in", "-o", "out", "--memory-limit=much"],
    ["in", "-o", "out", "-j", "-1"], ["in", "-o", "out", "--frobnicate"],
    ["in", "-o", "out", "--comb"], ["in", "--out", "out"], ["in", "--out=out"],
    ["in", "-o", "out", "--fields=clang", "--memprof-full-schema"],
    ["in", "-o", "out.hdx", "--for-clang=19"], ["in", "-o", "out", "--cold-density=-1"],
])
def test_wrong_usage_exits_with_2(tmp_path, flags):
    assert heapdex("merge", *flags, status=2, cwd=tmp_path).stderr.startswith("heapdex: ")
    assert not list(tmp_path.iterdir())


def test_a_skipped_input_contributes_nothing_however_late_it_fails(tmp_path):
    binary, raws = profiled("branches.c", runs=2)
    [dump] = rawfile.read(raws[1])
    dump.stacks[-1] = (2**40, dump.stacks[-1][1])
    at_its_end = rawfile.write(tmp_path / "end", dump)
    bare = build_profiled([PROGRAMS / "branches.c"], tmp_path / "bare", "-g0")
    in_symbolizing = run_profiled(bare, tmp_path / "bare.raw", 1)
    in_yaml = write_profile(tmp_path / "bad.yaml", COLD)
    in_yaml.write_text(in_yaml.read_text() + "- GUID: [\n")
    in_contexts = tmp_path / "bad.hdx"
    heapdex("merge", raws[1], "--binary", binary, "-o", in_contexts)
    archive = bytearray(in_contexts.read_bytes())
    archive[len(archive) // 2] ^= 1
    in_contexts.write_bytes(archive)
    bad = [at_its_end, in_symbolizing, in_yaml, in_contexts, tmp_path / "missing"]
    binaries = ["--binary", binary, "--binary", bare]

    heapdex("merge", raws[0], *binaries, "-o", tmp_path / "good.hdx")
    for mode in "all", "warn":
        said = heapdex("merge", *bad, raws[0], *binaries, f"--failure-mode={mode}", "-o",
                       tmp_path / "out.hdx").stderr
        assert all(f"warning: {path}" in said for path in bad) and "1 input (5 skipped)" in said
        assert (tmp_path / "out.hdx").read_bytes() == (tmp_path / "good.hdx").read_bytes()
    for path in bad:
        heapdex("merge", path, raws[0], *binaries, "-o", tmp_path / "none.hdx", status=1)
    heapdex("merge", *bad, *binaries, "--failure-mode=all", "-o", tmp_path / "none.hdx", status=1)
    assert not (tmp_path / "none.hdx").exists()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """(binary, raw files) with some 300,000 contexts in all."""
    binary, _ = profiled("branches.c")
    folder = tmp_path_factory.mktemp("fleet")
    yield binary, [run_profiled(binary, folder / f"run{seed}", seed, 60_000) for seed in range(5)]
    shutil.rmtree(folder)


def peak_of(*arguments, **options):
    """The peak resident size of heapdex, in MiB."""
    done = run("/usr/bin/time", "-f", "%M", HEAPDEX, *arguments, **options)
    return int(done.stderr.split()[-1]) / 1024


@pytest.mark.parametrize("suffix", [".hdx", ".profdata"])
def test_threads_and_order_do_not_change_the_bytes_of_raw_runs(tmp_path, fleet, suffix):
    binary, raws = fleet
    heapdex("merge", *raws[:3], "--binary", binary, "-j1", "-o", tmp_path / f"a{suffix}")
    heapdex("merge", *raws[2::-1], "--binary", binary, "-j5", "-o", tmp_path / f"b{suffix}")
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


@pytest.mark.parametrize("flags", [[], ["--combine"], ["--fields=clang"]])
def test_adding_a_run_to_yesterdays_merge_equals_merging_all(tmp_path, flags):
    binary, raws = profiled("branches.c", runs=3)
    heapdex("merge", *raws, "--binary", binary, *flags, "-o", tmp_path / "all.hdx")
    heapdex("merge", *raws[1:], "--binary", binary, *flags, "-o", tmp_path / "sum.hdx")
    heapdex("merge", tmp_path / "sum.hdx", raws[0], "--binary", binary, *flags, "-o",
            tmp_path / "sum.hdx")
    assert (tmp_path / "all.hdx").read_bytes() == (tmp_path / "sum.hdx").read_bytes()


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory would count")
@pytest.mark.parametrize("suffix", [".hdx", ".profdata"])
def test_the_peak_stays_under_the_memory_limit(tmp_path, fleet, suffix):
    binary, raws = fleet
    inputs = [*(4 * raws), "--binary", binary, "-j4"]
    spill = tmp_path / "spill"
    spill.mkdir()
    assert peak_of("merge", *inputs, "-o", tmp_path / f"free{suffix}") > 64
    for limit in 24, 48:
        assert peak_of("merge", *inputs, f"--memory-limit={limit}M", "-o",
                       tmp_path / f"out{suffix}", env={"TMPDIR": spill}) < limit
        assert (tmp_path / f"out{suffix}").read_bytes() == (tmp_path / f"free{suffix}").read_bytes()
    assert not list(spill.iterdir())


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory would count")
def test_a_limit_that_is_too_small_tells_one_that_works(tmp_path, fleet):
    binary, raws = fleet
    command = ["merge", *raws, "--binary", binary, "-o", tmp_path / "out"]
    said = heapdex(*command, "--memory-limit=2M", status=1).stderr
    needed = int(re.search(r"needs at least (\d+)M", said)[1])
    assert peak_of(*command, f"--memory-limit={needed}M") < needed


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory would count")
def test_what_cannot_be_spilled_is_refused_before_it_passes_the_limit(tmp_path):
    frame = "{ Function: 0x%x, LineOffset: 1, Column: 1, IsInlineFrame: false }"
    with open(tmp_path / "wide.yaml", "w") as file:
        file.write("HeapProfileRecords:\n- GUID: f\n  CallSites:\n")
        file.writelines(f"  - Frames: [ {frame % number} ]\n" for number in range(300_000))
    done = run("/usr/bin/time", "-f", "%M", HEAPDEX, "merge", tmp_path / "wide.yaml",
               "--memory-limit=24M", "-o", tmp_path / "out", status=1)
    assert "memory limit of 24M is too small" in done.stderr
    assert int(done.stderr.split()[-1]) < 24 * 1024


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory would count")
def test_no_room_for_spilling_keeps_the_old_output(tmp_path, fleet):
    binary, raws = fleet
    (tmp_path / "out").write_text("old")
    said = heapdex(
        "merge", *raws, "--binary", binary, "--memory-limit=24M", "--failure-mode=warn", "-o",
        tmp_path / "out", status=1, env={"TMPDIR": tmp_path},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))).stderr
    assert f"{tmp_path}: cannot spill to a temporary file" in said and "TMPDIR" in said
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_thousands_of_inputs_need_few_open_files(tmp_path):
    binary, raws = profiled("branches.c")
    heapdex("merge", raws[0], "--binary", binary, "-o", tmp_path / "one.hdx")
    (tmp_path / "list").write_text(1500 * f"{raws[0]}\n{tmp_path / 'one.hdx'}\n")
    heapdex("merge", "-f", tmp_path / "list", "--binary", binary, "--combine", "-j300", "-o",
            tmp_path / "many.hdx",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    heapdex("merge", f"--weighted-input=3000,{raws[0]}", "--binary", binary, "--combine", "-o",
            tmp_path / "weighted.hdx")
    assert (tmp_path / "many.hdx").read_bytes() == (tmp_path / "weighted.hdx").read_bytes()


def test_progress_shows_only_on_a_terminal(tmp_path):
    one = write_profile(tmp_path / "one.yaml", COLD)
    assert "\r" not in heapdex("merge", one, "-o", tmp_path / "out", text=False).stderr.decode()
    # Progress waits a moment before it shows, and so does the first input: opening the pipe
    # returns once the merge has begun.
    os.mkfifo(tmp_path / "slow")
    merge = [HEAPDEX, "merge", "-j1", tmp_path / "slow", one, "-o", tmp_path / "out"]
    with Terminal() as terminal, subprocess.Popen(merge, stderr=terminal.device) as process:
        with open(tmp_path / "slow", "wb") as pipe:
            time.sleep(0.5)
            pipe.write(one.read_bytes())
    assert process.returncode == 0
    assert re.search(r"\r\x1b\[Kheapdex: reading \d+%.*\r\x1b\[Kheapdex: .*2 inputs",
                     terminal.shown)
