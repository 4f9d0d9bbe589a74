"""Whatever goes wrong around a merge, it says so, and leaves the old output and nothing else."""

import os
import random
import select
import signal
import stat
import subprocess
from itertools import count

import pytest
import zstandard
from counting import IR, TEXT, counted
from seeds import EXTRAS
from toolbox import BUILD, HEAPDEX, heapdex, profiled, run

KINDS = ["memprofraw", "profdata", "hdx", "yaml", "zst"]
FORMATS = ["profdata", "hdx", "yaml"]
OLD = b"the old output"


@pytest.fixture(scope="module")
def binary():
    return profiled("small.c")[0]


@pytest.fixture(scope="module")
def inputs(binary, tmp_path_factory):
    """Two small profiles of each kind."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "extras").write_text(EXTRAS)
    raws = profiled("small.c", runs=2)[1]
    files = {kind: [folder / f"{raw.stem}.{kind}" for raw in raws] for kind in KINDS}
    for index, raw in enumerate(raws):
        files["memprofraw"][index].write_bytes(raw.read_bytes())
        files["zst"][index].write_bytes(zstandard.compress(raw.read_bytes()))
        for kind in FORMATS:
            heapdex("merge", raw, folder / "extras", "--binary", binary, "-o", files[kind][index])
    return files


@pytest.fixture(params=FORMATS)
def output(request, tmp_path):
    """An old output, alone in its directory."""
    path = tmp_path / f"out.{request.param}"
    path.write_bytes(OLD)
    return path


@pytest.fixture
def merge(inputs, output):
    return ["merge", *inputs["hdx"], "-j", 1, "-o", output]


@pytest.fixture
def new(merge, output):
    """What `merge` writes when nothing is in its way."""
    heapdex(*merge)
    written = output.read_bytes()
    output.write_bytes(OLD)
    return written


def assert_untouched(output):
    assert output.read_bytes() == OLD
    assert list(output.parent.iterdir()) == [output]


def assert_blames_a_write(done, output, cause):
    """YAML passes through a scratch file. profdata-merge puts the cause first, as LLVM does."""
    assert (f"{output}: cannot write: {cause}" in done.stderr
            or f"{output}: {cause}: cannot write" in done.stderr
            or f": cannot write a temporary file: {cause}" in done.stderr
            or f": {cause}: cannot write a temporary file" in done.stderr)


def each_fault(kind, *arguments, before=lambda: None, **settings):
    """Run heapdex with a fault at the first, second, ... call of a kind."""
    for nth in count(1):
        before()
        done = run(BUILD / "bin" / "heapdex-faulty", *arguments, status=None,
                   env={"FAULT_KIND": kind, "FAULT_NTH": nth, **settings})
        if "fault: struck" not in done.stderr:
            assert nth > 1 and done.returncode == 0, done.stderr
            return
        yield done


def sweep(call, output, *arguments):
    """How many faults failed the merge, and how many it got over."""
    done = run(BUILD / "bin" / "fault-sweep", call, output.name, *arguments, cwd=output.parent)
    failed, survived = map(int, done.stdout.split())
    return failed, survived


@pytest.mark.parametrize("flags", [[], ["-s", "-f"]], ids=["plain", "spilled-and-filtered"])
@pytest.mark.parametrize("kind", KINDS)
def test_any_one_failed_call_fails_the_merge_cleanly(kind, flags, inputs, binary, output):
    arguments = [*inputs[kind], "-b", binary, *flags]
    for call in "allocation", "read", "write", "link", "rename", "cancel":
        failed, survived = sweep(call, output, *arguments)
        assert (call, failed > 0, survived) == (call, True, 0)
    # The directory is synced once the new file is in place, and a nameless file has a fallback.
    assert sweep("sync", output, *arguments) == (1, 1)
    assert min(sweep("open", output, *arguments)) > 0


@pytest.mark.parametrize("suffix", ["profdata", "proftext"])
@pytest.mark.parametrize("kind", ["raw", "correlated", "indexed", "text"])
def test_any_one_failed_call_fails_a_merge_of_counters_cleanly(kind, suffix, inputs, tmp_path):
    correlated, bare = counted(*IR, "-mllvm", "-profile-correlate=binary", "-mllvm", "-disable-vp")
    text, indexed = tmp_path / "text", tmp_path / "indexed"
    output = tmp_path / "out" / f"o.{suffix}"
    text.write_text(TEXT)
    heapdex("merge", text, "-o", indexed)
    output.parent.mkdir()
    output.write_bytes(OLD)
    arguments = {"raw": [*counted(*IR, "-mllvm", "-pgo-temporal-instrumentation")[1]],
                 "correlated": [*bare, "-b", correlated], "text": [text, text],
                 "indexed": [indexed, indexed, *inputs["hdx"][:suffix == "profdata"]]}[kind]
    for call in "allocation", "read", "write", "cancel":
        failed, survived = sweep(call, output, *arguments)
        assert (call, failed > 0, survived) == (call, True, 0)


@pytest.mark.parametrize("call", ["allocation", "read", "write"])
def test_a_failure_on_one_of_several_threads_is_as_clean(call, inputs, binary, output):
    every_kind = [files[0] for files in inputs.values()]
    failed, survived = sweep(call, output, *every_kind, "-b", binary, "-s", "-j", 3)
    assert failed > 0 and survived == 0


@pytest.mark.parametrize("call", ["interrupt", "thread", "probe"])
def test_a_fault_that_can_be_got_over_changes_nothing(call, inputs, binary, output):
    every_kind = [files[0] for files in inputs.values()]
    failed, survived = sweep(call, output, *every_kind, "-b", binary, "-s", "-j", 3)
    assert failed == 0 and survived > 0


def test_a_full_disk_is_reported(merge, output):
    for done in each_fault("write", *merge):
        assert done.returncode == 1
        assert_blames_a_write(done, output, "No space left on device")
        assert_untouched(output)


@pytest.mark.parametrize("program", ["heapdex", "profdata-merge"])
def test_a_file_size_limit_is_reported(program, merge, output):
    done = run("prlimit", "--fsize=100", BUILD / "bin" / program, *merge, status=1)
    assert_blames_a_write(done, output, "File too large")
    assert_untouched(output)


WRITERS_TO_STANDARD_OUTPUT = [
    ["merge", "-o", "-"], ["show"], ["info"], ["top"], ["export", "--format", "folded"]]


@pytest.mark.parametrize("command", WRITERS_TO_STANDARD_OUTPUT, ids=lambda command: command[0])
def test_a_closed_pipe_and_a_full_device_are_reported(command, inputs):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe, open("/dev/full", "wb") as full:
        for stream, cause in (pipe, "Broken pipe"), (full, "No space left on device"):
            assert cause in heapdex(*command, inputs["hdx"][0], stdout=stream, status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_ends_the_merge_and_keeps_the_old_output(number, merge, output):
    for call in "read", "write":
        for done in each_fault(call, *merge, FAULT_SIGNAL=int(number)):
            assert done.returncode == -number
            assert_untouched(output)
        output.write_bytes(OLD)


@pytest.mark.parametrize("call", ["open", "write", "sync", "link", "rename"])
def test_a_kill_leaves_the_old_output_or_the_new(call, merge, output, new):
    for done in each_fault(call, *merge, FAULT_SIGNAL=int(signal.SIGKILL)):
        assert done.returncode == -signal.SIGKILL
        assert output.read_bytes() in (OLD, new)
        # Only between the link and the rename does the new file have a name of its own.
        assert call == "rename" or list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("target_exists", [True, False])
def test_a_symbolic_link_is_written_through(target_exists, merge, output, new):
    target = output.rename(output.with_name("target"))
    output.symlink_to("target")
    if not target_exists:
        target.unlink()
    heapdex(*merge)
    assert output.is_symlink() and target.read_bytes() == new


def test_a_pipe_is_written_through(merge, output, new):
    output.unlink()
    os.mkfifo(output)
    with subprocess.Popen([HEAPDEX, *map(str, merge)]) as process:
        assert run("cat", output, text=False, timeout=60).stdout == new
    assert process.returncode == 0 and stat.S_ISFIFO(output.lstat().st_mode)


def test_a_device_is_written_through(merge, output):
    """A terminal of the test's own, since a mistake must not replace the machine's /dev/null."""
    near, far = os.openpty()
    with open(near, "rb", buffering=0) as terminal, open(far, "wb"):
        with subprocess.Popen([HEAPDEX, *map(str, merge[:-1]), os.ttyname(far),
                               "--format", "yaml"]) as process:
            seen = b""
            while not seen.endswith(b"...\r\n"):
                assert select.select([terminal], [], [], 60)[0], "the output never ended"
                seen += terminal.read(65536)
        assert process.returncode == 0 and b"HeapProfileRecords:" in seen
        assert stat.S_ISCHR(os.stat(os.ttyname(far)).st_mode)


@pytest.mark.parametrize("kind", [*KINDS, "binary"])
def test_an_input_that_shrinks_is_reported(kind, inputs, binary, tmp_path):
    whole = (binary if kind == "binary" else inputs[kind][0]).read_bytes()
    victim = tmp_path / "victim"
    profile, program = (inputs["memprofraw"][0], victim) if kind == "binary" else (victim, binary)
    command = ["merge", profile, "--binary", program, "-j", 1, "--format", "yaml", "-o", "-"]
    victim.write_bytes(whole)
    expected = heapdex(*command).stdout
    refusals = 0
    for done in each_fault("read", *command, before=lambda: victim.write_bytes(whole),
                           FAULT_SHRINK=victim):
        if done.returncode == 0:
            assert done.stdout == expected
        else:
            assert done.returncode == 1 and str(victim) in done.stderr, done.stderr
            refusals += 1
    assert refusals > 0


def damage(data, chance):
    if chance.random() < 0.25:
        return data[:chance.randrange(len(data))]
    flipped = bytearray(data)
    flipped[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    return flipped


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_command_names_a_damaged_file_or_takes_it(kind, inputs, binary, tmp_path):
    """The fuzz targets, and the sweeps of tests/unit, try far more damage."""
    whole = inputs[kind][0].read_bytes()
    damaged = tmp_path / "damaged"
    commands = [["merge", "-o", "-", "--format", format] for format in ("hdx", "llvm", "yaml")]
    commands += [["show"], ["verify"], ["top"], ["info"]]
    for seed in range(10 * len(commands)):
        damaged.write_bytes(damage(whole, random.Random(seed)))
        command = commands[seed % len(commands)]
        done = run("prlimit", f"--as={2000000 * 1024}", HEAPDEX, *command, damaged,
                   "--binary", binary, status=None, timeout=10)
        assert done.returncode == 0 or (done.returncode == 1 and str(damaged) in done.stderr), (
            f"seed {seed}, {command[0]}: status {done.returncode}\n{done.stderr}")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["raw", "indexed", "text"])
def test_damaged_counters_never_crash_and_what_verify_refuses_fails_a_merge(kind, tmp_path):
    text, damaged = tmp_path / "text", tmp_path / "damaged"
    text.write_text(TEXT)
    whole = {"raw": counted(*IR)[1][0].read_bytes(), "text": text.read_bytes(),
             "indexed": heapdex("merge", text, "-o", "-", text=False).stdout}[kind]
    commands = [["merge", "-o", "-", "--format", format] for format in ("llvm", "proftext")]
    for seed in range(200):
        damaged.write_bytes(damage(whole, random.Random(seed)))
        verified, merged = (run("prlimit", f"--as={2000000 * 1024}", HEAPDEX, *command, damaged,
                                status=None, timeout=10)
                            for command in (["verify"], commands[seed % 2]))
        for done in verified, merged:
            assert done.returncode in (0, 1), seed
            assert done.returncode == 0 or "heapdex: " in done.stderr, seed
        assert merged.returncode >= verified.returncode, (seed, verified.stderr)
