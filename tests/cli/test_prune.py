"""merge --prune: clang itself judges whether what was dropped could have changed a hint."""

import random

import pytest

from hinting import compile_with, mllvm, needs_plugin, write_profile
from toolbox import DEBUG_FLAGS, ROOT, heapdex, llvm_merge, run, workload

# Each family has an allocation, two functions that reach it, and a profile of its own.
FAMILIES = 40
FAMILY = """extern "C" {{
{1} char *leaf{0}() {{
  return new char[8];
}}
{1} void middle{0}(char **out) {{
  out[0] = leaf{0}();
  out[1] = leaf{0}();
}}
void top{0}(char **out) {{
  middle{0}(out);
  middle{0}(out + 2);
}}
}}
"""


def random_stack(rng, family):
    def call_in(name, column=3):
        return f"{name}{family}", rng.choice([1, 2]), column

    places = [(f"leaf{family}", 1, 10), call_in("middle", 12), call_in("top")]
    places += [call_in("outer") for _ in range(3)]
    places = places[:rng.randint(2, len(places))]
    return [(*place, at + 1 < len(places) and rng.random() < 0.3)
            for at, place in enumerate(places)]


def random_contexts(seed):
    rng = random.Random(seed)
    for family in range(FAMILIES):
        weights = rng.sample([rng.choice([0, 1, 5]), rng.choice([0, 1, 5]), 20], 3)
        for hotness in rng.choices(["cold", "notcold", "hot"], weights, k=rng.randint(1, 60)):
            size = rng.randint(1, 3)
            # Between cold and hot of one size, clang 22 goes by the order in the file.
            yield random_stack(rng, family), hotness, 2 * size + (hotness == "hot")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("families") / "families.cpp"
    # clang inlines small functions before it matches, unless they ask it not to.
    path.write_text("".join(FAMILY.format(family, "" if family % 2 else "[[gnu::noinline]]")
                            for family in range(FAMILIES)))
    return path


@pytest.fixture(scope="module", params=range(3))
def profiles(request, tmp_path_factory):
    """(YAML, LLVM's own indexed file) of a seeded profile."""
    folder = tmp_path_factory.mktemp("random")
    text = write_profile(folder / "whole.yaml", random_contexts(request.param))
    return text, llvm_merge([text], folder / "whole.profdata", "--write-prev-version")


def optimized(source, profile, *flags, llvm=22):
    return compile_with(profile, *flags, "-S", "-emit-llvm", source, "-o", "-", llvm=llvm).stdout


def matched(module, profile, *options):
    """The module after LLVM's matching pass alone."""
    return run("opt-22", f"-passes=memprof-use<profile-filename={profile}>", *options, "-S",
               module).stdout


def assert_same(actual, expected):
    """By lines, since pytest takes minutes to explain how long strings differ."""
    assert actual.splitlines() == expected.splitlines()


def pruned(text, folder, *flags):
    heapdex("merge", text, "--prune", *flags, "-o", folder / "pruned.profdata")
    return folder / "pruned.profdata"


@pytest.mark.parametrize("llvm", [19, 22])
def test_random_profiles_give_the_same_code_for_thinlto(source, profiles, tmp_path, llvm):
    text, whole = profiles
    small = pruned(text, tmp_path, "--for-clang", llvm)
    expected = optimized(source, whole, "-flto=thin", llvm=llvm)
    assert '"memprof"="cold"' in expected and '!"cold"' in expected
    assert_same(optimized(source, small, "-flto=thin", llvm=llvm), expected)
    assert small.stat().st_size < whole.stat().st_size


def test_random_profiles_give_the_same_metadata_on_inlined_calls(source, profiles, tmp_path):
    text, whole = profiles
    module = tmp_path / "inlined.bc"
    run("clang++-22", *DEBUG_FLAGS, "-c", "-emit-llvm", source, "-o", module)
    option = "-memprof-keep-all-not-cold-contexts"
    expected = matched(module, whole, option)
    assert "inlinedAt" in expected and '!"cold"' in expected
    assert_same(matched(module, pruned(text, tmp_path), option), expected)


@needs_plugin
@pytest.mark.parametrize("llvm, options", [
    (19, []), (22, []), (22, ["-memprof-use-hot-hints"]),
    (22, ["-memprof-ave-lifetime-cold-threshold=0",
          "-memprof-lifetime-access-density-cold-threshold=11"]),
    (22, ["-memprof-matching-cold-threshold=20"]),
    (22, ["-memprof-callsite-cold-threshold=20"]),
    (22, ["-memprof-cloning-cold-threshold=20"]),
])
def test_the_plugin_prunes_random_profiles_as_the_options_allow(source, profiles, tmp_path, llvm,
                                                                options):
    text, whole = profiles
    heapdex("merge", text, "-o", tmp_path / "whole.hdx")
    flags = ["-flto=thin", *mllvm(*options)]
    assert_same(optimized(source, tmp_path / "whole.hdx", *flags, llvm=llvm),
                optimized(source, whole, *flags, llvm=llvm))


@pytest.mark.slow
def test_a_tenth_of_the_profile_gives_the_workload_the_same_object(tmp_path):
    binary, raws = workload(8)
    whole, small = tmp_path / "whole.profdata", tmp_path / "pruned.profdata"
    heapdex("merge", *raws, "--binary", binary, "-o", whole)
    heapdex("merge", *raws, "--binary", binary, "-o", small, "--prune", "--cold-lifetime", 0,
            "--cold-density", 2)
    assert small.stat().st_size * 10 <= whole.stat().st_size

    # The front end does not see the profile, so it runs once.
    module = tmp_path / "workload.bc"
    debug = ["-O1", "-gline-tables-only", "-fdebug-info-for-profiling"]
    run("clang++-22", "-std=c++17", "-w", *debug, "-Xclang", "-disable-llvm-passes", "-emit-llvm",
        "-c", ROOT / "bench" / "workload" / "workload.cpp", "-o", module)
    options = mllvm("-memprof-ave-lifetime-cold-threshold=0", "-optimize-hot-cold-new",
                    "-memprof-lifetime-access-density-cold-threshold=2")
    expected, actual = (
        compile_with(profile, *options, "-c", module, "-o", "-", debug=debug, text=False,
                     timeout=900).stdout
        for profile in (whole, small))
    assert b"_Znwm12__hot_cold_t" in expected
    assert_same(actual, expected)
