"""`heapdex repair` gives samples the names of a newer build, where only hashes have changed."""

import json

import pytest
from sampling import THEIRS, merge, text_of, write
from toolbox import heapdex, run


def rust(crate_hash, method="4load", impl="s0_", other="Cs8vPJkPbCrUq_4user"):
    """`<shop::db::Db>::METHOD` in the v0 mangling. It refers back to `shop::db`."""
    offset = len(f"NvM{impl}")
    return f"_RNvM{impl}NtCs{crate_hash}_4shop2dbNtB{offset - 1:x}_2Db{method}{other}"


def generic(crate_hash):
    """`shop::put::<base::Item, base::Item>`, whose reference moves with the length of the hash."""
    head = f"INvCs{crate_hash}_4shop3put"
    digit = "0123456789abcdefghijklmnopqrstuvwxyz"[len(head) - 1]
    return f"_R{head}NtCs1234567_4base4ItemB{digit}_E"


OLD, NEW = "a4ADR6TeuJO", "9ptU6mBMVL"
LEGACY = "_ZN4shop4sell17h{}E"


def profile(*names):
    return "".join(f"{name}:10:1\n 1: 10\n" for name in names)


def repaired(folder, old, against):
    heapdex("repair", write(folder / "old", old), "--against", against, "-o", folder / "out")
    return text_of(folder / "out")


@pytest.mark.parametrize("old, new", [
    (rust(OLD), rust(NEW)), (rust(OLD), rust(NEW, impl="s12_")), (generic(OLD), generic(NEW)),
    (LEGACY.format("0123456789abcdef"), LEGACY.format("fedcba9876543210")),
    ("_ZL1fv.__uniq.12", "_ZL1fv.__uniq.345"), ("_ZL1fv.__uniq.12", "_ZL1fv")])
def test_functions_inlined_calls_targets_and_contexts_are_renamed(old, new, tmp_path):
    against = write(tmp_path / "new", profile(new, "main"))
    for shape in "{0}:30:1\n 1: 10 {0}:10\n 2: {0}:20\n  1: 20\n", "[{0}:1 @ {0}]:5:1\n 1: 5\n":
        assert repaired(tmp_path, shape.format(old), against) == shape.format(new)


def test_rusts_names_here_are_well_formed():
    names = run("llvm-cxxfilt-22", rust(OLD), rust(NEW, impl="s12_"), generic(OLD), generic(NEW))
    assert names.stdout.split("\n")[:-1] == [
        *["<shop::db::Db>::load"] * 2, *["shop::put::<base::Item, base::Item>"] * 2]


@pytest.mark.parametrize("old, new", [
    ([rust(OLD)], [rust(NEW, "4save")]),
    ([rust(OLD)], [rust(NEW, other="Cs8vPJkPbCrUq_5other")]),
    ([rust(OLD)], [rust(NEW), rust("7ZMMNrpTxEu")]),
    ([rust(OLD)], [rust(OLD), rust(NEW)]),
    (["f.__uniq.1", "f.__uniq.2"], ["f.__uniq.3"]),
    (["f.__uniq.1"], ["f.__uniq.2.cold"]),
    (["f"], ["f.__uniq.2"])])
def test_a_name_without_one_heir_is_left_alone(old, new, tmp_path):
    against = write(tmp_path / "new", profile(*new))
    assert repaired(tmp_path, profile(*old), against) == profile(*old)


def test_a_binary_gives_its_names_and_all_else_is_kept(tmp_path):
    source = ("static int twice(int x) { return 2 * x; }\n"
              "int main(int n, char **) { return twice(n); }\n")
    names = []
    for stem in "old", "new":
        write(tmp_path / f"{stem}.cpp", source)
        run("clang++-22", "-O2", "-g", "-funique-internal-linkage-names", f"{stem}.cpp", "-o", stem,
            cwd=tmp_path)
        strings = run("strings", tmp_path / stem).stdout.split()
        names += [word for word in strings if "twice" in word and "uniq" in word]
    assert len(set(names)) == 2

    def made(name):
        text = write(tmp_path / "text", f"main:90:1\n 1: {name}:80\n  0: 80\ngone:10:1\n 1: 10\n")
        return merge(THEIRS, tmp_path / f"{name}.afdo", text, "--gen-partial-profile",
                     f"--prof-sym-list={write(tmp_path / 'list', name)}")

    done = heapdex("repair", made(names[0]), "--against", tmp_path / "new", "-o", tmp_path / "out",
                   "--json")
    assert (tmp_path / "out").read_bytes() == made(names[1]).read_bytes()
    account = json.loads(done.stdout)
    assert [account[key] for key in ("fitted", "renamed", "left")] == [
        {"samples": 90, "names": 1}, {"samples": 0, "names": 1}, {"samples": 10, "names": 1}]


def test_md5_names_cannot_be_repaired(tmp_path):
    plain = write(tmp_path / "plain", profile(rust(OLD)))
    hashed = merge(THEIRS, tmp_path / "hashed", "--use-md5", plain)
    for old, new in (plain, hashed), (hashed, plain):
        done = heapdex("repair", old, "--against", new, "-o", tmp_path / "out", status=1)
        assert f"{hashed}: has MD5 names" in done.stderr
