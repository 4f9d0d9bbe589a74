"""Reports tell functions of one name apart, and what is written for clang does not."""

import itertools
import json
import os

import pytest

from toolbox import heapdex, run, run_profiled

MEMPROF = ["clang-22", "-g", "-fdebug-info-for-profiling", "-fmemory-profile", "-Wl,--build-id",
           "-fno-omit-frame-pointer"]


def write_helper(folder, name, line, extra_lines, size):
    """A static `grow` is declared on `line`, and allocates `size` on the line that is returned."""
    path = folder / f"{name}.c"
    path.parent.mkdir(exist_ok=True)
    path.write_text("#include <stdlib.h>" + "\n" * (line - 1) + "static void *grow(void) {" +
                    "\n" * extra_lines + f"    return malloc({size}); }}\n"
                    f"void *call_{size}(void) {{ return grow(); }}\n")
    return f"{name}.c:{line + extra_lines}"


def write_program(folder, second, extra_lines):
    """Gives the places that allocate, by size."""
    places = {100: write_helper(folder, "one/util", 2, 1, 100),
              200: write_helper(folder, second, 7, extra_lines, 200)}
    (folder / "main.c").write_text(
        "void *call_100(void), *call_200(void);\n"
        "int main(void) { return !call_100() || !call_200(); }\n")
    return places, sorted(folder.rglob("*.c"))


def rows_of(*words):
    return json.loads(heapdex("top", "--json", *words).stdout)["rows"]


def places_in(folder, *words):
    return {row["bytes"]: row["file"] and f"{os.path.relpath(row['file'], folder)}:{row['line']}"
            for row in rows_of(*words) if row["function"] in ("grow", "main")}


# With one extra line, the two allocate at the same offset and column: their frames are equal.
SHAPES = pytest.mark.parametrize("second, extra_lines",
                                 [("two/other", 3), ("two/other", 1), ("two/util", 1)])


@SHAPES
@pytest.mark.parametrize("linking", ["one program", "a library"])
def test_a_recording_has_each_at_its_own_line(tmp_path, second, extra_lines, linking):
    places, sources = write_program(tmp_path, second, extra_lines)
    if linking == "a library":
        run("gcc", "-g", "-shared", "-fPIC", sources[-1], "-o", tmp_path / "two.so")
        sources[-1] = tmp_path / "two.so"
    run("gcc", "-g", *sources, "-o", tmp_path / "app")
    out = tmp_path / "out.hdx"
    heapdex("record", "-o", out, "--", tmp_path / "app")
    heapdex("verify", out)
    assert places_in(tmp_path, out) == places
    assert sorted(row["bytes"] for row in rows_of(out, "--group", "function")) == [100, 200]
    assert [row["bytes"] for row in rows_of(out, "--focus", "two/")] == [200]
    assert len({row["guid"] for row in rows_of(out)}) == 1
    assert places_in(tmp_path, out, out) == {2 * size: place for size, place in places.items()}
    assert json.loads(heapdex("diff", "--json", out, out).stdout)["counts"]["unchanged"] == 2


@SHAPES
def test_so_has_a_memprof_run_and_clang_gets_what_it_got(tmp_path, second, extra_lines):
    places, sources = write_program(tmp_path, second, extra_lines)
    run(*MEMPROF, *sources, "-o", tmp_path / "app")
    run(tmp_path / "app", env={"MEMPROF_OPTIONS": f"log_path={tmp_path}/raw"})
    raw = [*tmp_path.glob("raw.*"), "--binary", tmp_path / "app"]
    heapdex("merge", *raw, "-o", tmp_path / "out.hdx")
    assert places_in(tmp_path, *raw) == places_in(tmp_path, tmp_path / "out.hdx") == places
    for suffix in "profdata", "yaml":
        direct, archived = tmp_path / f"direct.{suffix}", tmp_path / f"archived.{suffix}"
        heapdex("merge", *raw, "-o", direct)
        heapdex("merge", tmp_path / "out.hdx", "-o", archived)
        assert direct.read_bytes() == archived.read_bytes()
    # LLVM's file has only frames. Equal ones get no location, rather than a wrong one.
    assert places_in(tmp_path, tmp_path / "direct.profdata", "--binary", tmp_path / "app") == (
        places if extra_lines > 1 else {300: None})


def record_main(folder, name, text):
    (folder / f"{name}.c").parent.mkdir(exist_ok=True)
    (folder / f"{name}.c").write_text("#include <stdlib.h>\n" + text)
    run("gcc", "-g", folder / f"{name}.c", "-o", folder / name)
    heapdex("record", "-o", folder / f"{name}.hdx", "--", folder / name)
    return folder / f"{name}.hdx"


def test_two_programs_keep_their_mains_in_one_run_and_in_a_merge(tmp_path):
    first = record_main(tmp_path, "a/main", "int main(void) {\nreturn !malloc(1111); }")
    second = record_main(tmp_path, "b/main", "\n\nint main(void) {\n\nreturn !malloc(2222); }")
    record_main(tmp_path, "twin", "\nint main(void) {\nreturn !malloc(3333); }")
    places = {1111: "a/main.c:3", 2222: "b/main.c:6"}
    heapdex("merge", first, second, "-o", tmp_path / "ab.hdx")
    heapdex("merge", second, first, "-o", tmp_path / "ba.hdx")
    assert (tmp_path / "ab.hdx").read_bytes() == (tmp_path / "ba.hdx").read_bytes()
    assert places_in(tmp_path, tmp_path / "ab.hdx") == places
    heapdex("record", "-o", tmp_path / "all.hdx", "--", "sh", "-c", "a/main; b/main; ./twin",
            cwd=tmp_path)
    assert places_in(tmp_path, tmp_path / "all.hdx") == {**places, 3333: "twin.c:4"}


