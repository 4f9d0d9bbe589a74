"""The guide and the CMake helpers, used from outside the checkout as a user would."""

import os
import re
import shutil

import pytest

from hinting import DEMO, HINTED_NEW, recorded_hints, write_profile
from toolbox import BUILD, ROOT, SANITIZED, heapdex, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """The environment of a user who has installed heapdex."""
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    return {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}


def test_the_commands_of_the_guide_print_what_it_says(env, tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "guide.md").read_text(), re.DOTALL)
    folder = shutil.copytree(DEMO, tmp_path / "demo")
    script = "exec 2>&1\n" + "".join(
        text + "printf '\\0'\n" for kind, text in blocks if kind == "sh")
    done = run("bash", "-euc", script, cwd=folder, env=env, status=None)
    assert done.returncode == 0, done.stdout
    assert "warning" not in done.stdout

    outputs = iter(done.stdout.split("\0"))
    for kind, text in blocks:
        if kind == "sh":
            output = next(outputs)
        elif kind == "text":
            assert text.strip() in output
        else:
            assert text in (folder / "CMakeLists.txt").read_text()


def write_project(folder, text):
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(user CXX)\nfind_package(heapdex REQUIRED)\n"
        + text)
    (folder / "make.cpp").write_text("char *make() {\n  return new char[8];\n}\n")
    (folder / "main.cpp").write_text("char *make();\nint main() {\n  return !make();\n}\n")
    return folder


def configure(project, env, *flags, compiler="clang++-22", **options):
    return run("cmake", "-B", "out", f"-DCMAKE_CXX_COMPILER={compiler}",
               "-DCMAKE_BUILD_TYPE=Release", *flags, cwd=project, env=env, **options)


def build(project, target):
    return run("cmake", "--build", project / "out", "--target", target).stdout


@pytest.mark.parametrize("generator, llvm, name", [
    ("Unix Makefiles", 22, "heap.profdata"), ("Ninja", 19, "heap.hdx")])
def test_a_target_is_rebuilt_only_when_its_profile_changes(env, tmp_path, generator, llvm, name):
    project = write_project(tmp_path / "a project", f"""
        add_executable(program main.cpp make.cpp {HINTED_NEW})
        heapdex_use_profile(program PROFILE {name})
        add_executable(plain main.cpp make.cpp)
        heapdex_merge_runs(profile TARGETS plain RUNS ${{PROJECT_SOURCE_DIR}}/runs.yaml
                           OUTPUT {name})""")
    configure(project, env, "-G", generator, compiler=f"clang++-{llvm}")
    for hotness in "notcold", "cold":
        write_profile(project / "runs.yaml", [([("_Z4makev", 1, 10, False)], hotness, 8)])
        build(project, "profile")
        build(project, "program")
        hints = recorded_hints(run(project / "out" / "program").stdout)
        assert (hints.get(8) == "cold") == (hotness == "cold")
    assert "Building" not in build(project, "profile") + build(project, "program")


def test_instrumented_libraries_are_in_the_profile(env, tmp_path):
    project = write_project(tmp_path / "a project", """
        add_library(make SHARED make.cpp)
        add_executable(program main.cpp)
        target_link_libraries(program PRIVATE make)
        heapdex_instrument(make)
        heapdex_instrument(program RUN_DIR "the runs")
        heapdex_merge_runs(profile TARGETS program make OUTPUT heap.hdx)""")
    configure(project, env, "-G", "Ninja")
    build(project, "program")
    run(project / "out" / "program")
    assert len(list((project / "out" / "the runs").iterdir())) == 1
    build(project, "profile")
    folded = heapdex("export", project / "out" / "heap.hdx", "--format", "folded").stdout
    assert "main;make 8\n" in folded


@pytest.mark.parametrize("compiler, call, words", [
    ("g++", "heapdex_instrument(program)", "need clang"),
    ("clang++-16", "heapdex_use_profile(program PROFILE heap.hdx)", "no plugin for clang 16"),
    ("clang++-22", "heapdex_use_profile(program PROFILE heap.hdx THIN)", "unknown arguments: THIN"),
    ("clang++-22", "heapdex_merge_runs(profile TARGETS program)", "OUTPUT needs a value"),
])
def test_a_helper_refuses_what_cannot_work(env, tmp_path, compiler, call, words):
    project = write_project(tmp_path / "project", f"add_executable(program main.cpp)\n{call}")
    done = configure(project, env, compiler=compiler, status=1)
    assert words in " ".join(done.stderr.split())


