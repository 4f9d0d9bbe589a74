"""info, top, diff and check."""

import itertools
import re

import pytest
import rawfile
from reporting import (ANY_LIFETIME, RUN_BYTES, SHOP, SHOP_BYTES, SHOP_COLD, SHOP_COUNT,
                       SHOP_TOTAL, SHOWN_FILE, SHOWN_NAMES, STOCK, by_function, hostile_profile,
                       merged, report)
from terminal import Terminal
from toolbox import DEBUG_FLAGS, heapdex, llvm_merge, profiled, run, workload


@pytest.fixture(scope="module")
def shop():
    return profiled(SHOP.name, runs=2)


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return merged(tmp_path_factory.mktemp("both") / "shop.hdx")


@pytest.fixture(scope="module")
def theirs(shop, tmp_path_factory):
    binary, raws = shop
    return llvm_merge(raws, tmp_path_factory.mktemp("theirs") / "shop.profdata", binary=binary)


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apart")
    return [merged(folder / f"{number}.hdx", runs=[number]) for number in (1, 2)]


def raw_sums(raws):
    """(contexts, bytes), from the bytes of raw files."""
    mibs = [mib for raw in raws for dump in rawfile.read(raw) for mib in dump.mibs]
    return len(mibs), sum(mib.values["TotalSize"] for mib in mibs)


def line_of(text):
    [number] = [number for number, line in enumerate(SHOP.read_text().splitlines(), start=1)
                if text in line]
    return number


def on_terminal(columns, *arguments, **env):
    with Terminal(columns) as terminal:
        heapdex(*arguments, stdout=terminal.device,
                env={"COLUMNS": "", "NO_COLOR": "", "TERM": "xterm", **env})
    return terminal.shown


def test_every_kind_of_input_gives_the_totals_of_the_raw_bytes(shop, both, theirs, tmp_path):
    binary, raws = shop
    full = llvm_merge(raws, tmp_path / "full", "--memprof-full-schema", binary=binary)
    expected = report("info", full, *ANY_LIFETIME)["totals"]
    assert (expected["bytes"], expected["count"]) == (SHOP_TOTAL, SHOP_COUNT)
    assert expected["cold_bytes"] == SHOP_COLD
    left_out = report("info", both)["left_out"]
    assert raw_sums(raws) == (expected["contexts"] + left_out["unsymbolized_contexts"],
                              expected["bytes"] + left_out["unsymbolized_bytes"])
    for files in (raws, [both], [full], [merged(tmp_path / "shop.yaml")]):
        for command in ("info", "top"):
            assert report(command, *files, "--binary", binary, *ANY_LIFETIME)["totals"] == expected
    assert report("top", theirs, *ANY_LIFETIME)["totals"] == {**expected, "accesses": None}


@pytest.mark.slow
def test_the_workload_has_the_same_totals_in_every_format(tmp_path):
    binary, raws = workload(1)
    info = report("info", *raws, "--binary", binary)
    totals, left_out = info["totals"], info["left_out"]
    assert raw_sums(raws) == (totals["contexts"] + left_out["unsymbolized_contexts"],
                              totals["bytes"] + left_out["unsymbolized_bytes"])
    rankings = []
    for output, *flags in ([tmp_path / "w.hdx"], [tmp_path / "w.llvm", "--memprof-full-schema"]):
        heapdex("merge", *raws, "--binary", binary, *flags, "-o", output)
        top = report("top", output, "--binary", binary)
        assert top["totals"] == totals
        assert sum(row["bytes"] for row in top["rows"]) == totals["bytes"]
        assert not [row for row in top["rows"] if row["function"].startswith("_Z")]
        rankings.append(top["rows"])
    assert rankings[0] == rankings[1]


def clang_classes(profile, *flags):
    """The class of the call of new[] in each function."""
    code = run("clang++-22", *DEBUG_FLAGS, f"-fmemory-profile-use={profile}", *flags, "-S",
               "-emit-llvm", SHOP, "-o", "-").stdout
    hints = dict(re.findall(r'^attributes (#\d+) = .*"memprof"="(\w+)"', code, re.M))
    return {name: "mixed" if "!memprof" in call[2] else hints[call[1]]
            for name, body in re.findall(r"^define [^@]*@(\w+)(.*?)^}", code, re.M | re.S)
            if (call := re.search(r"@_Znam\(.*\) (#\d+)(.*)", body))}


