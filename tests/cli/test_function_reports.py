"""info, top, diff, export and show on counters and samples."""

import csv
import io
import json
import random
import re

import pytest
from counting import FRONT_END, IR, SOURCE, counted
from function_profiles import (PARSE, RENDER, SAMPLES, SHOP, SHOP_CALLS, SHOP_TOTAL, counters,
                               llvm_similarity, llvm_thresholds, random_counters, random_samples,
                               write)
from reporting import SHOP_BYTES, by_function, merged, report
from toolbox import heapdex, run

COUNTS = {"app::Parser::parse": 900100, "app::render<>": 45000, "helper": 2000, "rare": 1}
CONTEXTS = f"""[main:3 @ {PARSE}]:700:7
 1: 700
[main:3 @ {PARSE}:2.1 @ helper]:200:2
 1: 200
[helper]:100:1
 1: 100
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return counters(tmp_path_factory.mktemp("shop") / "shop.profdata", SHOP, SHOP_CALLS)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write(tmp_path_factory.mktemp("samples") / "shop.prof", SAMPLES)


@pytest.fixture(scope="module")
def both(shop, tmp_path_factory):
    return merged(tmp_path_factory.mktemp("both") / "both.profdata", shop, runs=(1, 2))


def ranked(result, key="count"):
    return [(row["function"], row[key]) for row in result["rows"]]


def folded(*arguments):
    lines = heapdex("export", "--format", "folded", *arguments).stdout.splitlines()
    return {stack: int(amount) for stack, amount in (line.rsplit(" ", 1) for line in lines)}


def test_info_tells_what_ran_and_the_thresholds_of_clang(shop):
    facts = report("info", shop)
    assert facts["totals"] is None and facts["samples"] is None
    pgo = facts["pgo"]
    assert [pgo[key] for key in ("functions", "functions_run", "counters", "counters_run")] == [
        5, 4, 9, 6]
    assert (pgo["hot_threshold"], pgo["cold_threshold"]) == llvm_thresholds(shop)
    text = heapdex("info", shop).stdout
    assert "5, of which 4 ran (80.0%)" in text and "9, of which 6 ran (66.6%)" in text


def test_info_lists_the_build_ids_of_counters(tmp_path):
    binary, raws = counted(*FRONT_END)
    [build_id] = re.findall(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)
    heapdex("merge", *raws, "-o", tmp_path / "all.profdata")
    for path in (raws[0], tmp_path / "all.profdata"):
        assert report("info", path)["build_ids"] == [build_id]
        assert build_id in heapdex("info", path).stdout


def test_info_on_samples(samples, tmp_path):
    run("llvm-profdata-22", "merge", "--sample", "--extbinary", "--use-md5",
        "--gen-partial-profile",
        samples, "-o", tmp_path / "md5.afdo")
    for path, kinds in ((samples, []), (tmp_path / "md5.afdo", ["MD5 names", "partial"])):
        facts = report("info", path)["samples"]
        assert facts["kinds"] == ["lines", *kinds]
        assert [facts[key] for key in ("functions", "total_count", "max_count", "lines",
                                       "inlined_calls", "inline_depth")] == [3, 14000, 6000, 7, 2,
                                                                             2]
        assert (facts["hot_threshold"], facts["cold_threshold"]) == llvm_thresholds(path,
                                                                                    "--sample")
    assert "with 57.1% of the samples" in heapdex("info", samples).stdout


def test_top_ranks_counters_by_each_measure(shop):
    result = report("top", shop)
    assert ranked(result) == list(COUNTS.items())
    assert result["rows"][0]["share"] == pytest.approx(900100 / SHOP_TOTAL)
    assert [row["class"] for row in result["rows"]] == ["hot", "hot", "warm", "cold"]
    assert [result["rows"][2][key] for key in ("symbol", "file")] == ["util.c;helper", "util.c"]
    assert ranked(report("top", shop, "--by", "entries", "-n", 2), "entries") == [
        ("app::render<>", 5000), ("helper", 2000)]
    assert ranked(report("top", shop, "--by", "block", "--full-names", "-n", 2), "max_count") == [
        ("app::Parser::parse()", 900000), ("app::render<int>(int)", 40000)]


def test_top_filters_by_shown_name_and_file(shop):
    assert ranked(report("top", shop, "--focus", "^app::", "--ignore", "Parser")) == [
        ("app::render<>", 45000)]
    assert ranked(report("top", shop, "--focus", r"util\.c")) == [("helper", 2000)]


def test_top_lists_lopsided_indirect_calls(shop, samples, tmp_path):
    for path, expected in ((shop, ["app::Parser::parse", "0", 100, 2, "app::render<>", 90]),
                           (samples, ["main", "2", 1500, 2, "app::render<>", 1400])):
        [call] = report("top", path)["indirect_calls"]
        assert [call[key] for key in ("function", "site", "count", "targets", "target",
                                      "target_count")] == expected
    assert re.search(r"100 +2 +90.0% +app::render<> +app::Parser::parse",
                     heapdex("top", shop).stdout)
    even = counters(tmp_path / "even.profdata", SHOP, {PARSE: {RENDER: 50, "rare": 50}})
    assert report("top", even)["indirect_calls"] == []


def test_top_ranks_samples_with_and_without_what_is_inlined(samples):
    assert ranked(report("top", samples)) == [("main", 10000), ("app::render<>", 3000),
                                              ("helper", 1000)]
    assert ranked(report("top", samples, "--by", "self"), "self_count") == [
        ("app::render<>", 3000), ("main", 2000), ("helper", 1000)]


def test_the_contexts_of_a_function_add_up_or_have_rows_and_stacks(tmp_path):
    path = write(tmp_path / "contexts.prof", CONTEXTS)
    assert ranked(report("top", path)) == [("app::Parser::parse", 700), ("helper", 300)]
    rows = report("top", path, "--group", "context")["rows"]
    assert [(row["context"], row["function"]) for row in rows] == [
        ("main:3", "app::Parser::parse"), ("main:3 @ app::Parser::parse:2.1", "helper"),
        (None, "helper")]
    assert folded(path) == {"main;app::Parser::parse": 700, "main;app::Parser::parse;helper": 200,
                            "helper": 100}


def test_the_first_counter_of_ir_is_not_taken_for_the_entries():
    raw = counted(*IR)[1][0]
    assert report("top", raw)["rows"][0]["entries"] is None
    assert "-pgo-instrument-entry" in heapdex("top", raw, "--by", "entries", status=1).stderr
    for flags in (FRONT_END, [*IR, "-mllvm", "-pgo-instrument-entry"]):
        assert by_function(report("top", counted(*flags)[1][0]), "entries")["decide"] == 1000


def test_context_sensitive_counters_are_not_added_to_the_others(tmp_path):
    first, raw, both = (tmp_path / name for name in ("first.profdata", "cs.profraw", "both"))
    heapdex("merge", counted(*IR)[1][0], "-o", first)
    run("clang++-22", "-O1", f"-fprofile-use={first}", "-fcs-profile-generate", SOURCE,
        "-o", tmp_path / "second")
    run(tmp_path / "second", 2, env={"LLVM_PROFILE_FILE": raw})
    heapdex("merge", first, raw, "-o", both)
    assert report("top", both)["rows"] == report("top", first)["rows"]
    assert report("top", both, "--cs")["rows"] == report("top", raw)["rows"] != []


@pytest.mark.parametrize("seed", range(4))
def test_random_counters_rank_and_compare_as_arithmetic_and_llvm_say(seed, tmp_path):
    rng = random.Random(seed)
    sides = [random_counters(rng), random_counters(rng)]
    paths = [counters(tmp_path / f"{at}.profdata", side) for at, side in enumerate(sides)]
    expected = sorted((-sum(counts), name) for (name, _), counts in sides[0].items() if any(counts))
    for limit in (0, 1, 7):
        assert ranked(report("top", paths[0], "-n", limit)) == [
            (name, -count) for count, name in expected[:limit or None]]

    result = report("diff", *paths)
    assert result["similarity"] == pytest.approx(llvm_similarity(*paths), abs=6e-6)
    for key, side in zip(("before", "after"), sides):
        assert sorted((row["function"], row[key]["count"]) for row in result["rows"]
                      if row[key]["count"]) == sorted(
            (name, sum(counts)) for (name, _), counts in side.items() if any(counts))
    deltas = [abs(row["delta"]) for row in result["rows"]]
    assert deltas == sorted(deltas, reverse=True)


@pytest.mark.parametrize("seed", range(4))
def test_random_samples_fold_and_compare_as_arithmetic_and_llvm_say(seed, tmp_path):
    rng = random.Random(seed)
    (text, stacks), (other, _) = random_samples(rng), random_samples(rng)
    paths = [write(tmp_path / "a.prof", text), write(tmp_path / "b.prof", other)]
    assert folded(paths[0]) == {";".join(stack): count for stack, count in stacks.items()}
    assert folded(paths[0], "--focus", "g1", "--ignore", "g2") == {
        ";".join(stack): count for stack, count in stacks.items()
        if "g1" in stack and "g2" not in stack}
    assert report("diff", *paths)["similarity"] == pytest.approx(
        llvm_similarity("--sample", *paths), abs=6e-6)


def test_rows_that_spill_keep_their_order(tmp_path):
    names = [f"f{number:05}{'x' * 500}" for number in range(30000)]
    path = write(tmp_path / "many.proftext",
                 "".join(f"{name}\n1\n1\n{1 + at % 3}\n\n" for at, name in enumerate(names)))
    assert [row["symbol"] for row in report("top", path)["rows"]] == [
        *names[2::3], *names[1::3], *names[::3]]


def test_diff_names_each_kind_of_change(shop, tmp_path):
    after = counters(tmp_path / "after.profdata", {
        (PARSE, 11): [1, 1, 0], (RENDER, 23): [5000, 400000], ("fresh", 66): [90000],
        ("rare", 44): [0], ("unused", 55): [0, 0]})
    result = report("diff", shop, after)
    assert {row["function"]: (row["change"], row["changed_class"], row["changed_hash"])
            for row in result["rows"]} == {
        "app::Parser::parse": ("fell", True, False), "app::render<>": ("rose", False, True),
        "fresh": ("appeared", False, False), "helper": ("vanished", False, False),
        "rare": ("vanished", False, False)}
    text = heapdex("diff", shop, after).stdout
    assert "1 rose, 1 fell, 1 appeared, 2 vanished; 1 changed class, 1 changed hash" in text
    assert re.search(r"hot +cold +95.0% +0.0% +app::Parser::parse", text)


def test_diff_gates_on_similarity_and_on_growth(shop, tmp_path):
    tripled = counters(tmp_path / "tripled.profdata",
                       {key: [3 * count for count in counts] for key, counts in SHOP.items()},
                       SHOP_CALLS)
    assert report("diff", shop, tripled, "--min-similarity", 100)["rows"] == []
    assert "grew by 200%" in heapdex("diff", shop, tripled, "--max-growth", 199, status=1).stderr
    heapdex("diff", shop, tripled, "--max-growth", 200)
    other = counters(tmp_path / "other.profdata", {**SHOP, (RENDER, 22): [5000, 900000]},
                     SHOP_CALLS)
    percent = 100 * llvm_similarity(shop, other)
    heapdex("diff", shop, other, "--min-similarity", percent - 0.01)
    assert "below --min-similarity" in heapdex(
        "diff", shop, other, "--min-similarity", percent + 0.01, status=1).stderr


def test_a_file_with_two_kinds_shows_both_or_the_one_asked_for(both, shop):
    result = report("top", both)
    assert result["totals"]["bytes"] == sum(SHOP_BYTES.values())
    assert ranked(result["counters"]) == list(COUNTS.items())
    assert re.search(r"(?s)Total bytes.*Total counts", heapdex("top", both).stdout)
    assert report("top", both, "--kind", "counters") == report("top", shop)
    assert report("top", both, "--by", "entries")["kind"] == "counters"
    assert "counters" not in report("top", both, "--by", "bytes")
    assert report("diff", both, both)["counters"]["similarity"] == pytest.approx(1)
    assert "heap profile" in heapdex("diff", both, shop).stderr
    assert "--kind" in heapdex("export", both, "--format", "csv").stderr
    assert len(json.loads(heapdex("export", both, "--format", "json").stdout)
               ["counters"]["functions"]) == len(SHOP)
    with both.open("rb") as piped:
        assert json.loads(heapdex("top", "-", "--json", input=piped.read(), text=False).stdout
                          ) == result


def test_no_report_answers_for_a_kind_that_is_not_there(shop, samples, tmp_path):
    heap = merged(tmp_path / "heap.hdx")
    for arguments in (["top", shop, "--by", "bytes"], ["top", samples, "--by", "leaked"],
                      ["top", heap, "--by", "entries"], ["info", shop, "--kind", "heap"],
                      ["top", shop, "--by", "self"], ["top", shop, "--cs"], ["diff", shop, samples],
                      ["diff", heap, shop], ["export", heap, "--format=csv", "--kind=samples"]):
        assert heapdex(*arguments, status=1).stdout == ""
    assert "--max-growth" in heapdex("diff", heap, heap, "--min-similarity", 1, status=1).stderr


def test_counters_fold_by_namespace_class_and_file(shop, tmp_path):
    assert folded(shop) == {"app;Parser;parse": 900100, "app;render<>": 45000,
                            "util.c;helper": 2000, "rare": 1}
    odd = ["_ZN1AltERKS_", "_ZN1AIN1n1BEE1fEv", "a.c:front_end", "a.m:-[A b:c:]",
           "_ZN4core3ptr13drop_in_place17h0123456789abcdefE"]
    path = counters(tmp_path / "odd.profdata", {(name, 1): [1] for name in odd})
    assert set(folded(path, "--full-names")) == {
        "A;operator<(A const&)", "A<n::B>;f()", "a.c;front_end", "a.m;-[A b:c:]",
        "core;ptr;drop_in_place"}


def test_csv_and_json_have_every_function(shop, samples):
    rows = list(csv.DictReader(io.StringIO(heapdex("export", shop, "--format", "csv").stdout)))
    assert {row["function"]: int(row["count"]) for row in rows} == {**COUNTS, "unused": 0}
    functions = json.loads(heapdex("export", shop, "--format", "json").stdout)["functions"]
    assert {(each["symbol"], int(each["hash"], 16)): each["counters"] for each in functions} == SHOP
    guids = {each["guid"]: each["symbol"] for each in functions}
    [[site]] = [each["call_targets"] for each in functions if each["call_targets"]]
    assert {guids[value["guid"]]: value["count"] for value in site} == SHOP_CALLS[PARSE]
    functions = json.loads(heapdex("export", samples, "--format", "json").stdout)["functions"]
    assert [(entry["depth"], entry["symbol"], entry["count"]) for each in functions
            for entry in each["body"] if entry["kind"] == "inlined"] == [
        (0, PARSE, 8000), (1, "helper", 2000)]


def test_pprof_adds_up_inlined_calls_and_scopes(shop, samples, tmp_path):
    def own_and_whole(path):
        heapdex("export", path, "-o", tmp_path / "out.pprof")
        text = run("go", "tool", "pprof", "-top", "-nodefraction=0", tmp_path / "out.pprof",
                   env={"HOME": tmp_path}).stdout
        return {name: (int(own), int(whole)) for own, whole, name in
                re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", text, re.M)}

    assert own_and_whole(samples) == {"main": (2000, 10000), "app::Parser::parse": (6000, 8000),
                                      "helper": (3000, 3000), "app::render<>": (3000, 3000)}
    assert own_and_whole(shop)["app"] == (0, 945100)


def test_names_stay_text(tmp_path):
    path = counters(tmp_path / "odd.profdata", {("=cmd\x1b[2J\"x", 1): [5]})
    for command in (["top"], ["diff", counters(tmp_path / "plain.profdata", SHOP)],
                    ["export", "--format=folded"]):
        assert '=cmd\\x1b[2J"x' in heapdex(*command, path).stdout
    assert '\n"\'=cmd\\x1b[2J""x",' in heapdex("export", path, "--format=csv").stdout


def test_show_finds_a_demangled_name(shop, samples, tmp_path):
    for path, name, symbol in ((shop, "app::Parser::parse", PARSE),
                               (shop, "helper", "util.c;helper"),
                               (shop, "app::render<int>(int)", RENDER), (shop, "app::render",
                                                                         RENDER),
                               (samples, "app::render<>", RENDER)):
        shown = heapdex("show", path, "--function", name).stdout
        assert symbol in shown and shown == heapdex("show", path, "--function", symbol).stdout
    assert "no record" in heapdex("show", shop, "--function", "app", status=1).stderr
    overloads = counters(tmp_path / "two.profdata", {("_Z1fi", 1): [1], ("_Z1fd", 2): [2]})
    shown = write(tmp_path / "shown.proftext", heapdex("show", overloads, "--function", "f").stdout)
    assert "Total functions: 2" in run("llvm-profdata-22", "show", shown).stdout
    heap = merged(tmp_path / "heap.hdx")
    assert "AllocSites" in heapdex("show", heap, "--function", "store::Shelf<>::stock").stdout
