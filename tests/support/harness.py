"""What the tests of the command line, the packages and the Python modules share."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BSGP_BUILD", ROOT / "build")).resolve()
BSGPC = BUILD / "bin/bsgpc"
HAS_CUDA = (BUILD / "lib/libbsgp_cuda.a").exists()

# A library of one function, and a program that prints what it gives: 4950.
TOTAL = """
    int total(int n) {
        int sum;
        spawn (n) sum = reduce(+, thread.rank);
        return sum;
    }
"""
MAIN = """
    #include <stdio.h>
    int total(int n);
    int main(void) { printf("%d\\n", total(100)); }
"""


def require(condition, what):
    """Ends the whole file as skipped unless the condition holds."""
    if not condition:
        print(f"skipped: needs {what}")
        sys.exit(77)


def require_programs(*names):
    for name in names:
        require(shutil.which(name), name)


def require_module(name):
    require(importlib.util.find_spec(name), f"the Python module {name}")
    return importlib.import_module(name)


def run(*command, status=0, cwd=None, **environment):
    """Runs a command that must end with the status."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode != status:
        raise AssertionError(
            f"{command} ended with {result.returncode}, not {status}\n"
            f"{result.stdout[-4000:]}{result.stderr[-4000:]}"
        )
    return result


def load_module(path):
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def class_folder(test_class):
    """A folder that lasts for the tests of one class."""
    folder = tempfile.TemporaryDirectory()
    test_class.addClassCleanup(folder.cleanup)
    return Path(folder.name).resolve()


class Case(unittest.TestCase):
    """Each test works in an empty folder, and fails if bsgpc leaves a temporary file."""

    def setUp(self):
        root = tempfile.TemporaryDirectory()
        self.addCleanup(root.cleanup)
        self.folder, self.scratch = (Path(root.name).resolve() / name for name in ("work", "tmp"))
        self.folder.mkdir()
        self.scratch.mkdir()

    def tearDown(self):
        self.assertEqual(list(self.scratch.iterdir()), [])

    def write(self, name, text, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        path.chmod(mode)
        return path

    def write_program(self):
        self.write("total.bsgp", TOTAL)
        self.write("main.c", MAIN)

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def files(self):
        return sorted(str(p.relative_to(self.folder)) for p in self.folder.rglob("*"))

    def execute(self, *command, **keywords):
        return run(*command, cwd=self.folder, **{"TMPDIR": self.scratch, **keywords})

    def bsgpc(self, *arguments, **keywords):
        """Compiles for cpu, unless the arguments name another target."""
        return self.execute(BSGPC, "--target=cpu", *arguments, **keywords)

    def assert_refused(self, message, *arguments, **environment):
        before = self.files()
        self.assertIn(message, self.bsgpc(*arguments, status=1, **environment).stderr)
        self.assertEqual(self.files(), before)

    def assert_prints(self, expected, *command):
        self.assertEqual(self.execute(*command).stdout, expected)

    def assert_programs_pass(self, folder, variants, *flags):
        """Each program in the folder checks itself, and is built with each of the variants.

        They run one at a time, since one may take most of the GPU's memory.
        """

        def build(path, variant):
            self.bsgpc(*flags, variant, path, "-o", path.stem + variant)

        cases = [(path, variant) for path in sorted(folder.glob("*.bsgp")) for variant in variants]
        self.assertTrue(cases)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            builds = [pool.submit(build, *case) for case in cases]
        for (path, variant), result in zip(cases, builds, strict=True):
            with self.subTest(f"{path.name} {variant}"):
                result.result()
                self.assert_prints("", f"./{path.stem}{variant}")