@pytest.mark.parametrize("ours, clangs, kinds", [
    ([], [], {"notcold"}),
    (ANY_LIFETIME, ["-memprof-ave-lifetime-cold-threshold=0"], {"cold", "notcold", "mixed"}),
    ([*ANY_LIFETIME, "--cold-density", 100000],
     ["-memprof-ave-lifetime-cold-threshold=0",
      "-memprof-lifetime-access-density-cold-threshold=100000"], {"cold"}),
])
def test_classes_are_those_that_clang_assigns(both, theirs, ours, clangs, kinds):
    expected = clang_classes(theirs, *(word for flag in clangs for word in ("-mllvm", flag)))
    assert len(expected) == 8 and set(expected.values()) == kinds
    assert expected.items() <= by_function(report("top", both, *ours), "class").items()


@pytest.mark.parametrize("cold_size, kind", [(101, "cold"), (100, "notcold"), (99, "notcold")])
def test_the_largest_run_of_a_stack_decides_its_class_as_for_clang(shop, tmp_path, cold_size, kind):
    runs = []
    for raw, (size, lifetime) in itertools.product(shop[1], [(cold_size, 10**6), (100, 0)]):
        [dump] = rawfile.read(raw)
        for mib in dump.mibs:
            mib.values.update(AllocCount=1, TotalSize=size, TotalLifetime=lifetime,
                              TotalLifetimeAccessDensity=0)
        runs.append(rawfile.write(tmp_path / f"run{len(runs)}", dump))
    heapdex("merge", *runs, "--binary", shop[0], "-o", tmp_path / "out")
    expected = clang_classes(tmp_path / "out")
    assert set(expected.values()) == {kind}
    ours = by_function(report("top", *runs, "--binary", shop[0]), "class")
    assert expected.items() <= ours.items()


def test_hot_classes_are_those_that_clang_assigns(both, theirs):
    expected = clang_classes(theirs, "-mllvm", "-memprof-use-hot-hints")
    assert expected["scratch"] == "hot"
    assert expected.items() <= by_function(report("top", both, "--hot-hints"), "class").items()


def test_info_describes_the_file(shop, both, theirs):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", shop[0]).stdout)[1]
    for path, described in [(both, ("hdx", 2, None, 2)), (theirs, ("llvm", 3, 13, 1))]:
        info = report("info", path)
        assert tuple(map(info.get, ["format", "version", "container_version", "runs"])) == described
        assert sum(section["bytes"] for section in info["sections"]) == path.stat().st_size
        assert info["traits"]["runs_guessed"] == (path == theirs)
        assert ("a guess" in heapdex("info", path).stdout) == (path == theirs)
    assert build_id in report("info", both)["build_ids"]
    assert build_id in heapdex("info", both).stdout
    shown = run("llvm-profdata-22", "show", "--memory", theirs).stdout
    assert report("info", theirs)["records"] == shown.count("- GUID:")


def test_info_says_why_nothing_is_cold_and_its_flags_make_clang_find_some(both, theirs):
    assert "lifetime of 200 s, and the longest is" in heapdex("info", both).stdout
    strictest, *_, loosest = report("info", both)["cold"]
    assert (strictest["cold_lifetime"], strictest["bytes"]) == (200, 0)
    assert (loosest["cold_lifetime"], loosest["bytes"]) == (0, SHOP_COLD)
    assert clang_classes(theirs, *loosest["clang_flags"].split())["archive"] == "cold"


def test_every_report_warns_of_a_pruned_profile(shop, tmp_path):
    pruned = merged(tmp_path / "p.hdx", "--prune", "--combine", "--cold-lifetime", 3)
    for command in (["info"], ["top"], ["diff", pruned], ["check", "--against", shop[0]],
                    ["export", "--format", "csv"]):
        assert "was pruned" in heapdex(*command, pruned).stderr
    info = report("info", pruned)
    assert info["pruned_at"]["cold_lifetime"] == 3 and info["traits"]["combined"]
    assert "at a lifetime of 3 s" in heapdex("info", pruned).stdout


