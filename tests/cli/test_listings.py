"""show, overlap and order beside llvm-profdata 22, over random inputs and flags."""

import random
import re

import pytest

import profraw
from counting import FRONT_END, IR, SOURCE, TEXT, counted
from toolbox import BUILD, ROOT, SANITIZED, profiled, run, run_profiled
from yaml_profiles import record, save

OURS = BUILD / "bin" / "profdata-merge"
LLVM = "llvm-profdata-22"
SWITCHES = """--all-functions --counts --ic-targets --memop-sizes --show-vtables --showcs
    --list-below-cutoff --detailed-summary --binary-ids --profile-version --hot-func-list
    --temporal-profile-traces --instr --show-prof-sym-list""".split()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(*words):
    expected = run(LLVM, *words).stdout
    assert run(OURS, *words).stdout.splitlines(True) == expected.splitlines(True), words
    return expected


def show_flags(rng):
    flags = [flag for flag in SWITCHES if rng.random() < (0.15 if "-below" in flag or "cs" in flag
                                                          else 0.5)]
    rare = ["--text", "--covered", f"--function={rng.choice(['f1', 'a', 'main', '_Z'])}",
            f"--value-cutoff={rng.choice([1, 50, 10**6])}", f"-topn={rng.choice([1, 3, 1000])}",
            "--detailed-summary-cutoffs=999999,5,500000", f"--topn={rng.randrange(9)}"]
    return flags + [flag for flag in rare if rng.random() < 0.25]


def count(rng):
    return rng.choice([0, 0, 1, 7, 7, rng.randrange(100), rng.randrange(2**40)])


def function_text(shape_seed, rng, name, names, is_ir):
    """Functions of one name and seed mostly have the same shape, whatever they count."""
    shape = random.Random(f"{shape_seed} {name} {rng.random() < 0.1}")
    counters = [count(rng) for _ in range(shape.randint(1, 4) + (rng.random() < 0.05))]
    if rng.random() < 0.05:
        counters = [rng.choice([2**64 - 1, 2**64 - 2]), 0]
    is_sensitive = is_ir and shape.random() < 0.2
    lines = [name, is_sensitive << 60 | shape.randrange(2**59), len(counters), *counters]
    if shape_seed % 3 == 0:  # LLVM gives a record without a bitmap that of the one before
        lines += ["$2", hex(rng.randrange(256)), "0x1"]
    kinds = sorted(shape.sample(range(3), shape.randint(0, 3)))
    lines += [len(kinds)] if kinds else []
    for kind in kinds:
        sites = shape.randint(1, 3)
        lines += [kind, sites]
        for _ in range(sites):
            values = rng.sample([names[:4] + ["gone"], range(6), ["vt1", "vt2", "vt3"]][kind],
                                rng.randint(0, 3))
            lines += [len(values), *(f"{value}:{count(rng)}" for value in values)]
    return "".join(f"{line}\n" for line in lines) + "\n"


