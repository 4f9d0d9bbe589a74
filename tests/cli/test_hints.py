"""The library heapdex-hints, and what a merge does and says for the sake of hints."""

import re
import resource

import pytest

from hinting import THINLTO_LINK_FLAGS, compile_with, mllvm
from toolbox import BUILD, PROGRAMS, ROOT, SANITIZED, heapdex, run

STATIC = [BUILD / "lib" / "libheapdex-hints.a", "-ljemalloc"]
SHARED = [f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-lheapdex-hints"]
REPORT = {"HEAPDEX_HINTS_REPORT": "1"}
MEMPROF = ["-O2", "-g", "-fdebug-info-for-profiling", "-fno-omit-frame-pointer", "-Wl,--build-id",
           "-mno-omit-leaf-frame-pointer", "-fno-optimize-sibling-calls"]
LINKS = {"static": ["g++", *STATIC], "shared": ["g++", *SHARED, "-ljemalloc"],
         "beside glibc": ["g++", *SHARED], "static C++": ["g++", *STATIC, "-static-libstdc++"],
         "all static": ["g++", "-static", *STATIC],
         "all static, by lld": ["clang++-22", "-static", "-fuse-ld=lld", *STATIC],
         "static jemalloc": ["g++", STATIC[0], "-l:libjemalloc_pic.a"],
         "LTO": ["clang++-22", "-flto", "-fuse-ld=lld", "-no-pie", "-fno-pie", *STATIC]}


def build(output, how, *flags):
    if SANITIZED and how in ("shared", "beside glibc"):
        pytest.skip("the shared library needs a sanitizer's runtime")
    compiler, *link = LINKS[how]
    run(compiler, "-std=c++17", "-O1", "-fsized-deallocation", "-pthread", *flags,
        PROGRAMS / "hints" / "subject.cpp", *link, "-o", output)
    return output


@pytest.fixture(scope="module", params=LINKS)
def subject(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("hints") / "subject", request.param)


def test_all_ten_forms_heed_their_hints_and_are_counted_on_request(subject):
    assert run(subject, "forms").stderr == ""
    assert run(subject, "forms", env=REPORT).stderr.splitlines() == [
        f"heapdex-hints: {hint}: 10 calls, 550 bytes"
        for hint in ("cold (1)", "not cold (128)", "ambiguous (222)")]


def test_cold_pages_never_serve_hot_blocks_across_threads_and_forks(subject):
    assert run(subject, "apart").stdout == ""


def test_a_failure_calls_the_handler_and_throws(subject):
    assert run(subject, "failing").stdout == ""


def test_works_under_a_limit_on_addresses(subject):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    assert run(subject, "forms", preexec_fn=limit).stdout == ""


@pytest.mark.parametrize("how", ["static", "shared", "all static"])
def test_a_program_with_its_own_delete_gets_ordinary_memory_and_is_told(tmp_path, how):
    program = build(tmp_path / "own", how, "-DOWN_DELETE", "-w")
    assert "1 cold calls got ordinary memory" in run(program, "one", env=REPORT).stderr


def test_the_flags_of_pkg_config_link_statically(tmp_path):
    flags = run("pkg-config", "--static", "--libs", BUILD / "heapdex-hints.pc").stdout.split()
    run("g++", "-std=c++17", "-static", PROGRAMS / "hints" / "subject.cpp", f"-L{BUILD / 'lib'}",
        *flags, "-o", tmp_path / "subject")
    assert run(tmp_path / "subject", "apart").stdout == ""


def profile_of(folder, source, *flags, arguments=(), options=""):
    """Gives what the merge into out.profdata says."""
    run("clang++-22", *MEMPROF, "-fmemory-profile", *flags, source, "-o", folder / "instrumented")
    for old in folder.glob("raw.*"):
        old.unlink()
    run(folder / "instrumented", *arguments,
        env={"MEMPROF_OPTIONS": f"log_path={folder}/raw:{options}"})
    return heapdex("merge", *folder.glob("raw.*"), "--binary", folder / "instrumented",
                   "-o", folder / "out.profdata").stderr


@pytest.mark.slow
def test_the_example_touches_a_fifth_of_the_memory_with_its_profile(tmp_path):
    source = ROOT / "examples" / "sessions" / "sessions.cpp"
    profile_of(tmp_path, source, arguments=[2000])
    compile_with(tmp_path / "out.profdata", "-O2", "-flto=thin", "-c", source,
                 *mllvm("-memprof-ave-lifetime-cold-threshold=1"), cwd=tmp_path)
    run("clang++-22", *THINLTO_LINK_FLAGS, "sessions.o", *STATIC, "-o", "hinted", cwd=tmp_path)
    done = run(tmp_path / "hinted", 40000, env=REPORT)
    assert f"cold (1): 360000 calls, {360000 * 512} bytes" in done.stderr
    assert float(re.match(r"touched (\S+) MB", done.stdout)[1]) < 400000 * 512 / 1e6 / 5


def test_a_coroutines_body_gets_its_hints(tmp_path):
    source = PROGRAMS / "coroutine.cpp"
    profile_of(tmp_path, source, "-std=c++20")
    said = compile_with(tmp_path / "out.profdata", "-std=c++20", "-O2", "-c", source, *mllvm(
        "-memprof-ave-lifetime-cold-threshold=0", "-memprof-print-match-info"), cwd=tmp_path).stderr
    for size in 3000, 50000:
        assert re.search(f" cold context .* size {size} is matched", said)


def test_a_large_loss_has_a_library_and_remedies_that_work(tmp_path):
    source = tmp_path / "strings.cpp"
    source.write_text("#include <string>\nstd::string kept;\nint *volatile one;\n"
                      "int main() { one = new int; for (int i = 0; i < 100; i++) {"
                      " std::string text; text.append(50000, 'x'); kept.swap(text); } }")
    said = profile_of(tmp_path, source, "-std=c++17")
    library = run("g++", "-print-file-name=libstdc++.so").stdout.strip()
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", library).stdout)[1]
    assert f" in build id {build_id} " in said
    assert "-std=c++20" in said and "fast_unwind_on_malloc=0" in said
    assert "no stack" not in profile_of(tmp_path, source, "-std=c++20")
    assert "no stack" not in profile_of(tmp_path, source, "-std=c++17",
                                        options="fast_unwind_on_malloc=0")


@pytest.mark.parametrize("remedy", [[], ["-Wl,-z,nodelete"]])
def test_a_closed_plugin_has_a_remedy_that_works(tmp_path, remedy):
    plugin, source = tmp_path / "plugin.so", tmp_path / "host.cpp"
    (tmp_path / "plugin.cpp").write_text('extern "C" char *make() { return new char[7000]; }')
    run("clang++-22", *MEMPROF, "-fmemory-profile", "-shared", "-fPIC", *remedy,
        tmp_path / "plugin.cpp", "-o", plugin)
    source.write_text("#include <dlfcn.h>\nint main(int, char **words) {"
                      " void *plugin = dlopen(words[1], RTLD_NOW);"
                      ' ((char *(*)())dlsym(plugin, "make"))(); return dlclose(plugin); }')
    assert ("-Wl,-z,nodelete" in profile_of(tmp_path, source, arguments=[plugin])) == (not remedy)
    top = heapdex("top", *tmp_path.glob("raw.*"), "--binary", tmp_path / "instrumented",
                  "--binary", plugin)
    assert ("plugin.cpp" in top.stdout) == bool(remedy)


def test_the_depth_cap_is_blamed_only_when_it_cut_the_stacks(tmp_path):
    source = tmp_path / "deep.cpp"
    source.write_text("char *volatile kept;\n[[gnu::noinline]] void down(int n) {"
                      " if (n) down(n - 1); else kept = new char[9]; kept = 0; }\n"
                      "int main() { down(20); }")
    assert "depth cap of 8" in profile_of(tmp_path, source, options="malloc_context_size=8")
    assert "depth cap" not in profile_of(tmp_path, source, options="malloc_context_size=200")
    assert "depth cap" not in profile_of(tmp_path, source, "-fomit-frame-pointer",
                                         options="malloc_context_size=200")
