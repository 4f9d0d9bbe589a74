"""The peak, leaks and temporaries of a recorded program, and its heap over time."""

import csv
import gzip
import json
import re
import signal
import subprocess
import time

import pytest

from recording import Profile, build, info, record
from toolbox import HEAPDEX, ROOT, heapdex, profiled

PEAK = 3000000 + 400 + 4000000
GOLDEN = ROOT / "format-spec" / "golden"


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    return build(tmp_path_factory.mktemp("heap") / "heap", "heap.c", "-g")


@pytest.fixture(scope="module")
def phases(heap):
    record(heap.with_name("phases.hdx"), heap, "phases")
    return heap.with_name("phases.hdx")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.hdx"


def totals(path):
    found = info(path)["totals"]
    return found["peak_bytes"], found["leaked_bytes"], found["temporary_count"]


def test_each_site_has_its_peak_leaks_and_temporaries(phases):
    profile = Profile(phases)
    assert {name: profile.heap(f"site_{name}")
            for name in ("early", "brief", "table", "spike", "leak")} == {
        "early": (0, 0, 0), "brief": (0, 0, 10), "table": (3000000, 0, 0),
        "spike": (4000000, 0, 1), "leak": (400, 1000, 0)}
    assert totals(phases) == (PEAK, 1000, 11)


def test_the_measures_are_exact_with_threads(heap, out):
    profile = record(out, heap, "threads")
    assert profile.heap("site_table") == (4 * 20000 * 24, 0, 0)
    assert profile.heap("site_brief") == (0, 0, 4 * 20000)


def test_processes_and_merged_runs_add_their_own_peaks(heap, phases, tmp_path, out):
    assert record(out, heap, "forks").heap("site_spike") == (3000, 0, 2)
    assert [each["peak_bytes"] for each in info(out)["timeline"]] == [2000, 1001]
    heapdex("merge", out, phases, "-o", tmp_path / "both.hdx")
    assert totals(tmp_path / "both.hdx") == (PEAK + 3001, 1001, 13)
    assert [each["peak_bytes"] for each in info(tmp_path / "both.hdx")["timeline"]] == [
        PEAK, 2000, 1001]


def test_a_sample_estimates_them(heap, out):
    profile = record(out, heap, "threads", flags=["--sample", 240])
    assert abs(profile.heap("site_table")[0] - 80000 * 24) < 7 * 24 * (80000 * 9) ** 0.5
    assert abs(profile.heap("site_brief")[2] - 80000) < 6 * (80000 * 29) ** 0.5
    assert profile.heap("site_table")[2] == 0


@pytest.mark.parametrize("by, key, leader, amount", [
    ("peak", "peak_bytes", "site_spike", 4000000), ("leaked", "leaked_bytes", "site_leak", 1000),
    ("temporary", "temporary_count", "site_brief", 10)])
def test_every_report_has_them(phases, tmp_path, by, key, leader, amount):
    first = json.loads(heapdex("top", "--json", "--by", by, phases).stdout)["rows"][0]
    assert (first["function"], first[key]) == (leader, amount)
    folded = heapdex("export", "--format", "folded", "--by", by, phases).stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in folded if leader in line) == amount
    rows = csv.DictReader(heapdex("export", "--format", "csv", phases).stdout.splitlines())
    assert sum(int(row[key]) for row in rows if row["function"] == leader) == amount
    assert rows.fieldnames[10:12] == ["class", "stack"]
    compared = json.loads(heapdex("diff", "--json", "--by", by, phases, phases).stdout)
    assert compared["after"]["per_run"] == info(phases)["totals"][key]
    heapdex("export", phases, "-o", tmp_path / "out.pprof")
    assert b"peak_space" in gzip.decompress((tmp_path / "out.pprof").read_bytes())


def test_a_profile_that_lacks_them_says_so():
    binary, [raw] = profiled("small.c")
    assert "cannot tell peak" in heapdex("top", "--by", "peak", raw, "--binary", binary,
                                         status=1).stderr
    assert "peak, leaked  unknown" in heapdex("info", raw, "--binary", binary).stdout


