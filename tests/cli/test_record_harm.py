"""heapdex record leaves its program as it would be, and loses nothing in silence."""

import os
import platform
import resource
import shutil

import pytest

from recording import JEMALLOC, build, build_library, info, record
from toolbox import heapdex, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the programs are x86-64's")

SMALL = (2, 7 + 9)
LOADER = "/lib64/ld-linux-x86-64.so.2"


@pytest.fixture(scope="module")
def harmless(tmp_path_factory):
    return build(tmp_path_factory.mktemp("harmless") / "harmless", "harmless.c", "-g", "-w",
                 "-Wl,-z,now")


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    return build(tmp_path_factory.mktemp("heap") / "heap", "heap.c", "-g")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.hdx"


def test_an_allocation_takes_at_most_2_kb_of_its_callers_stack(harmless, tmp_path, out):
    library = build_library(tmp_path / "plugin.so", "-DNAME=site_plugin", "-DSIZE=64", "-Wl,-z,now")
    assert 100 < int(heapdex("record", "-o", out, "--", harmless, "stack", library).stdout) <= 2000
    assert info(out)["totals"]["count"] > 2 * 20000


def test_allocates_and_forks_while_a_thread_holds_the_loaders_lock(harmless, out):
    assert record(out, harmless, "loader-lock").at("site_small") == (4, 32)


def test_leaves_descriptors_the_heap_and_the_loader_as_they_would_be(harmless, out):
    assert record(out, harmless, "visible").stdout == run(harmless, "visible").stdout


def test_walks_through_a_signal_and_a_realigned_frame(harmless, out):
    profile = record(out, harmless, "signals")
    assert profile.at("main;*realigned;*;on_signal;site_small") == SMALL


def test_walks_through_generated_code_and_survives_a_wrong_table(harmless, out):
    profile = record(out, harmless, "odd-frames")
    assert profile.at("main;*0x*;site_small") == SMALL
    [stack, _] = [row["stack"] for row in profile.matching("lying;site_small")]
    assert len(stack) == 2


@pytest.mark.parametrize("flags", [os.RTLD_NOW, os.RTLD_NOW | os.RTLD_DEEPBIND,
                                   os.RTLD_LAZY | os.RTLD_DEEPBIND])
def test_sees_and_names_a_plugin_from_a_directory_that_was_left(heap, tmp_path, out, flags):
    build_library(tmp_path / "plugin.so")
    profile = record(out, heap, "plugin", "./plugin.so", flags, cwd=tmp_path)
    assert profile.at("main;*enter;site_plugin") == (1, 1000)
    assert profile.heap("site_plugin")[1] == 0


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_sees_jemallocs_own_functions_and_hinted_new(tmp_path, out, binding):
    provider = build_library(tmp_path / "hints.so", "-DPROVIDER", "-w", source="extended.cpp")
    program = build(tmp_path / "extended", "extended.cpp", "-g", provider, f"-l:{JEMALLOC}",
                    f"-Wl,-z,{binding}")
    profile = record(out, program)
    assert profile.at("site_jemalloc") == (4, 1000 + 20 + 30000 + 4)
    assert profile.at("site_hinted") == (3, 100 + 20 + 3)
    assert (profile.heap("site_jemalloc")[1], profile.heap("site_hinted")[1]) == (4, 23)


def test_records_a_program_that_is_started_through_the_loader(heap, out):
    assert record(out, LOADER, heap, "failed-realloc").at("main;*site_leak") == (1, 12345)


def test_a_failed_realloc_is_no_free(heap, out):
    profile = record(out, heap, "failed-realloc")
    assert (profile.heap("site_leak")[1], profile.heap("site_brief")[1]) == (12345, 0)


def test_tells_of_stacks_that_were_cut(heap, out):
    assert "1 allocations of 1000 bytes were cut" in record(out, heap, "deep").stderr
    assert info(out)["cut_stacks"] == {"allocations": 1, "bytes": 1000}
    assert "cap on depth" in heapdex("info", out).stdout
    profile = record(out, heap, "deep", flags=["--max-depth", 512])
    assert "cut" not in profile.stderr and profile.at("main;*site_leak") == (2, 2000)


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_names_a_sanitizer_as_the_cause(tmp_path, out, compiler):
    run(compiler, "-fsanitize=address", "-xc", "-", "-o", tmp_path / "app", input="int main() {}")
    assert "sanitizer" in heapdex("record", "-o", out, "--", tmp_path / "app", status=1).stderr


def test_warns_of_a_child_with_a_malloc_of_its_own(tmp_path, out):
    run("gcc", "-w", "-xc", "-", "-o", tmp_path / "app",
        input="void *__libc_malloc(long); void *malloc(long n) { return __libc_malloc(n); }"
              "int main() {}")
    assert "app may not be recorded" in record(out, "sh", "-c", tmp_path / "app").stderr


def test_names_a_limit_on_file_size_as_the_cause(heap, out):
    def limited(soft, hard):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))}

    profile = record(out, heap, "many-blocks", **limited(1 << 20, 1 << 20))
    assert "ulimit -f" in profile.stderr and "--max-contexts" not in profile.stderr
    assert profile.at("*")[0] + info(out)["left_out"]["dropped_allocations"] == 100000
    assert record(out, heap, "many-blocks", **limited(1 << 20, -1)).at("*") == (100000, 100000)
    assert "ulimit -f" in heapdex("record", "-o", out, "true", status=1, **limited(9, 9)).stderr


@pytest.mark.parametrize("way", ["binary", "debug-dir", "debug-dir alone"])
def test_names_a_stripped_programs_frames_later(heap, tmp_path, out, way):
    stripped = tmp_path / "stripped"
    run("strip", heap, "-o", stripped)
    assert f"without names in {stripped}" in record(out, stripped, "phases").stderr
    assert f"without names in {stripped}" in heapdex("top", out).stderr
    flags = ["--binary", heap]
    if way != "binary":
        build_id = run("readelf", "-n", heap).stdout.split("Build ID: ")[1].split()[0]
        folder = tmp_path / "debug" / ".build-id" / build_id[:2]
        folder.mkdir(parents=True)
        run("objcopy", "--only-keep-debug", heap, folder / f"{build_id[2:]}.debug")
        flags = ["--debug-dir", tmp_path / "debug"]
    if way == "debug-dir alone":
        stripped.unlink()
    shutil.copy(out, tmp_path / "late.hdx")
    heapdex("merge", out, *flags, "-o", tmp_path / "named.hdx")
    record(out, heap, "phases")
    expected = sorted(heapdex("export", "--format", "folded", out).stdout.splitlines())
    for words in [tmp_path / "late.hdx", *flags], [tmp_path / "named.hdx"]:
        done = heapdex("export", "--format", "folded", *words)
        assert sorted(done.stdout.splitlines()) == expected and done.stderr == ""
    assert info(tmp_path / "named.hdx")["timeline"][0]["sites"][0]["function"] == "site_early"