def test_an_explicit_entry_counts_once(tmp_path):
    (tmp_path / "p.yaml").write_text("""---
HeapProfileRecords:
  - GUID: owner
    AllocSites:
      - Callstack:
          - { Function: a, LineOffset: 1, Column: 2, IsInlineFrame: true }
          - { Function: b, LineOffset: 3, Column: 4, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 2, TotalSize: 50 }
""")
    for command in ("info", "top"):
        totals = report(command, tmp_path / "p.yaml")["totals"]
        assert (totals["contexts"], totals["bytes"], totals["class"]) == (1, 50, None)


def test_top_blames_the_first_frame_outside_the_library(both):
    top = report("top", both)
    assert by_function(top) == SHOP_BYTES
    assert [row["bytes"] for row in top["rows"]] == sorted(SHOP_BYTES.values(), reverse=True)
    assert by_function(top, "line")[STOCK] == line_of("items.reserve")
    assert by_function(top, "file")[STOCK].endswith("shop.cpp")
    assert by_function(top, "share")["archive"] == pytest.approx(600000 / SHOP_TOTAL)
    innermost = by_function(report("top", both, "--innermost"))
    assert innermost["xmalloc"] == 1400 and "wrapped" not in innermost
    wrapped = by_function(report("top", both, "--wrappers", "^buffer$"))
    assert (wrapped["idle"], wrapped["busy"]) == (14000, 6000)
    assert "store::Shelf<long>::stock(unsigned long)" in by_function(
        report("top", both, "--full-names"))


@pytest.mark.parametrize("by, key", [("count", "count"), ("lifetime", "lifetime_ms"),
                                     ("accesses", "accesses"), ("cold", "cold_bytes")])
def test_top_ranks_by_any_measure(both, by, key):
    top = report("top", both, "--by", by, *ANY_LIFETIME)
    amounts = [row[key] for row in top["rows"]]
    assert amounts == sorted(amounts, reverse=True) and sum(amounts) == top["totals"][key]


def test_top_groups_by_function_or_context(both):
    functions = report("top", both, "--group", "function")
    assert by_function(functions, "line")["archive"] == line_of("void archive")
    contexts = report("top", both, "--group", "context", "--focus", "^buffer$", *ANY_LIFETIME)
    assert [([frame["function"] for frame in row["stack"]], row["bytes"], row["class"])
            for row in contexts["rows"]] == [(["buffer", "idle", "main"], 14000, "cold"),
                                             (["buffer", "busy", "main"], 6000, "notcold")]


def test_filters_look_at_every_frame(both):
    assert by_function(report("top", both, "--focus", "idle|restock")) == {
        "buffer": 14000, STOCK: 16000}
    assert by_function(report("top", both, "--focus", "buffer", "--ignore", "idle")) == {
        "buffer": 6000}
    assert report("top", both, "--ignore", r"shop\.cpp$")["rows"] == []
    assert "bad regular expression" in heapdex("top", both, "--focus", "(", status=2).stderr


def test_a_filter_may_name_a_line(both):
    line = line_of("items.reserve")
    assert by_function(report("top", both, "--focus", f"shop.cpp:{line}")) == {STOCK: 16000}
    assert report("top", both, "--focus", f"shop.cpp:{line // 10}")["rows"] == []


def test_every_report_tells_of_the_bytes_that_had_no_stack(shop, both):
    lost = raw_sums(shop[1])[1] - SHOP_TOTAL
    assert report("top", both)["left_out_bytes"] == lost > 1000
    for command in ["top"], ["diff", both], ["check", "--against", shop[0]]:
        assert f"Another {lost / 1000:.3g} kB" in heapdex(*command, both).stdout
    assert f"{lost / 1000:.3g} kB had no stack" in heapdex("export", both, "--format=csv").stderr