def test_one_function_stays_one_after_an_edit_and_in_another_checkout(tmp_path):
    text = "int main(void) {\nreturn !malloc(1000); }"
    old = record_main(tmp_path, "a/main", text).rename(tmp_path / "old.hdx")
    for name, lead in ("a/main", "\n"), ("b/main", ""):
        other = record_main(tmp_path, name, lead + text)
        assert [row["bytes"] for row in rows_of(old, other)] == [2000]


def test_the_order_and_grouping_of_builds_and_of_inputs_without_names_change_nothing(tmp_path):
    inputs = [record_main(tmp_path, "a/main", "\n" * n + "int main(void) {" + "\n" * n +
                          "return !malloc(9); }").rename(tmp_path / f"{n}.hdx") for n in (1, 2)]
    inputs.append(record_main(tmp_path, "other", "int main(void) { return !malloc(8); }"))
    run("gcc", tmp_path / "other.c", "-o", tmp_path / "bare")
    heapdex("record", "-o", tmp_path / "bare.hdx", "--", tmp_path / "bare")
    outputs = {heapdex("merge", "-j1", *order, "-o", tmp_path / "out.hdx") and
               (tmp_path / "out.hdx").read_bytes()
               for order in itertools.permutations([*inputs, tmp_path / "bare.hdx"])}
    for *first, last in itertools.permutations([*inputs, tmp_path / "bare.hdx"]):
        heapdex("merge", *first[:2], "-o", tmp_path / "part.hdx")
        heapdex("merge", tmp_path / "part.hdx", first[2], last, "-o", tmp_path / "out.hdx")
        outputs.add((tmp_path / "out.hdx").read_bytes())
    assert len(outputs) == 1


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """(raw file, binary) of four programs. All have the same frames in `main`, and in `init`, but
    the last two share that one's source."""
    folder = tmp_path_factory.mktemp("programs")
    made = []
    for size, (main, init) in enumerate(["aa", "bb", "cc", "dc"], start=1):
        (folder / f"init_{init}.c").write_text(
            "#include <stdlib.h>\nvoid *init(int size) {\nreturn malloc(size); }")
        (folder / f"{main}.c").write_text(
            f"void *init(int);\nint main(void) {{\nreturn !init({size}000); }}")
        run(*MEMPROF, f"{main}.c", f"init_{init}.c", "-o", main, cwd=folder)
        made.append((run_profiled(folder / main, folder / f"{main}.raw"), folder / main))
    return made


def groupings(items):
    """Ways to merge in stages, as nested lists."""
    a, b, c, d = items
    return [[[a], [b], [c], [d]], [[a, b], [c, d]], [[[d], [c]], a, [b]], [[[[b], d], a], c],
            [[a, c], [b, d]]]


def test_equal_frames_keep_their_functions_however_the_runs_are_merged(tmp_path, programs):
    binaries = [word for _, binary in programs for word in ("--binary", binary)]
    numbers = itertools.count()

    def merged(group):
        if not isinstance(group, list):
            return group
        output = tmp_path / f"{next(numbers)}.hdx"
        heapdex("merge", *map(merged, group), *binaries, "-o", output)
        return output
    raws = [raw for raw, _ in programs]
    direct = merged(raws)
    stacks = {row["bytes"]: [os.path.basename(frame["file"]) for frame in row["stack"]]
              for row in rows_of(direct, "--group", "context", "--focus", "^init")}
    assert stacks == {1000: ["init_a.c", "a.c"], 2000: ["init_b.c", "b.c"],
                      3000: ["init_c.c", "c.c"], 4000: ["init_c.c", "d.c"]}
    for grouping in groupings(raws):
        assert merged(grouping).read_bytes() == direct.read_bytes()
    first, second = merged(raws[:1]), merged(raws[1:2])
    rows = rows_of(first, first, second, "--focus", "^init")
    assert {(os.path.basename(row["file"]), row["bytes"]) for row in rows} == {
        ("init_a.c", 2000), ("init_b.c", 2000)}


def test_equal_frames_that_were_combined_are_given_to_no_later_input(tmp_path, programs):
    binaries = [word for _, binary in programs for word in ("--binary", binary)]
    for flags in ["--combine"], ["--fields", "clang"]:
        heapdex("merge", programs[0][0], programs[1][0], *binaries, *flags,
                "-o", tmp_path / "ab.hdx")
        rows = rows_of(tmp_path / "ab.hdx", programs[3][0], *binaries, "--focus", "^init")
        assert {row["bytes"]: row["file"] and os.path.basename(row["file"]) for row in rows} == {
            3000: None, 4000: "init_c.c"}


def test_a_merge_that_keeps_no_origins_gives_equal_frames_no_location(tmp_path, programs):
    binaries = [word for _, binary in programs for word in ("--binary", binary)]
    both, out = tmp_path / "ab.hdx", tmp_path / "out.hdx"
    heapdex("merge", programs[0][0], programs[1][0], *binaries, "-o", both)
    heapdex("merge", both, programs[3][0], *binaries, "--fields", "clang", "-o", out)
    [row] = rows_of(out, "--focus", "^init")
    assert (row["bytes"], row["file"]) == (7000, None)