@pytest.mark.skipif(SANITIZED, reason="the shared allocator needs a sanitizer's runtime")
@pytest.mark.parametrize("flags", [[], ["-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON"],
                                   ["-DCMAKE_CXX_FLAGS=-flto=thin -fuse-ld=lld"]])
def test_a_whole_project_goes_from_runs_to_hints_with_lto_and_pgo(env, tmp_path, flags):
    project = write_project(tmp_path / "a project", """
        add_subdirectory(app)
        add_library(make OBJECT make.cpp)
        add_library(keep STATIC keep.cpp $<TARGET_OBJECTS:make>)
        add_library(user::keep ALIAS keep)
        add_library(outside SHARED outside.cpp)""")
    (project / "keep.cpp").write_text("char *make();\nchar *volatile kept;\n"
                                      "void keep() { kept = make(); kept = new char[1000]; }\n")
    (project / "outside.cpp").write_text("int outside() { return 0; }\n")
    (project / "app").mkdir()
    (project / "app" / "main.cpp").write_text(
        "void keep();\nint outside();\nint main() { keep(); return outside(); }\n")
    (project / "app" / "CMakeLists.txt").write_text("""
        add_executable(program main.cpp)
        if(HINTS)
          heapdex_use_profile(program PROFILE ${HINTS} LIBRARIES ALLOCATOR COLD_LIFETIME 0)
          target_compile_options(program PRIVATE -fprofile-use=${PROJECT_SOURCE_DIR}/pgo.profdata)
        else()
          heapdex_instrument(program LIBRARIES)
          heapdex_merge_runs(profile TARGETS program OUTPUT ${PROJECT_SOURCE_DIR}/heap.hdx)
        endif()
        target_link_libraries(program user::keep outside)""")
    said = configure(project, env, "-G", "Ninja", *flags).stdout
    assert "program is instrumented, but not outside (is shared" in said and "keep" not in said
    build(project, "program")
    run(project / "out" / "app" / "program")
    build(project, "profile")
    run("clang++-22", "-O2", "-fprofile-generate", "app/main.cpp", "keep.cpp", "make.cpp",
        "outside.cpp", "-o", "counting", cwd=project)
    run(project / "counting", env={"LLVM_PROFILE_FILE": project / "pgo.profraw"})
    heapdex("merge", project / "pgo.profraw", "-o", project / "pgo.profdata")
    configure(project, env, f"-DHINTS={project / 'heap.hdx'}")
    build(project, "program")
    told = run(project / "out" / "app" / "program", env={"HEAPDEX_HINTS_REPORT": "1"}).stderr
    assert told == "heapdex-hints: cold (1): 2 calls, 1008 bytes\n"


def test_a_helper_names_the_libraries_that_it_leaves_out(env, tmp_path):
    project = write_project(tmp_path / "project", """
        add_library(make STATIC make.cpp)
        add_executable(program main.cpp)
        heapdex_instrument(program)
        target_link_libraries(program PRIVATE make)""")
    assert "but not make (add LIBRARIES to cover it)" in configure(project, env).stdout


def test_a_project_with_an_object_library_is_profiled_edited_and_repaired(env, tmp_path):
    project = write_project(tmp_path / "project", """
        foreach(name program plain)
          add_library(${name}-parts OBJECT make.cpp)
          add_executable(${name} main.cpp)
          target_link_libraries(${name} ${name}-parts)
        endforeach()
        heapdex_instrument(program LIBRARIES)
        heapdex_merge_runs(profile TARGETS program OUTPUT heap.hdx)
        heapdex_repair_profile(repair PROFILE heap.hdx AGAINST plain OUTPUT today.hdx)""")
    (project / "main.cpp").write_text(
        "char *make();\nchar *volatile kept;\nint main() { kept = make(); }\n")
    source = "__attribute__((noinline)) char *make() {\n%s  return new char[4000];\n}\n"
    (project / "make.cpp").write_text(source % "")
    configure(project, env, "-G", "Ninja", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    build(project, "program")
    run(project / "out" / "program")
    build(project, "profile")
    (project / "make.cpp").write_text(source % "\n\n")
    build(project, "repair")
    for name, status in (("heap.hdx", 1), ("today.hdx", 0)):
        heapdex("check", name, "--against", "plain", "--min-match", "100",
                cwd=project / "out", status=status)