def random_text(seed, variant=0):
    shape, rng = random.Random(seed), random.Random(f"{seed} {variant}")
    is_ir = shape.random() < 0.7
    names = [f"{shape.choice(['', '', 'a.c;'])}f{number}" for number in range(shape.randint(4, 40))]
    text = shape.choice([":ir\n", ":csir\n", ":ir\n:entry_first\n"]) if is_ir else ""
    if shape.random() < 0.5:
        traces = [rng.sample(names, rng.randint(1, 4)) for _ in range(3)]
        text += ":temporal_prof_traces\n3\n5\n" + "".join(
            f"{rng.randint(1, 3)}\n{','.join(trace)}\n" for trace in traces)
    return text + "".join(function_text(seed, rng, name, names, is_ir)
                          for name in rng.sample(names, len(names) * 9 // 10))


@pytest.mark.parametrize("seed", range(12))
def test_show_prints_what_llvm_does_for_text_and_indexed_counters(seed, tmp_path):
    rng = random.Random(seed)
    (tmp_path / "text").write_text(random_text(seed) + random_text(seed).partition("\n\n")[2])
    run(LLVM, "merge", "text", "--keep-vtable-symbols", "-o", "indexed")
    for name in 4 * ["text", "indexed"]:
        assert_same("show", name, *show_flags(rng))


@pytest.mark.parametrize("flags", [
    FRONT_END, FRONT_END + ["-fcoverage-mcdc"], IR + ["-mllvm", "-enable-vtable-value-profiling"],
    IR + ["-mllvm", "-pgo-temporal-instrumentation"], IR + ["-mllvm", "-pgo-block-coverage"],
], ids=lambda flags: flags[-1])
def test_show_prints_what_llvm_does_for_raw_counters(flags, tmp_path):
    rng = random.Random(flags[-1])
    _, raws = counted(*flags)
    assert "main" in assert_same("show", raws[0], "--all-functions", "--counts", "--ic-targets",
                                 "--show-vtables", "--memop-sizes", "--temporal-profile-traces")
    for _ in range(6):
        assert_same("show", rng.choice(raws), *show_flags(rng))
    assert_same("overlap", *raws[:2], "--value-cutoff=1")


def test_the_profiles_of_one_raw_file_are_not_added_up(tmp_path):
    functions = [profraw.Function(name, 1, [number, 2]) for number, name in enumerate("zay")]
    (tmp_path / "raw").write_bytes(2 * profraw.profile(functions))
    assert "Total functions: 6" in assert_same("show", "raw", "--all-functions")


def test_show_reads_a_pipe_and_writes_a_file(tmp_path):
    (tmp_path / "text").write_text(random_text(1))
    run(OURS, "show", "-", "--hot-func-list", "-o", "out", input=random_text(1))
    assert (tmp_path / "out").read_text() == run(LLVM, "show", "text", "--hot-func-list").stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_show_tells_what_debug_info_describes(level):
    run("clang++-22", level, "-g", *IR, "-mllvm", "-profile-correlate=debug-info", "-mllvm",
        "-disable-vp", SOURCE)
    for flags in [], ["--show-format=yaml"], ["--detailed-summary", "--show-prof-sym-list"]:
        assert_same("show", "--debug-info", "a.out", *flags)


@pytest.mark.parametrize("seed", range(12))
def test_overlap_prints_what_llvm_does(seed, tmp_path):
    rng = random.Random(seed)
    for variant, name in enumerate(["base", "test"]):
        (tmp_path / name).write_text(random_text(seed, variant))
        run(LLVM, "merge", name, "-o", f"{name}.profdata")
    for _ in range(4):
        flags = [flag for flag in ["--cs", "--function=f1", f"--value-cutoff={count(rng)}"]
                 if rng.random() < 0.4]
        assert_same("overlap", *(name + rng.choice(["", ".profdata"]) for name in ["base", "test"]),
                    *flags)


def without_addresses(listing):
    return re.sub(r"AccessHistogram: +\d+", "", listing).splitlines()


@pytest.mark.parametrize("source", ["shop.cpp", "branches.c", "two_sites.c"])
def test_show_prints_what_llvm_does_for_heap_profiles(source, tmp_path):
    binary, [raw] = profiled(source)
    (tmp_path / "twice").write_bytes(2 * raw.read_bytes())
    for name in raw, "twice":
        assert_same("show", "--memory", name, "--profiled-binary", binary)
    for flags in ["--memprof-version=2"], ["--memprof-full-schema"], ["--memprof-version=4"]:
        run(LLVM, "merge", raw, "--profiled-binary", binary, *flags, "-o", "indexed")
        assert_same("show", "--memory", "indexed")


def test_show_lists_the_histograms_of_a_raw_heap_profile(tmp_path):
    binary, _ = profiled("two_sites.c", "-mllvm", "-memprof-histogram")
    raw = run_profiled(binary, tmp_path / "raw")
    words = ["show", "--memory", raw, "--profiled-binary", binary]
    ours = run(OURS, *words).stdout
    assert "AccessHistogramValues" in ours
    assert without_addresses(ours) == without_addresses(run(LLVM, *words).stdout)


def test_show_lays_out_callees_and_data_access_as_llvm_does(tmp_path):
    entry = record("f", line=2**32 - 1)
    entry["CallSites"][0]["CalleeGuids"] = list("abcdefghij")
    entry["CallSites"][0]["Frames"][0].update(LineOffset=2**32 - 1, Column=100000)
    save(tmp_path / "in", entry, KnownColdSymbols=["z", "a b", "it's", "true", "1", "a$b"],
         KnownColdStrHashes=[2**64 - number for number in range(1, 9)], SampledRecords=[
             {"Symbol": "s", "AccessCount": 1, "Locations": [{"FileName": "/a/b.c", "Line": 2}]},
             {"Symbol": "b", "AccessCount": 1}, {"Hash": 7, "AccessCount": 9}])
    run(LLVM, "merge", "in", "--memprof-version=4", "-memprof-ave-lifetime-cold-threshold=0",
        "-memprof-lifetime-access-density-cold-threshold=2", "-o", "indexed")
    assert "Total cold contexts: 1" in assert_same("show", "--memory", "indexed")


def traces_text(traces, names):
    return (f":ir\n:temporal_prof_traces\n{len(traces)}\n{len(traces)}\n"
            + "".join(f"1\n{','.join(trace)}\n" for trace in traces)
            + "".join(f"{name}\n1\n1\n1\n" for name in names))


def page_faults(order, traces):
    page = {name: number // 32 for number, name in enumerate(order)}
    area = 0
    for trace in traces:
        touched = set()
        for name in filter(page.__contains__, trace):
            touched.add(page[name])
            area += len(touched)
    return area


@pytest.mark.parametrize("seed", range(4))
def test_an_order_has_no_more_page_faults_than_llvms(seed, tmp_path):
    rng = random.Random(seed)
    names = [f"f{number}" for number in range(2000)]
    modules = [(names[start:start + 50], rng.random(), rng.choice([0.98, 0.6, 0.2]))
               for start in range(0, len(names), 50)]
    traces = [[name for module, _, chance in sorted(modules, key=lambda m: rng.gauss(m[1], 0.1))
               if rng.random() < chance for name in module if rng.random() < 0.9]
              for _ in range(40)]
    (tmp_path / "in").write_text(traces_text(traces, names))
    ours, theirs = (run(tool, "order", "in", "--num-test-traces=10").stdout.splitlines()
                    for tool in (OURS, LLVM))
    assert sorted(ours[2:]) == sorted(theirs[2:]) and ours[0] == theirs[0]
    area = page_faults(ours[3:], traces[-10:])
    assert ours[1] == f"# Total area under the page fault curve: {area:e}"
    assert area <= page_faults(theirs[3:], traces[-10:])


@pytest.mark.parametrize("traces", [[], [["c", "a.c;b", "a"]], 3 * [["b", "a"]]])
def test_a_plain_order_is_llvms(traces, tmp_path):
    (tmp_path / "in").write_text(traces_text(traces, ["a", "b", "a.c;b", "c"]))
    run(OURS, "merge", "in", "-o", "indexed")
    assert_same("order", "in")
    assert_same("order", "indexed")


def test_one_long_trace_is_its_own_order(tmp_path):
    names = [f"f{number}" for number in random.Random(1).sample(range(1000), 1000)]
    (tmp_path / "in").write_text(traces_text([names], names))
    assert run(OURS, "order", "in").stdout.splitlines()[2:] == names


@pytest.mark.parametrize("form", ["text", "indexed", "raw", "traces", "raw heap", "indexed heap"])
def test_neither_damage_nor_a_lack_of_memory_goes_astray(form, tmp_path):
    binary, [heap] = profiled("two_sites.c")
    names = [f"f{number}" for number in range(70)]
    (tmp_path / "text").write_text(TEXT)
    (tmp_path / "traces").write_text(traces_text([names, names[::-2]], names))
    run(LLVM, "merge", "text", heap, "--profiled-binary", binary, "-o", "indexed")
    words = {"raw": ["counters", counted(*IR, "-mllvm", "-pgo-temporal-instrumentation")[1][0]],
             "raw heap": ["heap", heap, binary], "indexed heap": ["heap", "indexed"]}
    done = run(BUILD / "bin" / "listings-probe", *words.get(form, ["counters", form]))
    assert min(map(int, done.stdout.split())) > 10


def test_the_largest_counts_of_a_large_file_take_little_memory(tmp_path):
    peaks = []
    for functions in 10_000, 100_000:
        run(ROOT / "bench/workload/make-huge-counters", "runs", "--files=1", "--kind=pgo",
            f"--functions={functions}")
        run(OURS, "merge", "runs", "-o", "indexed")
        peaks.append(max(int(run("/usr/bin/time", "-f%M", OURS, "show", "-topn=100", name).stderr)
                         for name in ("runs/run00000.profraw", "indexed")))
    assert SANITIZED or peaks[1] - peaks[0] < 3000
