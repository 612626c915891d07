"""Runs the programs of faults/ and silent/ under --check.

A fault must be reported at the line marked `// error`, with each `// expect:` text in the message.
FILE stands for the program's name. Programs that open with `// cuda too.` run on both targets.
"""

import re
from pathlib import Path

from harness import Case

FOLDER = Path(__file__).resolve().parent


class Cases(Case):
    target = "cpu"

    def programs(self, folder):
        paths = sorted((FOLDER / folder).glob("*.bsgp"))
        if self.target == "cuda":
            paths = [path for path in paths if path.read_text().startswith("// cuda too.")]
        self.assertTrue(paths)
        return paths

    def run_checked(self, path, status):
        self.bsgpc(f"--target={self.target}", "--check", path, "-o", "program")
        result = self.execute("./program", status=status)
        if status and self.target == "cpu":
            # Either access of a race may come second, unless one host thread runs all ranks.
            result = self.execute("./program", status=status, OMP_NUM_THREADS=1)
        return result.stderr.replace(str(path), "FILE")

    def test_faults(self):
        for path in self.programs("faults"):
            with self.subTest(path.name):
                text = path.read_text()
                line = text.count("\n", 0, text.index("// error")) + 1
                message = self.run_checked(path, status=1)
                self.assertRegex(message, f"^FILE:{line}: error: .*\n$")
                for expected in re.findall("// expect: (.*)", text):
                    self.assertIn(expected, message)

    def test_silent(self):
        for path in self.programs("silent"):
            with self.subTest(path.name):
                self.assertEqual(self.run_checked(path, status=0), "")

    def test_a_finding_is_returned_and_work_goes_on(self):
        source = self.write(
            "returned.bsgp",
            """
            #include <stdio.h>
            int main(void) {
                int *a = dnew[10]int, total = 0;
                bsgp_set_error_mode(BSGP_ERRORS_RETURN);
                for (int n = 11; n >= 10; n--) {
                    spawn (n) {
                        a[thread.rank] = 2;
                        total = reduce(+, a[thread.rank]);
                    }
                    printf("%d ", bsgp_take_error());
                }
                printf("%d\\n", total);
            }
            """,
        )
        self.bsgpc(f"--target={self.target}", "--check", source, "-o", "program")
        self.assert_prints("1 0 20\n", "./program")
