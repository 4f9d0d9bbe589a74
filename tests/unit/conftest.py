"""Shows pytest the Criterion tests of each NAME.c here, so that one runner selects and counts all.

Each test gets a run of the program unit-NAME to itself, since Criterion takes no notice of what a
sanitizer finds once a test's body has ended.
"""

import re

import pytest
from toolbox import BUILD, run

OTHER_TESTS = re.compile(r".*(Test is disabled|Running \d+ tests? from .*)\n")
FINDING = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:|crashed during its setup")


def pytest_collect_file(parent, file_path):
    return Program.from_parent(parent, path=file_path) if file_path.suffix == ".c" else None


class Program(pytest.File):
    def run(self, *arguments):
        return run(BUILD / "bin" / f"unit-{self.path.stem}", *arguments, status=None)

    def collect(self):
        listing = self.run("--list")
        names = []
        for line in listing.stdout.splitlines():
            if heading := re.match(r"(\w+): \d+ test", line):
                suite = heading[1]
            else:
                names.append(f"{suite}/{line.split()[1]}")
        assert names, f"no tests are listed\n{listing.stderr}"
        return [Case.from_parent(self, name=name) for name in names]


class Case(pytest.Item):
    def runtest(self):
        done = self.parent.run("--verbose", "--jobs=1", "--filter", self.name)
        report = OTHER_TESTS.sub("", done.stderr)
        if done.returncode != 0 or FINDING.search(report):
            pytest.fail(report, pytrace=False)
        if not re.search(r"\| Passing: [1-9]", report):
            pytest.skip(report)

    def reportinfo(self):
        return self.path, 0, self.name