def test_rows_never_look_the_same(tmp_path):
    source, profile = tmp_path / "a.cpp", tmp_path / "a.hdx"
    source.write_text("template <int n> char *make() { return new char[n]; }\n"
                      "int main() { make<40>(); make<30>();\n"
                      "new char[20]; new char[10]; }\n")
    run("clang++-22", "-g", source, "-o", tmp_path / "a")
    heapdex("record", "-o", profile, "--", tmp_path / "a")
    rows = heapdex("top", profile, "--focus", "^main").stdout.splitlines()[-4:]
    assert sorted(row.split()[4:] for row in rows) == sorted([
        ["make<>", "#1", "a.cpp:1"], ["make<>", "#2", "a.cpp:1"], ["main", "a.cpp:3:1"],
        ["main", "a.cpp:3:15"]])


def test_a_binary_names_the_functions_of_an_llvm_file(shop, theirs):
    assert by_function(report("top", theirs, "--binary", shop[0])) == SHOP_BYTES
    nameless = heapdex("top", theirs)
    assert "--binary" in nameless.stderr and re.search(r"600 kB.* 0x[0-9a-f]{16}", nameless.stdout)
    assert "cannot tell accesses" in heapdex("top", theirs, "--by", "accesses", status=1).stderr


@pytest.mark.parametrize("columns", [50, 80])
def test_top_fits_the_terminal_and_respects_no_color(both, columns):
    arguments = ["top", both, "--full-names", "--innermost", "-n", 5]
    plain = on_terminal(columns, *arguments, NO_COLOR="1")
    assert "\x1b" not in plain and "..." in plain and "and 5 more" in plain
    assert max(map(len, plain.splitlines())) <= columns
    coloured = on_terminal(columns, *arguments)
    assert coloured != plain and re.sub(r"\x1b\[\d+m", "", coloured) == plain
    assert "\x1b" not in heapdex(*arguments).stdout


def test_hostile_names_stay_text(tmp_path):
    profile = hostile_profile(tmp_path)
    top = report("top", profile)
    assert by_function(top) == {name: 1000 + i for i, name in enumerate(SHOWN_NAMES)}
    assert all(row["file"].endswith(SHOWN_FILE) for row in top["rows"])
    other = merged(tmp_path / "shop.hdx")
    for command in (["top"], ["diff", other], ["check", "--against", profiled(SHOP.name)[0]]):
        text = heapdex(*command, profile, text=False).stdout.decode("utf-8")
        assert all(line.isprintable() for line in text.split("\n"))
        assert all(name in text for name in SHOWN_NAMES)


def test_diff_tells_each_kind_of_change(apart):
    diff = report("diff", *apart, *ANY_LIFETIME)
    assert [(row["function"], row["change"], row["delta"]) for row in diff["rows"]] == [
        ("growing", "grew", 2000), ("shrinking", "shrank", -900), ("second_only", "appeared", 500),
        ("first_only", "vanished", -300), ("fickle", "unchanged", 0)]
    assert [(row["before"]["class"], row["after"]["class"])
            for row in diff["rows"] if row["changed_class"]] == [("cold", "notcold")]
    text = heapdex("diff", *apart, *ANY_LIFETIME, "-n", 1).stdout
    assert re.search(r"\+2 kB +grew .* growing", text)
    assert re.search(r"cold +notcold .* fickle", text)
    contexts = report("diff", *apart, *ANY_LIFETIME, "--group", "context")
    assert by_function(contexts, "delta") == by_function(diff, "delta")


def test_diff_compares_per_run(apart, tmp_path):
    thrice = merged(tmp_path / "thrice.hdx", runs=[1, 1, 1])
    assert report("diff", apart[0], thrice, "--max-growth", 0)["rows"] == []


def test_diff_says_what_it_assumes_of_an_llvm_file(apart, tmp_path):
    thrice = merged(tmp_path / "thrice.profdata", runs=[1, 1, 1])
    assumed = heapdex("diff", apart[0], thrice)
    assert "1 run, assumed" in assumed.stdout and "--runs-after" in assumed.stderr
    assert report("diff", apart[0], thrice)["growth"] == 2
    told = heapdex("diff", apart[0], thrice, "--runs-after", 3)
    assert "0 grew, 0 shrank, 0 appeared, 0 vanished" in told.stdout and not told.stderr


