"""The merge on Dask gives the bytes of the merge on one machine."""

import signal
import subprocess
import sys
import time

import psutil
import pytest
from distributed import LocalCluster

from counting import IR, counted
from toolbox import BUILD, HEAPDEX, PROGRAMS, heapdex, llvm_merge, profiled, run
from yaml_profiles import record, save

CLUSTER_MERGE = [sys.executable, BUILD / "bin" / "heapdex-cluster-merge"]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two worker processes on loopback."""
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1",
                      dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0",
                      scheduler_kwargs={"dashboard": False},
                      local_directory=str(tmp_path_factory.mktemp("dask"))) as running:
        yield ["--scheduler", running.scheduler_address, "--inputs-per-task=2", "--fan-in=2"]


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """Raw runs, and a directory and a list of YAML profiles that share their contexts."""
    monkeypatch.chdir(tmp_path)
    binary, raws = profiled("two_sites.c", runs=2)
    (tmp_path / "runs").mkdir()
    for number in range(6):
        save(tmp_path / "runs" / f"run {number}", record("f", size=number + 1, line=number % 3))
    (tmp_path / "list").write_text("3,runs/run 1\n")
    return [*raws, "runs", "-f", "list", f"--weighted-input=2,{raws[0]}", "--binary", binary]


def assert_same_bytes(tmp_path, words, cluster_words, suffix):
    heapdex("merge", *words, "-o", f"single{suffix}")
    done = run(*CLUSTER_MERGE, *words, *cluster_words, "-o", f"many{suffix}")
    assert (tmp_path / f"many{suffix}").read_bytes() == (tmp_path / f"single{suffix}").read_bytes()
    assert not list(tmp_path.glob("heapdex-parts*"))
    return done


def test_a_worker_may_be_lost_on_the_way(inputs, tmp_path):
    # The first branch task kills the worker that runs it, and with it the results that it holds.
    wrapper = tmp_path / "dying-heapdex"
    wrapper.write_text(f"""#!/bin/sh
case "$*" in *1-0.hdx) mkdir lost 2>/dev/null && kill -KILL $PPID && exit 1;; esac
exec '{HEAPDEX}' "$@"
""")
    wrapper.chmod(0o755)
    assert_same_bytes(tmp_path, inputs, ["--workers=2", "--inputs-per-task=2", "--fan-in=2",
                                         "--retries=0", "--heapdex", wrapper], ".hdx")
    assert (tmp_path / "lost").exists()


def test_the_local_cluster_keeps_to_loopback_and_an_interrupt_leaves_no_parts(inputs, tmp_path):
    # The task says that it has begun, and lasts as long as its worker.
    wrapper = tmp_path / "waiting-heapdex"
    wrapper.write_text("#!/bin/sh\ntouch begun\nexec tail --pid=$PPID -f /dev/null\n")
    wrapper.chmod(0o755)
    words = ["runs/run 1", "--workers=1", "--heapdex", wrapper, "-o", "out"]
    with psutil.Popen([*CLUSTER_MERGE, *words]) as merge:
        try:
            while not (tmp_path / "begun").exists():
                assert merge.poll() is None
                time.sleep(0.05)
            hosts = {connection.laddr.ip for process in [merge, *merge.children(recursive=True)]
                     for connection in process.connections()}
        finally:
            merge.terminate()
        assert merge.wait() == 128 + signal.SIGTERM
    assert hosts == {"127.0.0.1"}
    assert not list(tmp_path.glob("heapdex-parts*")) and not (tmp_path / "out").exists()


@pytest.mark.parametrize("options, suffix", [
    ("--combine --fields clang", ".yaml"),
    ("--prune --cold-lifetime 0 --cold-density 2 --memprof-version 4", ".profdata"),
    ("--for-clang 17 --combine --memory-limit 1G", ".profdata"),
])
def test_options_apply_as_on_one_machine(options, suffix, inputs, cluster, tmp_path):
    assert_same_bytes(tmp_path, inputs + options.split(), cluster, suffix)


@pytest.mark.parametrize("thresholds, warnings", [
    ("--cold-lifetime 1000000", 1), ("--cold-lifetime 0 --cold-density 1000000", 0)])
def test_only_the_whole_profile_is_judged_and_summed_up(thresholds, warnings, inputs, cluster,
                                                        tmp_path):
    said = assert_same_bytes(tmp_path, inputs + thresholds.split(), cluster, ".hdx").stderr
    assert said.count("nothing is cold") == warnings
    assert "heapdex-parts" not in said


def test_pgo_counters_reach_the_output(inputs, cluster, tmp_path):
    run("clang-22", "-fprofile-generate", PROGRAMS / "two_sites.c", "-o", "counted")
    run("./counted", env={"LLVM_PROFILE_FILE": "a.profraw"})
    assert_same_bytes(tmp_path, [llvm_merge(["a.profraw"], "pgo"), *inputs], cluster, ".profdata")


def test_skipped_inputs_may_fill_a_whole_task(inputs, cluster, tmp_path):
    words = ["absent1", "absent2", *inputs, "--failure-mode=all"]
    done = assert_same_bytes(tmp_path, words, cluster, ".hdx")
    assert "absent2: cannot open" in done.stderr and "10 of 12 inputs" in done.stderr


@pytest.mark.parametrize("words, status, message", [
    (["runs", "absent"], 1, "absent: cannot open"),
    (["absent", "--failure-mode=all"], 1, "no input could be read"),
    (["runs", "--for-clang=3"], 2, "--for-clang"),
    (["-"], 2, "only regular files"),
])
def test_a_failure_leaves_the_old_output_and_no_parts(words, status, message, inputs, cluster,
                                                      tmp_path):
    (tmp_path / "out").write_text("old")
    done = run(*CLUSTER_MERGE, *words, *cluster, "-o", "out", status=status,
               stdin=subprocess.DEVNULL)
    assert message in done.stderr and "Traceback" not in done.stderr
    assert (tmp_path / "out").read_text() == "old" and not list(tmp_path.glob("heapdex-parts*"))


@pytest.mark.parametrize("with_heap", [False, True])
def test_counters_merge_as_on_one_machine(with_heap, inputs, tmp_path):
    assert_same_bytes(tmp_path, [*counted(*IR, runs=5)[1], *inputs * with_heap],
                      ["--workers=2", "--inputs-per-task=2", "--fan-in=2"], ".profdata")


def test_a_value_that_is_rare_in_each_task_and_first_in_all_stays(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(8):
        values = "".join(f"{1000 * (number + 1) + size}:5\n" for size in range(254))
        (tmp_path / f"run{number}").write_text(f":ir\nf\n1\n1\n1\n1\n1\n1\n255\n{values}7:1\n")
    assert_same_bytes(tmp_path, [f"run{number}" for number in range(8)], cluster, ".proftext")
    assert "255\n7:8\n" in (tmp_path / "many.proftext").read_text()


def test_the_bad_inputs_of_every_task_are_named(inputs, cluster):
    said = run(*CLUSTER_MERGE, "absent1", "runs", "absent2", *cluster, "-o", "out", status=1).stderr
    assert "absent1: cannot open" in said and "absent2: cannot open" in said
