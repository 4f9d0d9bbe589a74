"""A project outside the checkout gets heapdex in each of the ways that docs/library.md gives."""

import os
import re
import shlex
import shutil

import pytest
from toolbox import BUILD, ROOT, assert_same_records, heapdex, llvm_merge, profiled, run

pytestmark = pytest.mark.slow

LIBRARIES = ["heapdex", "heapdex-reader", "heapdex-record"]
HEADERS = sorted((ROOT / "include" / "heapdex").glob("*.h"))
API = {name for header in HEADERS
       for name in re.findall(r"^(?:extern )?HDX_API [^(;]*?(\w+)[(;]", header.read_text(), re.M)}
GUIDE = (ROOT / "docs" / "library.md").read_text()


def quoted(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", GUIDE, re.M | re.S)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [package] = folder.glob("heapdex_*.deb")
    run("dpkg-deb", "--extract", package, folder / "root")
    return package, folder / "root" / "usr"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The unpacked source archive."""
    folder = tmp_path_factory.mktemp("source")
    run("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", folder)
    [archive] = folder.glob("heapdex-*.tar.gz")
    run("tar", "-xf", archive, "-C", folder)
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "project")


def libdir(prefix):
    [library] = prefix.rglob("libheapdex-reader.so")
    return library.parent


def needed(file):
    return set(re.findall(r"NEEDED +lib(.*?)\.so", run("objdump", "-p", file).stdout))


def symbols(*arguments):
    lines = run("nm", "--defined-only", "--format=just-symbols", *arguments).stdout.split()
    return {line.split("@")[0] for line in lines if not line.startswith("HEAPDEX_")}


def cmake_build(project, build, *options, env=None):
    run("cmake", "-S", project, "-B", build, "-G", "Ninja", *options, env=env)
    run("cmake", "--build", build)
    return build


def pkg_config(prefix, *arguments):
    env = {"PKG_CONFIG_PATH": libdir(prefix) / "pkgconfig"}
    return shlex.split(run("pkg-config", "--cflags", "--libs", *arguments, env=env).stdout)


def build_with_pkg_config(project, prefix, *flags):
    for example, library in ("write_profile", "heapdex"), ("read_profile", "heapdex-reader"):
        run("gcc", project / f"{example}.c", *pkg_config(prefix, library, *flags),
            f"-Wl,-rpath,{libdir(prefix)}", "-o", project / example)
    return project


def assert_examples_work(folder):
    run(folder / "write_profile", folder / "table.hdx")
    done = run(folder / "read_profile", folder / "table.hdx", "load_table")
    assert done.stdout == "4096 bytes, 2 frames deep, cold\n"
    assert run(folder / "read_profile", folder / "table.hdx").stdout == "4096 bytes in all\n"


def test_pkg_config_links_the_shared_libraries(project, prefix):
    assert_examples_work(build_with_pkg_config(project, prefix))
    assert needed(project / "read_profile") == {"heapdex-reader", "c"}


def test_pkg_config_links_the_static_libraries(project, prefix, tmp_path):
    static = shutil.copytree(prefix, tmp_path / "static", symlinks=True)
    flags = {library: pkg_config(static, "--static", library) for library in LIBRARIES}
    for shared in libdir(static).glob("*.so*"):
        shared.unlink()
    run("gcc", "-static", project / "write_profile.c", *flags["heapdex"],
        "-o", project / "write_profile")
    run("gcc", "-static", project / "read_profile.c", *flags["heapdex-reader"],
        "-o", project / "read_profile")
    assert_examples_work(project)

    (project / "empty.c").write_text("int main(void) { return 0; }")
    for library in LIBRARIES:
        every_function = [f"-Wl,-u,{name}"
                          for name in symbols("-D", libdir(prefix) / f"lib{library}.so")]
        for mode in ["-pie"] if library == "heapdex-record" else ["-pie", "-static"]:
            run("gcc", mode, project / "empty.c", *every_function, *flags[library],
                "-o", project / "empty")


def add_fully_static_program(project, prefix):
    """It takes in every function of the library, and so all that those need."""
    every_function = " ".join(f"-Wl,-u,{name}"
                              for name in symbols("-D", libdir(prefix) / "libheapdex.so"))
    with open(project / "CMakeLists.txt", "a") as lists:
        lists.write("add_executable(write_static write_profile.c)\n"
                    "target_link_libraries(write_static heapdex::heapdex-static -static "
                    f"{every_function})\n")


def test_find_package_gives_static_and_shared_targets(project, prefix):
    add_fully_static_program(project, prefix)
    build = cmake_build(project, project / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_examples_work(build)
    assert "heapdex" in needed(build / "write_profile") and not needed(build / "write_static")


def test_fetch_content_builds_only_what_is_linked_and_installs_nothing(project, source, prefix,
                                                                       tmp_path):
    add_fully_static_program(project, prefix)
    repository = shutil.copytree(source, tmp_path / "repository")
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Import"]:
        run("git", *command, cwd=repository, env={"GIT_CONFIG_GLOBAL": os.devnull})
    [recipe] = [block for block in quoted("cmake") if "FetchContent" in block]
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(user C)\n"
        f"{recipe}add_subdirectory(project)\n")
    build = cmake_build(tmp_path, tmp_path / "build", f"-DHEAPDEX_URL={repository.as_uri()}")
    assert_examples_work(build / "project")
    assert not needed(build / "project" / "write_static")
    assert {library.name for library in build.rglob("libheapdex*") if not library.is_symlink()} == {
        "libheapdex.a", "libheapdex-reader.a", (libdir(prefix) / "libheapdex.so").resolve().name}
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_the_demo_shows_hints_and_leaves_a_build_that_installs(source, tmp_path):
    tree = shutil.copytree(source, tmp_path / "tree")
    done = run(tree / "scripts" / "demo", env={"CMAKE_BUILD_TYPE": "None"})  # a quicker build
    output = done.stdout
    assert re.search(r"(?s)the same counters.*Total counts.* hot +std::", output)
    assert f"cold (1): 2 calls, {4096 + (1 << 20)} bytes" in done.stderr
    plain, hinted = map(float, re.findall(r"the profile: +touched (\S+) MB", output))
    assert plain > 5 * hinted
    assert re.search(r"alloc type cold.*\n.*banner = new char", output)
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix", cwd=tree)
    run(tmp_path / "prefix" / "bin" / "heapdex", "verify", tree / "build" / "demo" / "server.hdx")


def test_the_source_archive_has_no_build_products(source):
    assert (source / "CMakeLists.txt").exists()
    for pattern in "CMakeCache.txt", ".git", "*.pyc", "*.o", ".mypy_cache":
        assert list(source.rglob(pattern)) == []


def test_the_reader_builds_alone_without_the_other_libraries(source, tmp_path):
    for module in "libxxhash", "libzstd", "libmd", "zlib":
        shutil.copy(run("pkg-config", "--path", module).stdout.strip(), tmp_path)
    for header in "lzma.h", "yaml.h", "libdeflate.h":
        (tmp_path / header).write_text("#error this machine lacks the library\n")
    env = {"PKG_CONFIG_LIBDIR": tmp_path, "PKG_CONFIG_PATH": "", "CFLAGS": f"-I{tmp_path}",
           "LDFLAGS": "-Wl,-z,defs"}
    build = cmake_build(source, tmp_path / "build", "-DHEAPDEX_READER_ONLY=ON",
                        "-DHEAPDEX_BUILD_TOOLS=OFF", "-DCMAKE_BUILD_TYPE=None", env=env)
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    library = libdir(tmp_path / "prefix") / "libheapdex-reader.so"
    assert needed(library) == {"xxhash", "zstd", "md", "z", "c"}


def test_a_build_without_its_optional_parts_needs_none_of_their_libraries_and_says_so(tmp_path):
    for header in "lzma.h", "yaml.h", "jemalloc/jemalloc.h", "protobuf-c/protobuf-c.h":
        (tmp_path / header).parent.mkdir(exist_ok=True)
        (tmp_path / header).write_text("#error this machine lacks the library\n")
    parts = ["RECORDER", "HINTS", "YAML", "SYMBOLIZER", "PPROF"]
    build = cmake_build(ROOT, tmp_path / "build", *(f"-DHEAPDEX_WITH_{part}=OFF" for part in parts),
                        "-DHEAPDEX_BUILD_PLUGIN=OFF", "-DCMAKE_BUILD_TYPE=None",
                        env={"CFLAGS": f"-I{tmp_path}", "LDFLAGS": "-Wl,-z,defs"})
    program = build / "bin" / "heapdex"
    assert not needed(program) & {"lzma", "yaml-0", "protobuf-c", "jemalloc"}
    binary, [raw] = profiled("small.c")
    for name in "a.hdx", "a.yaml":
        heapdex("merge", raw, "--binary", binary, "-o", name, cwd=tmp_path)
    for part, command in [("RECORDER", ["record", "-o", "out", "true"]),
                          ("YAML", ["merge", "a.yaml", "a.hdx", "--failure-mode=all", "-o", "out"]),
                          ("SYMBOLIZER", ["merge", raw, "--binary", binary, "-o", "out"]),
                          ("SYMBOLIZER", ["check", "a.hdx", "--against", binary]),
                          ("PPROF", ["export", "a.hdx", "--format", "pprof", "-o", "out"])]:
        assert f"HEAPDEX_WITH_{part}=ON" in run(program, *command, cwd=tmp_path, status=2).stderr
        assert not (tmp_path / "out").exists()
    run(program, "merge", "a.hdx", "-o", "out", cwd=tmp_path)


def test_the_deb_builds_the_examples(project, deb):
    _, usr = deb
    assert_examples_work(build_with_pkg_config(project, usr))
    assert_examples_work(cmake_build(project, project / "build", f"-DCMAKE_PREFIX_PATH={usr}"))


def test_the_heapdex_of_the_deb_does_the_main_job(deb, tmp_path):
    _, usr = deb
    binary, raws = profiled("small.c")
    run(usr / "bin" / "heapdex", "merge", *raws, "--binary", binary, "-o", tmp_path / "ours")
    assert_same_records(llvm_merge(raws, tmp_path / "theirs", binary=binary), tmp_path / "ours")


def test_the_deb_depends_on_what_its_files_load(deb):
    package, _ = deb
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    names = {entry.split()[0] for entry in depends.split(",")}
    assert names >= {"libc6", "liblzma5", "libmd0", "libxxhash0",
                     "libyaml-0-2", "libzstd1", "zlib1g"}
    assert not any("llvm" in name or "heapdex" in name or "libdw" in name for name in names)


def test_an_installation_has_its_fixed_names(prefix):
    names = ["bin/heapdex", "bin/profdata-merge", "include/heapdex/heapdex.h",
             "lib/heapdex/heapdex-clang.so", "share/man/man1/heapdex.1",
             "share/man/man1/profdata-merge.1", "share/man/man3/heapdex.3",
             "share/bash-completion/completions/heapdex"]
    for library in LIBRARIES:
        names += [libdir(prefix) / name for name in
                  (f"lib{library}.a", f"lib{library}.so.0", f"pkgconfig/{library}.pc")]
    assert [name for name in names if not (prefix / name).exists()] == []


def test_installed_programs_run_from_any_prefix(prefix, tmp_path):
    for program in "heapdex", "profdata-merge":
        assert not any("heapdex" in library for library in needed(prefix / "bin" / program))
    run(prefix / "bin" / "heapdex", "record", "-o", tmp_path / "ls.hdx", "--", "ls")
    run(prefix / "bin" / "heapdex", "verify", tmp_path / "ls.hdx")


def test_shared_libraries_export_the_api_and_nothing_else(prefix):
    files = [libdir(prefix) / f"lib{library}.so" for library in LIBRARIES]
    assert set().union(*(symbols("-D", file) for file in files)) == API


@pytest.mark.parametrize("library", LIBRARIES)
def test_static_libraries_keep_to_their_prefix(prefix, library):
    names = symbols("--extern-only", libdir(prefix) / f"lib{library}.a")
    assert {name for name in names if not name.startswith("hdx_")} == set()


@pytest.mark.parametrize("library", LIBRARIES)
def test_libraries_never_print_exit_or_abort(prefix, library):
    listing = run("nm", "-u", "--format=just-symbols", libdir(prefix) / f"lib{library}.a").stdout
    forbidden = {"abort", "exit", "_exit", "__assert_fail", "stdout", "stderr", "printf", "perror"}
    assert forbidden & set(listing.split()) == set()


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c11"), ("clang-22", "c", "c11"), ("g++", "c++", "c++11"),
    ("clang++-22", "c++", "c++23")])
def test_each_header_compiles_alone(compiler, language, standard, tmp_path):
    for header in HEADERS:
        (tmp_path / header.stem).write_text(f"#include <heapdex/{header.name}>\n")
    run(compiler, "-x", language, f"-std={standard}", "-pedantic-errors", "-Wall", "-Wextra",
        "-Wconversion", "-Wshadow", "-Wundef", "-Werror", "-fsyntax-only", "-I", ROOT / "include",
        *tmp_path.iterdir())


def test_the_main_header_gives_all_of_the_api_c_linkage(tmp_path):
    uses = "".join(f"auto *use_{name} = &{name};\n" for name in API)
    (tmp_path / "all.cpp").write_text(f"#include <heapdex/heapdex.h>\n{uses}")
    run("g++", "-c", "-I", ROOT / "include", "all.cpp", cwd=tmp_path)
    assert set(run("nm", "-u", "--format=just-symbols", tmp_path / "all.o").stdout.split()) == API


def test_the_guide_quotes_the_examples_as_they_are():
    examples = {file.name: file.read_text() for file in (ROOT / "examples").glob("*.c")}
    assert [name for name in examples if f"examples/{name}" not in GUIDE] == []
    assert quoted("c") and set(quoted("c")) <= set(examples.values())


def test_man_pages_are_well_formed(prefix):
    pages = [page for page in prefix.glob("share/man/*/*") if page.read_text().startswith(".TH")]
    complaints = run("mandoc", "-T", "lint", "-W", "warning", *pages, status=None).stdout
    assert [line for line in complaints.splitlines() if "missing date" not in line] == []


def test_man_pages_have_every_command_option_and_function(prefix):
    def text(page):
        return run("mandoc", "-T", "ascii", "-O", "width=500", page, cwd=prefix / "share" / "man"
                   ).stdout

    def assert_covers(page, *command):
        options = re.findall(r"--[a-z-]+", run(*command, "--help").stdout)
        plain = re.sub(".\b", "", text(page))
        assert options and [option for option in options if option not in plain] == []

    for command in (ROOT / "tools" / "heapdex" / "commands").glob("*.c"):
        assert f".SS heapdex {command.stem} " in (prefix / "share/man/man1/heapdex.1").read_text()
        assert_covers("man1/heapdex.1", prefix / "bin" / "heapdex", command.stem)
    stand_in = prefix / "bin" / "profdata-merge"
    for command in re.findall(r"^  ([a-z]+) ", run(stand_in, "--help").stdout, re.M):
        assert_covers("man1/profdata-merge.1", stand_in, command)
    assert_covers("man1/heapdex-cluster-merge.1", prefix / "bin" / "heapdex-cluster-merge")
    assert [name for name in API if name not in text(f"man3/{name}.3")] == []