def test_diff_fails_past_a_growth(apart):
    before, after = (sum(run.values()) for run in RUN_BYTES)
    growth = 100 * (after - before) / before
    heapdex("diff", *apart, "--max-growth", f"{growth + 0.001}%")
    assert "grew by" in heapdex("diff", *apart, "--max-growth", growth - 0.001, status=1).stderr
    heapdex("diff", *reversed(apart), "--max-growth", 0)


def rebuilt(folder, *edits, flags=()):
    """shop.cpp, edited and built without instrumentation."""
    source = SHOP.read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    (folder / "shop.cpp").write_text(source)
    run("clang++-22", *DEBUG_FLAGS, *flags, folder / "shop.cpp", "-o", folder / "shop")
    return folder / "shop"


@pytest.mark.parametrize("flags", [[], ["-gsplit-dwarf"], ["-gz=zstd", "-fuse-ld=lld-22"]])
def test_check_is_not_misled_by_functions_that_only_moved(both, tmp_path, flags):
    moved = rebuilt(tmp_path, ("#include <vector>\n", "#include <vector>\n\n\n"), flags=flags)
    check = report("check", both, "--against", moved, "--min-match", 100)
    assert check["rows"] == [] and check["bytes"]["matching"] == SHOP_TOTAL


def test_check_finds_the_functions_that_lose_their_hints(both, theirs, tmp_path):
    newer = rebuilt(tmp_path, ("void archive()\n{\n", "void archive()\n{\n\n"),
                    ("finish(buffer(7000)", " finish(buffer(7000)"), ("scratch", "scribble"))
    code = run("clang++-22", *DEBUG_FLAGS, f"-fmemory-profile-use={theirs}", "-mllvm",
               "-memprof-ave-lifetime-cold-threshold=0", "-S", "-emit-llvm",
               tmp_path / "shop.cpp", "-o", "-").stdout
    hinted = re.findall(r'^attributes (#\d+) = .*"memprof"', code, re.M)
    assert hinted and re.search(r"@_Znam\(i64 noundef 100000\) (#\d+)", code)[1] not in hinted

    check = report("check", both, "--against", newer)
    assert [(row["function"], row["cause"], row["stale_bytes"]) for row in check["rows"]] == [
        ("archive", "changed", 600000), ("scratch", "missing", 128000), ("idle", "changed", 14000)]
    assert check["bytes"]["matching"] == SHOP_TOTAL - 742000
    assert check["site_bytes"]["matching"] == SHOP_TOTAL - 728000
    assert check["call_sites"]["total"] - check["call_sites"]["matching"] == 3
    nameless = report("check", theirs, "--against", newer)
    assert nameless["bytes"] == check["bytes"] and nameless["rows"][0]["function"] == "archive"

    share = 100 * (SHOP_TOTAL - 742000) / SHOP_TOTAL
    passed = heapdex("check", both, "--against", newer, "--min-match", share - 0.01)
    assert "3 functions went stale" in passed.stdout
    heapdex("check", both, "--against", newer, "--min-match", share + 0.01, status=1)


def test_check_refuses_a_build_without_debug_info(shop, both, tmp_path):
    run("strip", shop[0], "-o", tmp_path / "stripped")
    assert "stripped" in heapdex("check", both, "--against", tmp_path / "stripped", status=1).stderr
    assert "check against" in heapdex("check", both, status=2).stderr


def test_diff_writes_what_its_outputs_name_says(both, tmp_path):
    for name, flags in ("out.txt", []), ("out.json", ["--json"]):
        heapdex("diff", both, both, "-o", tmp_path / name)
        assert (tmp_path / name).read_text() == heapdex("diff", both, both, *flags).stdout
    for words in ["out.pprof"], ["out.html", "--json"]:
        assert "does not fit" in heapdex("diff", both, both, "-o", *words, status=2,
                                         cwd=tmp_path).stderr
