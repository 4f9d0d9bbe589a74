"""`heapdex gather`."""

import os
import re
import signal
import subprocess

import pytest
from counting import FRONT_END, IR, llvm_view
from reporting import by_function, report
from terminal import Terminal
from toolbox import HEAPDEX, PROGRAMS, heapdex, run

SOURCE = PROGRAMS / "exiting.c"
FOLDER = 'folder=$(dirname "$LLVM_PROFILE_FILE")'
UNTIL_TAKEN = f'{FOLDER}; while [ -n "$(ls "$folder")" ]; do sleep 0.01; done'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("exiting") / "exiting"
    run("clang-22", "-O1", *FRONT_END, SOURCE, "-o", path)
    return path


@pytest.fixture
def gather(program, tmp_path):
    """Runs a script in which $P is the program. Its scratch folder is below tmp_path/scratch."""
    (tmp_path / "scratch").mkdir()

    def run_script(script, *flags, output="out.profdata", **options):
        return heapdex("gather", "-o", output, *flags, "--", "sh", "-c", script, cwd=tmp_path,
                       env={"TMPDIR": "scratch", "P": program}, **options)

    return run_script


def entries(path):
    return by_function(report("top", path), "entries")


def test_it_deletes_as_it_goes_and_gives_the_bytes_of_merging_afterwards(gather, program, tmp_path):
    runs = "seq 200 | xargs -P 4 -n 1 $P"
    done = gather(f"{runs}; {UNTIL_TAKEN}; {runs}", "--sparse")
    assert "400 inputs" in done.stderr
    run("sh", "-c", f"{runs}; {runs}",
        env={"P": program, "LLVM_PROFILE_FILE": tmp_path / "raw" / "%p-%m.profraw"})
    heapdex("merge", tmp_path / "raw", "--sparse", "-o", tmp_path / "later.profdata")
    assert (tmp_path / "out.profdata").read_bytes() == (tmp_path / "later.profdata").read_bytes()
    run("llvm-profdata-22", "merge", "-sparse", tmp_path / "raw", "-o", tmp_path / "llvm.profdata")
    assert llvm_view(tmp_path / "out.profdata") == llvm_view(tmp_path / "llvm.profdata")
    assert list((tmp_path / "scratch").iterdir()) == []


def test_processes_that_write_under_one_id_all_count(gather, tmp_path):
    gather("$P 7 500")
    assert entries(tmp_path / "out.profdata")["step"] == 7 * 501


def test_each_library_of_a_process_counts(gather, tmp_path):
    for name in ("first", "second"):
        run("clang-22", *FRONT_END, "-shared", "-fPIC", f"-DLIBRARY={name}", SOURCE,
            "-o", tmp_path / f"lib{name}.so")
    run("clang-22", *FRONT_END, SOURCE, "-Wl,--no-as-needed", *tmp_path.glob("*.so"), "-o",
        tmp_path / "all")
    gather("./all 5; ./all 6")
    assert by_function(report("top", tmp_path / "out.profdata", "--focus", "first|second"),
                       "count") == {"first": 2 + 11, "second": 2 + 22}


def test_a_file_is_not_taken_while_it_is_open(gather, tmp_path):
    done = gather(f'{FOLDER}; LLVM_PROFILE_FILE=whole $P 9; '
                  '{ head -c 100 whole; sleep 0.3; tail -c +101 whole; } > "$folder/1.profraw"')
    assert "warning" not in done.stderr and entries(tmp_path / "out.profdata")["step"] == 9


def test_a_damaged_file_is_named_and_skipped(gather, tmp_path):
    done = gather(f'{FOLDER}; $P 4; LLVM_PROFILE_FILE=whole $P 9; '
                  'head -c 200 whole > "$folder/77.profraw"; : > "$folder/78.profraw"; $P 1')
    assert all(part in done.stderr for part in ("77.profraw", "78.profraw", "2 skipped"))
    assert entries(tmp_path / "out.profdata")["step"] == 5


