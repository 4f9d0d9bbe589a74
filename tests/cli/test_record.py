"""heapdex record, on programs that gcc builds and on those of the system."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from recording import JEMALLOC, SOURCES, Profile, build, build_library, info, record
from toolbox import BUILD, HEAPDEX, ROOT, SANITIZED, heapdex, profiled, run

SHIM = "lib/heapdex/heapdex-record-shim.so"

# Calls and bytes of the scene "family" in subject.c.
FAMILY = {
    "site_malloc": (100, sum(range(100))),
    "site_calloc": (1, 7 * 11),
    "site_realloc": (22, 2**21 - 1 + 3 * 5),
    "site_aligned": (5, 1 + 640 + 20 + 3000 + 50000),
    "site_leak": (1, 12345),
}
FAMILY_TOTAL = tuple(map(sum, zip(*FAMILY.values())))
NEW_PLAIN = (5, 4 + 100 + 8 + 1000 + 0)
NEW_ALIGNED = (3, 128 + 256 + 10)


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    return build(tmp_path_factory.mktemp("subject") / "subject", "subject.c", "-g")


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return build(tmp_path_factory.mktemp("operators") / "operators", "operators.cpp", "-g")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.hdx"


def test_counts_the_malloc_family_exactly_and_nothing_else(subject, out):
    profile = record(out, subject, "family")
    assert {name: profile.at(f"main;*{name}") for name in FAMILY} == FAMILY
    assert profile.at("*") == FAMILY_TOTAL
    lines = (SOURCES / "subject.c").read_text().splitlines()
    assert "calloc(7, 11)" in lines[profile.matching("site_calloc")[0]["line"] - 1]


def test_counts_exactly_in_concurrent_allocators(subject, out):
    assert record(out, subject, "threads").at("site_thread") == (8 * 5000 * 2, 8 * 5000 * 40)


def test_counts_every_form_of_new_at_its_caller(operators, out):
    profile = record(out, operators)
    assert profile.at("enter;site::plain") == NEW_PLAIN
    assert profile.at("enter;site::aligned") == NEW_ALIGNED


def test_counts_new_in_an_allocator_with_operators_of_its_own(tmp_path, out):
    program = build(tmp_path / "with-jemalloc", "operators.cpp", "-g", f"-l:{JEMALLOC}")
    profile = record(out, program)
    assert profile.at("site::plain") == NEW_PLAIN
    assert profile.at("site::aligned") == NEW_ALIGNED
    # The program sleeps for 300 ms after it has deleted them.
    assert sum(row["lifetime_ms"] for row in profile.matching("site::plain")) < 300 * NEW_PLAIN[0]


def test_tells_apart_stacks_that_recur_and_differ_only_near_their_root(tmp_path, out):
    record(out, build(tmp_path / "runs", "runs.c", "-g"))
    assert Profile(out).at("left;*") == (500, 500)
    assert Profile(out).at("right;*") == (500, 500 * 1000)


def test_a_program_with_its_own_malloc_is_told_what_to_do(tmp_path, out):
    program = build(tmp_path / "own", "runs.c", "-l:libjemalloc_pic.a", "-lm")
    said = heapdex("record", "-o", out, program).stderr
    assert "malloc() of its own" in said and "link it with the system's malloc" in said


def test_keeps_a_programs_own_operator_new(tmp_path, out):
    program = build(tmp_path / "own-new", "operators.cpp", "-g", "-DOWN_NEW", "-w")
    assert record(out, program).at("site::plain") == (5, NEW_PLAIN[1] + 5 * 16)


def test_serves_a_cxx_library_that_a_c_program_opens(subject, tmp_path, out):
    library = build_library(tmp_path / "operators.so", source="operators.cpp")
    profile = record(out, subject, "plugins", library)
    assert profile.at("main;*;site::plain") == NEW_PLAIN
    assert profile.at("main;*;site::aligned") == NEW_ALIGNED


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("scene, caller", [("plugins", "main;*plugins"),
                                           ("plugin-threads", "visit_plugin")])
def test_tells_apart_closed_libraries_that_had_one_address(subject, tmp_path, out, build_id, scene,
                                                           caller):
    for name, size in (("one", 1000), ("two", 3000)):
        build_library(tmp_path / f"{name}.so", f"-DNAME=site_{name}", f"-DSIZE={size}",
                      f"-Wl,--build-id={build_id}")
    profile = record(out, subject, scene, "./one.so", "./two.so", "./one.so", cwd=tmp_path)
    assert len(set(profile.stdout.split())) == 1, "the libraries did not share an address"
    assert profile.at(f"{caller};enter;site_one") == (2, 2000)
    assert profile.at(f"{caller};enter;site_two") == (1, 3000)


def test_falls_back_to_the_symbol_table(tmp_path, out):
    program = build(tmp_path / "plain", "subject.c", "-no-pie", "-Wl,--build-id=none")
    assert record(out, program, "family").at("main;*site_realloc") == FAMILY["site_realloc"]


def test_names_stripped_code_by_module_and_address(subject, tmp_path, out):
    stripped = tmp_path / "stripped"
    run("strip", subject, "-o", stripped)
    profile = record(out, stripped, "family")
    assert profile.at("stripped+0x*") == FAMILY_TOTAL
    [row] = [row for row in profile.rows if row["bytes"] == 12345]
    assert "site_leak" in run("addr2line", "-fe", subject, row["function"].split("+")[1]).stdout

    profile = record(out, stripped, "family", flags=["--binary", subject])
    assert profile.at("site_leak") == FAMILY["site_leak"]


@pytest.mark.parametrize("change, cause", [("rm ./copy", "No such file"),
                                           ("cp /bin/true ./copy", "has changed")])
def test_warns_of_a_binary_that_is_gone_and_keeps_its_bytes(subject, tmp_path, out, change, cause):
    shutil.copy(subject, tmp_path / "copy")
    profile = record(out, "sh", "-c", f"./copy family; {change}", cwd=tmp_path)
    assert re.search(f"warning: .*copy: .*{cause}", profile.stderr)
    assert profile.at("copy+0x*") == FAMILY_TOTAL


def test_counts_once_across_fork(subject, out):
    profile = record(out, subject, "forks")
    assert profile.at("site_leak") == (1, 1000)
    assert profile.at("site_child") == (4, 28)
    assert profile.at("*") == (6, 1000 + 28 + 77)


def test_forks_and_cancels_while_others_allocate(subject, out):
    assert record(out, subject, "busy-forks", timeout=60).at("site_child") == (40, 280)


def test_forks_while_another_closes_libraries(subject, tmp_path, out):
    library = build_library(tmp_path / "plugin.so")
    assert record(out, subject, "closing-forks", library).at("site_child") == (100, 700)


def test_marks_even_a_profile_without_allocations(subject, out):
    assert record(out, subject).rows == []
    assert info(out)["traits"]["no_accesses"]


def test_follows_exec(subject, out):
    assert record(out, subject, "execs").at("*") == (FAMILY_TOTAL[0] + 1, FAMILY_TOTAL[1] + 1000)


def test_folds_the_processes_of_a_script_into_one_run(subject, out):
    profile = record(out, "sh", "-c", 'for i in 1 2 3; do "$0" family & done; wait', subject)
    assert [row["count"] for row in profile.matching("site_malloc")] == [300]
    assert info(out)["runs"] == 1


def no_core():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.mark.parametrize("how, status", [
    (0, 3), (-7, 7), *((int(number), -number) for number in (
        signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE, signal.SIGXFSZ))])
def test_ends_as_the_program_did_and_has_its_profile(subject, out, how, status):
    profile = record(out, subject, "ends", how, status=status, preexec_fn=no_core)
    [row] = profile.matching("site_leak")
    assert row["bytes"] == 1000 and row["lifetime_ms"] >= 50
    assert profile.at("exit_handler;site_calloc") == ((1, 77) if how == 0 else (0, 0))


def start_waiting(subject, out, **options):
    recorder = subprocess.Popen([HEAPDEX, "record", "-o", out, "--", subject, "waits"],
                                stdout=subprocess.PIPE, start_new_session=True, **options)
    assert recorder.stdout.readline() == b"ready\n"
    return recorder


@pytest.mark.parametrize("send, number", [(os.kill, signal.SIGTERM), (os.kill, signal.SIGUSR1),
                                          (os.killpg, signal.SIGTERM)])
def test_passes_on_a_signal(subject, out, send, number):
    with start_waiting(subject, out) as recorder:
        send(recorder.pid, number)
        assert recorder.wait(60) == -number
    assert Profile(out).at("site_leak") == (1, 1000)


def test_leaves_neither_file_nor_process_when_killed(subject, tmp_path, out):
    with start_waiting(subject, out, cwd=tmp_path,
                       env={**os.environ, "TMPDIR": str(tmp_path)}) as recorder:
        recorder.kill()
        assert recorder.communicate(timeout=60)[0] == b""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ignored", [[], [signal.SIGPIPE, signal.SIGCHLD, signal.SIGHUP]])
def test_gives_the_program_the_signal_state_that_it_was_given(out, ignored):
    def ignore():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    expected = run(*command, preexec_fn=ignore).stdout
    assert record(out, *command, preexec_fn=ignore).stdout == expected


def test_keeps_the_unwinder_off_the_programs_descriptors(subject, tmp_path, out):
    precious = tmp_path / "precious"
    precious.write_text("precious")
    assert record(out, subject, "descriptors", precious).at("descend;site_child") == (21, 147)
    assert precious.read_text() == "precious"


def test_passes_on_input_arguments_and_other_preloads(out):
    env = {} if SANITIZED else {"LD_PRELOAD": "libm.so.6"}
    profile = record(out, "sh", "-c", 'cat; echo "$1 $LD_PRELOAD"', "sh", "-o", input="in\n",
                     env=env)
    assert profile.stdout == f"in\n-o {':'.join([str(BUILD / SHIM), *env.values()])}\n"


def test_runs_from_any_prefix(subject, tmp_path, out):
    prefix = tmp_path / "odd: prefix"
    for file in ("bin/heapdex", SHIM):
        (prefix / file).parent.mkdir(parents=True)
        shutil.copy(BUILD / file, prefix / file)
    command = [prefix / "bin/heapdex", "record", "-o", out, "--", subject, "execs"]
    run(*command)
    assert Profile(out).at("site_leak") == (2, 13345)
    (prefix / SHIM).unlink()
    assert "heapdex-record-shim.so: cannot open" in run(*command, status=1).stderr


def test_says_why_it_cannot_record_and_writes_nothing(subject, tmp_path, out):
    static = build(tmp_path / "static", "subject.c", "-static", "-w")
    script = tmp_path / "script"
    script.write_text(f"#!{static}\n")
    script.chmod(0o755)
    for program, cause in ((static, "linked statically"), (script, "did not start"),
                           ("no-such-program", "not found in PATH"),
                           (tmp_path / "missing", "No such file"), (tmp_path, "Is a directory"),
                           (SOURCES / "subject.c", "Permission denied")):
        message = heapdex("record", "-o", out, "--", program, status=1).stderr
        assert f"{program}: " in message and cause in message
        assert not out.exists()


def test_checks_the_output_before_it_runs_anything(tmp_path):
    for output in (tmp_path / "missing" / "out.hdx", tmp_path):
        done = heapdex("record", "-o", output, "--", "echo", "ran", status=1)
        assert str(output) in done.stderr and done.stdout == ""


@pytest.mark.parametrize("words", [["true"], ["-o", "x"], ["-o", "x", "--from", "y", "true"],
                                   ["-o", "x", "--sample", "4G", "true"],
                                   ["-o", "x", "--max-depth", "513", "true"]])
def test_refuses_wrong_usage(words, tmp_path):
    assert "--help" in heapdex("record", *words, status=2, cwd=tmp_path).stderr


def test_info_shows_what_the_cap_dropped(subject, out):
    profile = record(out, subject, "family", flags=["--max-contexts", 1])
    calls, size = (total - kept for total, kept in zip(FAMILY_TOTAL, FAMILY["site_malloc"]))
    left_out = info(out)["left_out"]
    assert profile.at("*") == FAMILY["site_malloc"] and "--max-contexts" in profile.stderr
    assert (left_out["dropped_allocations"], left_out["dropped_bytes"]) == (calls, size)
    assert "dropped" in heapdex("info", out).stdout


def test_filters_by_demangled_name(operators, out):
    profile = record(out, operators, flags=["--filter", "site::plain", "--filter", "*::al?gned"])
    assert profile.at("site::plain") == profile.at("site::aligned") == (0, 0)
    assert info(out)["left_out"]["filtered_bytes"] == NEW_PLAIN[1] + NEW_ALIGNED[1]
    assert "filtered" in heapdex("info", out).stdout


def test_estimates_from_a_sample(subject, out):
    _, size = record(out, subject, "threads", flags=["--sample", 300]).at("site_thread")
    deviation = (40000 * (10**2 * 29 + 30**2 * 9)) ** 0.5
    assert abs(size - 40000 * 40) < 6 * deviation
    assert info(out)["traits"]["sampled"]


def test_a_profile_without_accesses_has_no_class_and_gives_no_hints(subject, tmp_path, out):
    assert {row["class"] for row in record(out, subject, "family").rows} == {None}
    for name in ("out.profdata", "out.yaml"):
        assert "access counts" in heapdex("merge", out, "-o", tmp_path / name, status=1).stderr
        assert not (tmp_path / name).exists()
    binary, [raw] = profiled("small.c")
    mixed = heapdex("merge", out, raw, "--binary", binary, "-o", tmp_path / "mixed.hdx", status=1)
    assert "access counts" in mixed.stderr
    heapdex("merge", out, out, "-o", tmp_path / "twice.hdx")
    assert info(tmp_path / "twice.hdx")["totals"]["bytes"] == 2 * FAMILY_TOTAL[1]


@pytest.mark.slow
@pytest.mark.parametrize("command", [
    ["sort", "--parallel=1", "-S", "1M", ROOT / "CMakeLists.txt"],
    ["awk", 'BEGIN { for (i = 0; i < 20000; i++) seen[i] = i "x" }']])
def test_totals_of_system_programs_are_those_of_valgrind(command, out):
    report = run("valgrind", "--run-libc-freeres=no", "--undef-value-errors=no", *command).stderr
    [totals] = re.findall(r"usage: (\d+) allocs \d+ frees (\d+) bytes", report.replace(",", ""))
    assert record(out, *command).at("*") == tuple(map(int, totals))


@pytest.fixture(scope="module", params=["shared", "static"])
def pool(request, tmp_path_factory):
    if SANITIZED:
        pytest.skip("the libraries need a sanitizer's runtime")
    libraries = BUILD / "lib"
    link = ([f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lheapdex-record"]
            if request.param == "shared" else [libraries / "libheapdex-record.a"])
    return build(tmp_path_factory.mktemp("pool") / "pool", "pool.c", "-g", f"-I{ROOT / 'include'}",
                 *link)


def test_converts_what_the_library_saved(pool, tmp_path, out):
    run(pool, tmp_path / "saved")
    heapdex("record", "--from", tmp_path / "saved", "-o", out)
    assert re.fullmatch("warm-up;.*main;pool_alloc 4096\n",
                        heapdex("export", "--format", "folded", out).stdout)
    assert info(out)["left_out"]["dropped_annotations"] == 1
    assert "is not a recording" in heapdex("record", "--from", sys.executable, "-o", out,
                                           status=1).stderr


def test_a_profile_with_accesses_goes_to_llvm(pool, tmp_path, out):
    run(pool, tmp_path / "saved", "with accesses")
    heapdex("record", "--from", tmp_path / "saved", "-o", out)
    heapdex("merge", out, "-o", tmp_path / "out.profdata")
    shown = run("llvm-profdata-22", "show", "--memory", tmp_path / "out.profdata").stdout
    assert re.search(r"TotalSize: +4096\n", shown) and "CallSites" in shown


def test_an_idle_report_is_one_load_and_a_branch(pool):
    listing = run("objdump", "--disassemble=pool_free", "--no-show-raw-insn", pool).stdout
    steps = re.findall(r"^ *[0-9a-f]+:\t(\w+)", listing, re.M)
    assert steps[:steps.index("ret")] == ["mov", "test", "jne"]


@pytest.mark.parametrize("name", ["x.profdata", "x.pprof", "x.pb.gz", "x.html", "x.json", "x.csv"])
def test_a_name_that_promises_another_format_is_refused(name, tmp_path):
    assert "only .hdx" in heapdex("record", "-o", tmp_path / name, "--", "true", status=2).stderr
    assert not (tmp_path / name).exists()
