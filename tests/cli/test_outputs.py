"""No output destroys or doubles what it is made from, under whatever name."""

import os

import pytest

from toolbox import BUILD, heapdex, run
from yaml_profiles import record, save

MERGERS = [[BUILD / "bin" / "heapdex", "merge"], [BUILD / "bin" / "profdata-merge", "merge"]]
PROFDATA = MERGERS[1]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    for name in ("counters", "runs/1", "runs/2"):
        (tmp_path / name).write_text(":ir\nmain\n1\n1\n100\n")
    save(tmp_path / "heap.yaml", record("f"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(folder, *command):
    before = contents(folder)
    done = run(*command, status=1)
    assert contents(folder) == before and done.stdout == ""
    return done.stderr


def count_in(path):
    return int(run("llvm-profdata-22", "merge", "--text", path).stdout.split()[-1])


@pytest.mark.parametrize("merger", MERGERS, ids=["heapdex", "profdata-merge"])
def test_an_output_among_the_runs_counts_only_when_it_is_named(merger, tmp_path):
    (tmp_path / "runs/all").touch()
    run(*merger, "runs", "-o", "runs/all")
    said = refusal(tmp_path, *merger, "runs", "-o", "./runs/../runs/all")
    assert "count twice" in said and "remove it" in said and "name it as an input" in said
    assert count_in("runs/all") == 200
    run(*merger, "runs", "runs/all", "-o", "runs/all")
    assert count_in("runs/all") == 400


def test_a_directory_in_a_list_file_is_guarded_too(tmp_path):
    (tmp_path / "list").write_text("2,runs\n")
    heapdex("merge", "runs", "heap.yaml", "-o", "heap.hdx", "--counters-output", "runs/all")
    assert "count twice" in refusal(tmp_path, *MERGERS[0], "-f", "list", "-o", "heap.hdx",
                                    "--counters-output", "runs/all")


def test_a_dry_run_lists_what_would_be_read(tmp_path):
    heapdex("merge", "runs", "-o", "runs/all")
    words = ["merge", "--dry-run", "runs", "-o", "runs/all"]
    assert "count twice" in heapdex(*words, status=1).stderr
    assert heapdex(*words, "./runs/all").stdout.split() == ["1,runs/1", "1,runs/2", "1,./runs/all"]


@pytest.mark.parametrize("second", ["--counters-output", "--summary-json"])
@pytest.mark.parametrize("alias", ["out", "./out", "runs/../out", "link", "here/out"])
@pytest.mark.parametrize("exists", [False, True])
def test_two_outputs_are_never_one_file(second, alias, exists, tmp_path):
    os.symlink("out", "link")
    os.symlink(".", "here")
    if exists:
        heapdex("merge", "heap.yaml", "-o", "out")
    assert "would replace" in refusal(tmp_path, *MERGERS[0], "counters", "heap.yaml", "-o", "out",
                                      second, alias)


@pytest.mark.parametrize("words", ["--counters-output -", "--counters-output /dev/stdout",
                                   "--summary-json /dev/stdout"])
def test_two_outputs_are_never_one_stream(words, tmp_path):
    assert "the other output" in refusal(tmp_path, *MERGERS[0], "counters", "heap.yaml", "-o", "-",
                                         *words.split())


def test_several_outputs_may_be_thrown_away():
    heapdex("merge", "counters", "heap.yaml", "-o", os.devnull, "--counters-output", os.devnull,
            "--summary-json", os.devnull)


@pytest.mark.parametrize("second", ["--counters-output", "--summary-json"])
@pytest.mark.parametrize("archive", ["all.hdx", "all.profdata"])
def test_a_second_output_does_not_replace_a_heap_profile(second, archive, tmp_path):
    heapdex("merge", "heap.yaml", "-o", archive)
    os.link(archive, "twin")
    assert "the profile that it is made from" in refusal(
        tmp_path, *MERGERS[0], "counters", archive, "-o", "out", second, "twin")


def test_both_outputs_may_be_added_to():
    outputs = ["-o", "all.hdx", "--counters-output", "all.profdata"]
    heapdex("merge", "counters", "heap.yaml", *outputs)
    heapdex("merge", "counters", "all.hdx", "all.profdata", *outputs)
    assert count_in("all.profdata") == 200


@pytest.mark.parametrize("words, content, role", [
    ("counters -r file", "main start", "the remapping file"),
    ("@file", "counters", "the response file"),
    ("@outer", "counters", "the response file"),
    ("-f file", "counters", "the list of its inputs")])
def test_an_output_does_not_replace_a_file_that_steers_the_merge(words, content, role, tmp_path):
    (tmp_path / "file").write_text(content)
    (tmp_path / "outer").write_text("@file")
    assert f"would replace {role}" in refusal(tmp_path, *PROFDATA, *words.split(), "-o", "./file")
