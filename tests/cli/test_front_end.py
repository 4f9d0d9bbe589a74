"""With no flag, the compiler that made front-end counters reads all of them."""

import random
import re

import pytest
from counting import FRONT_END, container, profdata_merge, stored_summaries
from toolbox import cache_folder, heapdex, run

RELEASES = [16, 19, 22]
STATEMENTS = ["if (n < {0}) s++;", "if (n > {0}) s--; else s++;", "while (s > {0}) s /= 2;",
              "for (int i = 0; i < {0}; i++) s++;", "s += n == {0} || s != 2;",
              "s += n >= {0} && !s;", "do s++; while (s <= {0});", "s = n ? s : {0};",
              "switch (n) {{ case {0}: s++; break; default: s--; }}"]


def function(name, seed, statements):
    chance = random.Random(seed)
    body = "".join(chance.choice(STATEMENTS).format(chance.randrange(1, 5)) + "\n"
                   for _ in range(statements))
    return f"int {name}(int n) {{ int s = 0;\n{body}return s; }}\n"


def small_program(seed):
    names = [f"f{number}" for number in range(1 + seed % 3)]
    calls = "".join(f"{name}(count); {name}(3); " for name in names)
    return ("".join(function(name, f"{name} {seed}", 2 + seed % 7) for name in names)
            + f"int main(int count, char **words) {{ {calls}return 0; }}\n")


def trained(folder, text, llvm, *more):
    """Gives the source, the binary and its raw file."""
    source, binary, raw = folder / "program.c", folder / "program", folder / "run.profraw"
    if not raw.exists() or source.read_text() != text:
        source.write_text(text)
        run(f"clang-{llvm}", *FRONT_END, source, *more, "-o", binary)
        run(binary, env={"LLVM_PROFILE_FILE": raw})
    return source, binary, raw


def weights(source, profile, llvm):
    """All that clang takes from a profile, but for its summary."""
    code = run(f"clang-{llvm}", f"-fprofile-instr-use={profile}", "-S", "-emit-llvm", source,
               "-o", "-").stdout
    return re.findall(r'"(?:branch_weights|function_entry_count)".*', code)


def report(binary, profile, llvm, *flags):
    done = run(f"llvm-cov-{llvm}", "report", *flags, binary, "--instr-profile", profile)
    return done.stdout, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("llvm", RELEASES)
def test_64_small_programs_get_the_weights_and_the_report_of_their_own_llvm(llvm, tmp_path):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    for seed in range(64):
        with cache_folder(f"front-end-{llvm}/{seed}") as folder:
            source, binary, raw = trained(folder, small_program(seed), llvm)
        run(f"llvm-profdata-{llvm}", "merge", raw, "-o", theirs)
        profdata_merge(raw, "-o", ours)
        if ours.read_bytes() == theirs.read_bytes():
            continue
        assert weights(source, ours, llvm) == weights(source, theirs, llvm) != [], seed
        assert report(binary, ours, llvm) == report(binary, theirs, llvm), seed
        assert stored_summaries(ours) == stored_summaries(theirs), seed


@pytest.mark.parametrize("llvm", RELEASES)
@pytest.mark.parametrize("functions", [1, 40])
def test_a_pass_through_text_or_a_second_merge_loses_nothing(functions, llvm, tmp_path):
    names = [f"f{number}" for number in range(functions)]
    text = "".join(function(name, name, 9) for name in names)
    source, binary, raw = trained(
        tmp_path, text + f"int main(void) {{ {'(2); '.join(names)}(2); return 0; }}", llvm)
    theirs, text, ours = (tmp_path / name for name in ("theirs", "a.proftext", "ours"))
    run(f"llvm-profdata-{llvm}", "merge", raw, "-o", theirs)
    heapdex("merge", raw, "-o", text)
    for given in text, ours:
        profdata_merge(given, "-o", ours)
        assert weights(source, ours, llvm) == weights(source, theirs, llvm)
        assert report(binary, ours, llvm) == report(binary, theirs, llvm)
        assert profdata_merge("--text", ours).stdout == text.read_text()


@pytest.mark.parametrize("flags", [[], ["--for-clang=22"]], ids=str)
@pytest.mark.parametrize("own", [1, 40])
def test_clang_22_finds_its_functions_beside_an_older_object(own, flags, tmp_path):
    (tmp_path / "old.c").write_text("".join(function(f"g{n}", n, 9) for n in range(3)))
    run("clang-19", "-fprofile-instr-generate", "-c", tmp_path / "old.c", "-o", tmp_path / "old.o")
    names = [f"f{number}" for number in range(own)]
    text = "int g0(int);\n" + "".join(function(name, name, 9) for name in names)
    source, _, raw = trained(tmp_path, text + f"int main(void) {{ {'(2); '.join(names)}(2); "
                             "g0(1); return 0; }", 22, tmp_path / "old.o")
    run("llvm-profdata-22", "merge", raw, "-o", tmp_path / "theirs")
    profdata_merge(raw, *flags, "-o", tmp_path / "ours")
    assert weights(source, tmp_path / "ours", 22) == weights(source, tmp_path / "theirs", 22)
    assert not flags or container(tmp_path / "ours") == 13


@pytest.mark.parametrize("llvm", [19, 22])
def test_conditions_stay_covered_after_a_pass_through_text(llvm, tmp_path):
    _, binary, raw = trained(
        tmp_path, "int pick(int a, int b, int c) { return (a && b) || c; }\nint main(void) { "
        "pick(1, 1, 0); pick(0, 1, 0); pick(1, 0, 0); pick(0, 0, 1); return 0; }", llvm,
        "-fcoverage-mcdc")
    heapdex("merge", raw, "-o", tmp_path / "a.proftext")
    heapdex("merge", tmp_path / "a.proftext", "-o", tmp_path / "ours")
    table, _ = report(binary, tmp_path / "ours", llvm, "--show-mcdc-summary")
    assert table.split()[-1] == "100.00%"


@pytest.mark.parametrize("llvm", RELEASES)
@pytest.mark.parametrize("size", [0, 200])
def test_a_merge_of_nothing_suits_every_release_and_merges_with_anything(size, llvm, tmp_path):
    _, binary, raw = trained(tmp_path, small_program(0), llvm)
    killed, nothing = tmp_path / "killed.profraw", tmp_path / "nothing"
    killed.write_bytes(raw.read_bytes()[:size])
    profdata_merge(killed, "--failure-mode=warn", "-o", nothing)
    assert report(binary, nothing, llvm)[0].split("TOTAL")[1].split()[2] == "0.00%"
    assert profdata_merge(nothing, raw, "--text").stdout == profdata_merge(raw, "--text").stdout
    (tmp_path / "ir").write_text(":ir\nf\n1\n1\n1\n")
    assert "Func Hash" in run(f"llvm-profdata-{llvm}", "merge", nothing, raw, "--text").stdout
    assert ":ir" in profdata_merge(nothing, tmp_path / "ir", "--text").stdout
