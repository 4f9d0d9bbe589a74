"""Each export, as the program that it is meant for reads it."""

import csv
import io
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from reporting import (ANY_LIFETIME, SHOP_BYTES, SHOP_COLD, SHOP_COUNT, SHOP_TOTAL, SHOWN_FILE,
                       SHOWN_NAMES, STOCK, hostile_profile, merged)
from toolbox import heapdex, run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return merged(tmp_path_factory.mktemp("shop") / "shop.hdx")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    return hostile_profile(tmp_path_factory.mktemp("hostile"))


def export(profile, kind, *flags):
    return heapdex("export", profile, "--format", kind, *flags, text=False).stdout.decode("utf-8")


def pprof_top(profile, folder, *flags):
    """(total, {function: (own amount, amount with callees)})"""
    heapdex("export", profile, *ANY_LIFETIME, "-o", folder / "heap.pprof")
    done = run("go", "tool", "pprof", "-top", "-nodefraction=0", *flags, folder / "heap.pprof",
               env={"HOME": folder})
    assert done.stderr.strip() in ("", "Main binary filename not available.")
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*)$", done.stdout, re.M)
    total = int(re.search(r"of (\d+)B? total", done.stdout)[1])
    return total, {name: (int(own), int(whole)) for own, whole, name in rows}


def flame_graph(folded):
    """{function: amount} as flamegraph.pl draws it."""
    done = run("perl", FLAMEGRAPH, "--minwidth=0", input=folded)
    assert done.stderr == ""
    titles = ElementTree.fromstring(done.stdout).iterfind(".//{*}title")
    drawn = Counter()
    for title in titles:
        name, amount = re.fullmatch(r"(.*) \(([\d,]+) samples, .*%\)", title.text).groups()
        drawn[name] += int(amount.replace(",", ""))
    return drawn


def test_pprof_shows_the_same_totals_and_the_inline_frames(shop, tmp_path):
    total, rows = pprof_top(shop, tmp_path, "-unit=B")
    assert total == SHOP_TOTAL
    assert rows["archive"] == (600000, 600000) and rows["main"] == (0, SHOP_TOTAL)
    assert rows[f"{STOCK} (inline)"] == rows["restock"] == (0, 16000)


@pytest.mark.parametrize("flags, total", [(["-sample_index=alloc_objects"], SHOP_COUNT),
                                          (["-sample_index=cold_space", "-unit=B"], SHOP_COLD)])
def test_pprof_has_several_sample_types(shop, tmp_path, flags, total):
    assert pprof_top(shop, tmp_path, *flags)[0] == total


def test_pprof_can_select_a_class(shop, tmp_path):
    _, rows = pprof_top(shop, tmp_path, "-unit=B", "-tagfocus=class=^cold")
    assert rows["main"] == (0, SHOP_COLD)


def test_flamegraph_pl_draws_the_folded_stacks(shop):
    folded = export(shop, "folded")
    assert "main;idle;buffer 14000\n" in folded
    drawn = flame_graph(folded)
    assert drawn["all"] == SHOP_TOTAL
    for name, size in SHOP_BYTES.items():
        assert drawn[name.replace("<>", "()")] == size  # as flamegraph.pl writes brackets
    assert flame_graph(export(shop, "folded", "--by", "count"))["all"] == SHOP_COUNT


def test_csv_has_a_row_for_each_stack(shop):
    blamed = Counter()
    rows = list(csv.DictReader(io.StringIO(export(shop, "csv", *ANY_LIFETIME))))
    for row in rows:
        blamed[row["function"]] += int(row["bytes"])
    assert blamed == SHOP_BYTES
    assert {row["stack"]: row["class"] for row in rows}["main;idle;buffer"] == "cold"


def test_json_has_every_stack_and_frame(shop):
    whole = json.loads(export(shop, "json"))
    blamed = Counter()
    for stack in whole["stacks"]:
        blamed[whole["frames"][stack["blamed"]]["function"]] += stack["bytes"]
        assert whole["frames"][stack["frames"][-1]]["function"] == "main"
    assert blamed == SHOP_BYTES and whole["totals"]["bytes"] == SHOP_TOTAL


def test_the_format_must_be_known(shop, tmp_path):
    assert "--format" in heapdex("export", shop, "-o", tmp_path / "out.txt", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    heapdex("export", tmp_path / "old.csv", "-o", tmp_path / "old.csv", status=1)
    assert (tmp_path / "old.csv").read_text() == "old"


def test_hostile_names_break_no_folded_line(hostile):
    folded = export(hostile, "folded")
    assert [line.count(";") for line in folded.splitlines()] == [1] * len(SHOWN_NAMES)
    drawn = flame_graph(folded)
    assert drawn["a\\x3bb_12"] == 1002
    assert drawn["all"] == sum(1000 + i for i in range(len(SHOWN_NAMES)))


def test_hostile_names_break_no_csv_and_become_no_formula(hostile):
    rows = list(csv.DictReader(io.StringIO(export(hostile, "csv")), strict=True))
    assert {row["function"].removeprefix("'") for row in rows} == set(SHOWN_NAMES)
    assert all(row["file"].endswith(SHOWN_FILE) for row in rows)
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]


def test_hostile_names_break_neither_json_nor_pprof(hostile, tmp_path):
    frames = json.loads(export(hostile, "json"))["frames"]
    assert {frame["function"] for frame in frames} == {"main", *SHOWN_NAMES}
    assert pprof_top(hostile, tmp_path, "-unit=B")[1].keys() == {"main", *SHOWN_NAMES}
