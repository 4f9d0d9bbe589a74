"""`show --sample` and `overlap --sample` print what llvm-profdata 22 prints, byte for byte."""

import random

import pytest
from sampling import EVERYTHING, FLAVOURS, OURS, REAL, THEIRS, merge, random_text, real, write
from toolbox import run


def assert_prints_alike(*arguments, has_contexts=False):
    """Contexts of equal weight have no order that is worth keeping."""
    ours, theirs = (run(program, *arguments, "--sample").stdout for program in (OURS, THEIRS))
    assert ours and (sorted(ours.splitlines()) == sorted(theirs.splitlines()) if has_contexts
                     else ours == theirs), arguments


@pytest.mark.parametrize("name", REAL)
def test_real_profiles_are_shown_alike(name, tmp_path):
    path = real(name, tmp_path)
    for flags in ("--show-sec-info-only", "--json", "--topn=16 --detailed-summary",
                  "--function=main"):
        assert_prints_alike("show", path, *flags.split())
    assert_prints_alike("show", path, "--hot-func-list", has_contexts="contexts" in name)


def test_every_kind_of_entry_and_section_is_shown_alike(tmp_path):
    text = write(tmp_path / "text", EVERYTHING)
    binary = merge(THEIRS, tmp_path / "binary", text, "--extbinary-write-vtable-type-prof",
                   "--split-layout", "--compress-all-sections", "--gen-partial-profile",
                   "--use-md5", "--prof-sym-list", write(tmp_path / "list", "b\na\n"))
    assert_prints_alike("show", text)
    for flags in "--show-sec-info-only", "--show-prof-sym-list", "--function=main":
        assert_prints_alike("show", binary, flags)


def random_file(chance, flavour, path):
    write(path, random_text(chance.random(), flavour))
    formats = ["--extbinary", "--compress-all-sections", "-profile-isfs", None,
               "--binary" if flavour == "plain" else None]
    chosen = chance.choice(formats)
    return merge(THEIRS, path.with_suffix(".afdo"), path, chosen) if chosen else path


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("flavour", FLAVOURS)
def test_random_profiles_are_shown_and_compared_alike(flavour, seed, tmp_path):
    chance = random.Random(f"{flavour}{seed}")
    base, test = (random_file(chance, flavour, tmp_path / name) for name in ("base", "test"))
    has_contexts = flavour == "contexts"
    shown = ["--detailed-summary", "--hot-func-list", "--all-functions",
             "-fs-discriminator-pass=Base", "-profile-isfs", "--counts",
             chance.choice(["--function=main", "--function=absent", "--show-format=json"]),
             *([] if has_contexts else ["--topn=3"])]
    compared = ["--value-cutoff=5", "--similarity-cutoff=500000", "--function=_Z",
                "-fs-discriminator-pass=Pass1"]
    for _ in range(3):
        assert_prints_alike("show", base, *chance.sample(shown, 3), has_contexts=has_contexts)
        assert_prints_alike("overlap", base, test, *chance.sample(compared, chance.randrange(3)),
                            has_contexts=has_contexts)


def test_a_profile_overlaps_itself_and_its_md5_form_wholly(tmp_path):
    path = real("autofdo", tmp_path)
    hashed = merge(THEIRS, tmp_path / "hashed", "--use-md5", path)
    assert_prints_alike("overlap", path, path, "--value-cutoff=0")
    for pair in (path, hashed), (hashed, path):
        assert "similarity: 100.000%" in run(OURS, "overlap", "--sample", *pair).stdout


def test_what_cannot_be_compared_is_said(tmp_path):
    plain = write(tmp_path / "plain", "f:5:1\n 1: 5\n")
    assert_prints_alike("overlap", plain, write(tmp_path / "idle", "f:5:1\n 1: 0\n"))
    done = run(OURS, "overlap", "--sample", plain, real("csspgo-default", tmp_path), status=1)
    assert "cannot compare probe-based profile with non-probe-based profile" in done.stderr
