"""Every input that ever failed a fuzz target stays harmless, in builds without libFuzzer too."""

import pytest
import seeds
from toolbox import BUILD, ROOT, run

TARGETS = sorted(source.stem for source in (ROOT / "fuzz").glob("*.c"))


@pytest.fixture(scope="module")
def seed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    seeds.make(folder)
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_survives_its_regressions_and_its_seeds(target, seed_folder, tmp_path):
    folders = [ROOT / "fuzz" / "regressions" / target, seed_folder / target]
    inputs = [file for folder in folders for file in sorted(folder.glob("*"))]
    done = run(BUILD / "bin" / f"fuzz-{target}", *inputs, cwd=tmp_path)
    assert done.stderr.count("Running: ") == len(inputs) > 0


def test_seeds_and_regressions_belong_to_targets(seed_folder):
    folders = [*seed_folder.glob("*/"), *(ROOT / "fuzz" / "regressions").glob("*/")]
    assert {folder.name for folder in folders} <= set(TARGETS)