def test_it_exits_with_the_status_of_the_command_and_still_writes(gather, tmp_path):
    for ending, status in (("exit 7", 7), ("kill -KILL $$", 128 + signal.SIGKILL)):
        gather(f"$P {status % 50}; {ending}", status=status)
        assert entries(tmp_path / "out.profdata")["step"] == status % 50
    assert "cannot run" in heapdex("gather", "-o", tmp_path / "no", "--", tmp_path / "missing",
                                   status=127).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_and_not_the_sum(number, program, tmp_path):
    with subprocess.Popen([HEAPDEX, "gather", "-o", tmp_path / "out.profdata", "--", "sh", "-c",
                           f"{program} 8; echo; exec sleep 100"],
                          stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.send_signal(number)
    assert running.returncode == 128 + number and entries(tmp_path / "out.profdata")["step"] == 8


@pytest.mark.parametrize("script, suffixes", [
    ("$P 3; $P 4", [".profraw"] * 2), (f"$P 3; {UNTIL_TAKEN}; rmdir place; $P 4", [""])])
def test_nothing_is_lost_if_the_output_cannot_be_written(script, suffixes, gather, tmp_path):
    if "rmdir" in script:
        (tmp_path / "place").mkdir()
    done = gather(script, output="place/out.profdata", status=1)
    [folder] = (tmp_path / "scratch").iterdir()
    assert re.findall(r"heapdex merge (\S+) -o", done.stderr) == [str(folder)]
    assert [path.suffix for path in folder.iterdir()] == suffixes
    heapdex("merge", folder, "-o", tmp_path / "saved.profdata")
    assert entries(tmp_path / "saved.profdata")["step"] == 7


def test_the_command_may_make_the_folder_of_the_output(gather, tmp_path):
    gather("$P 3; mkdir place", output="place/out.profdata")
    assert entries(tmp_path / "place" / "out.profdata")["step"] == 3


def test_counters_that_do_not_mix_are_kept(gather, tmp_path):
    run("clang-22", *IR, SOURCE, "-o", tmp_path / "other")
    gather(f"$P 3; {UNTIL_TAKEN}; ./other 4", status=1)
    [folder] = (tmp_path / "scratch").iterdir()
    assert sorted(report("info", path)["pgo"]["kinds"] for path in folder.iterdir()) == [
        ["IR"], ["front-end"]]


def test_it_deletes_nothing_outside_its_folder(gather, tmp_path):
    gather(f'{FOLDER}; LLVM_PROFILE_FILE=scratch/mine.profraw $P 9; $P 1; '
           'ln -s ../mine.profraw "$folder/5.profraw"')
    assert entries(tmp_path / "scratch" / "mine.profraw")["step"] == 9
    assert entries(tmp_path / "out.profdata")["step"] == 1


def test_without_a_profile_the_old_output_stays(gather, tmp_path):
    gather("$P 2")
    assert "wrote no profile" in gather("true", status=1).stderr
    gather("exit 3", status=3)
    assert entries(tmp_path / "out.profdata")["step"] == 2


def test_the_flags_of_merge_apply_and_are_checked_before_the_command_runs(gather, program,
                                                                          tmp_path):
    gather("$P 2", "--function", "step", output="out.proftext")
    gather("$P 3", "--weighted-input", "10,out.proftext")
    assert entries(tmp_path / "out.profdata") == {"step": 23, "main": 1}
    gather("touch ran", "--function", "(", status=2)
    gather("touch ran", output=program, status=1)
    assert not (tmp_path / "ran").exists()


def test_a_terminal_shows_progress(program, tmp_path):
    with Terminal() as terminal:
        subprocess.run([HEAPDEX, "gather", "-o", tmp_path / "out.profdata", "--", "sh", "-c",
                        f"{program} 1; {UNTIL_TAKEN}; sleep 1.2"], stderr=terminal.device,
                       check=True, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert "gathered 1 raw profile" in terminal.shown
