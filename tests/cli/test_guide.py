"""The guide and the CMake helpers, used from outside the checkout as a user would."""

import os
import re
import shutil

import pytest

from hinting import DEMO, DEMO_HINTS, recorded_hints, write_profile
from toolbox import BUILD, ROOT, heapdex, run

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
    assert recorded_hints(output) == DEMO_HINTS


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
        add_executable(program main.cpp make.cpp {DEMO / 'hinted_new.cpp'})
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