def test_the_timeline_has_the_phases_the_spike_and_the_end(phases):
    [process] = info(phases)["timeline"]
    times, sizes = process["times_ms"], process["bytes"]
    assert times == sorted(set(times)) and times[-1] >= 300
    assert process["peak_bytes"] == sizes[times.index(process["peak_ms"])] == PEAK
    assert process["peak_ms"] >= 200 and sizes[-1] == 1000
    steps = [sizes.index(size) for size in (5000000, 3000400, PEAK, 3001000)]
    assert steps == sorted(steps)
    sites = {site["function"]: site["bytes"] for site in process["sites"]}
    assert list(sites) == ["site_early", "site_spike", "site_table"]
    assert [sites["site_table"][step] for step in steps] == [0, 3000000, 3000000, 3000000]
    assert "with 7 MB" in heapdex("info", phases).stdout


def start(out, *words):
    return subprocess.Popen([HEAPDEX, "record", "-o", out, *words], stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)


def ask(server):
    server.stdin.write(b"\n")
    assert server.stdout.read(1) == b"\n"


def wait_for_leaks(out, amount):
    deadline = time.monotonic() + 60
    while not out.exists() or totals(out)[1] != amount:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_timeline_is_bounded_however_many_moments_a_run_has(heap, out):
    with start(out, "--", heap, "serve") as server:
        for _ in range(600):
            ask(server)
            time.sleep(0.002)
    [process] = info(out)["timeline"]
    assert 32 <= len(process["bytes"]) <= 130 and process["bytes"] == sorted(process["bytes"])
    assert process["bytes"][-1] == 600000


@pytest.mark.parametrize("scene", ["serve", "detach"])
def test_an_interval_keeps_the_output_current(heap, out, scene):
    with start(out, "--interval", "0.05", "--follow", "--", heap, scene) as server:
        for requests in 1, 2, 3:
            ask(server)
            wait_for_leaks(out, 1000 * requests)
        assert b"warning" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0 and [path.name for path in out.parent.iterdir()] == [out.name]


def test_following_ends_at_a_signal_and_leaves_the_daemon(heap, out):
    with start(out, "--follow", "--interval", "0.05", "--", heap, "detach") as server:
        ask(server)
        wait_for_leaks(out, 1000)
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
        ask(server)
    assert totals(out)[1] == 1000


def test_warns_of_a_daemon_that_lives_on(heap, out):
    with start(out, "--", heap, "detach") as server:
        assert server.wait(60) == 0
        assert b"still running" in server.communicate(timeout=60)[1]


@pytest.mark.parametrize("words", [["--interval", "0"], ["--interval", "soon"],
                                   ["--interval", "1", "-o", "-"]])
def test_refuses_a_wrong_interval(words, out):
    assert "--interval" in heapdex("record", "-o", out, *words, "true", status=2).stderr


@pytest.mark.parametrize("version, heap_totals", [(1, (None, None, None)), (2, (4196, 4096, 1))])
def test_a_recording_of_every_version_opens(out, version, heap_totals):
    """Each has a live block of 4,096 bytes, and one of 100 that was freed at once."""
    heapdex("record", "--from", GOLDEN / f"v{version}.recording", "-o", out)
    assert Profile(out).at("warm-up;*") == (2, 4196)
    assert totals(out) == heap_totals and info(out)["left_out"]["dropped_annotations"] == 1


@pytest.fixture(scope="module")
def resident(tmp_path_factory):
    return build(tmp_path_factory.mktemp("resident") / "resident", "resident.c")


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$0" "$1"; true']],
                         ids=["itself", "a child"])
def test_warns_of_memory_that_it_could_not_see(resident, out, wrapper):
    said = heapdex("record", "-o", out, "--", *wrapper, resident, "private").stderr
    assert 90 <= int(re.search(r"lacks about (\d+) MB", said)[1]) <= 105
    assert "system's malloc" in said


@pytest.mark.parametrize("way, flags", [("malloc", []), ("malloc", ["--filter", "main"]),
                                        ("tiny", []), ("tiny", ["--sample", "64K"]),
                                        ("shared", [])])
def test_does_not_warn_of_memory_that_is_explained(resident, out, way, flags):
    assert "resident at" not in heapdex("record", "-o", out, *flags, "--", resident, way).stderr
