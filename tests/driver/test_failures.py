"""Bad commands get a clear error, and no failure leaves a file behind."""

import os
import signal
import subprocess
import unittest

from harness import BSGPC, TOTAL, Case


class Mistakes(Case):
    def test_each_bad_command_is_named(self):
        self.write_program()
        self.write("notes.txt", "")
        self.write("loop", "@loop")
        (self.folder / "folder.bsgp").mkdir()
        for command, message in {
            "": "no input files",
            "absent.bsgp": "cannot read absent.bsgp: No such file",
            "folder.bsgp": "folder.bsgp is a directory",
            "notes.txt": "notes.txt is not a .bsgp, .c, .o, .a or .so file",
            "total.bsgp --fast": "unknown option '--fast'",
            "total.bsgp -o": "missing value after -o",
            "total.bsgp --target=tpu": "--target takes one of cuda, cpu; not 'tpu'",
            "total.bsgp --rank-bits=16": "--rank-bits takes one of 32, 64; not '16'",
            "total.bsgp --emit=asm": "--emit takes one of",
            "total.bsgp -ffast-math": "-ffast-math is not supported",
            "total.bsgp -fno-signed-char": "-fno-signed-char is not supported",
            "total.bsgp main.c -c -o both.o": "-o with -c takes one input file",
            "total.bsgp -c --run": "--run cannot be used with -c",
            "total.bsgp -c --python total.py": "--python needs -shared",
            "total.bsgp --emit=source": "--emit=source needs -o DIRECTORY",
            "total.bsgp -c -MF total.d": "need -MD",
            "total.bsgp -- 1": "arguments after -- need --run",
            "main.c --emit=ir": "main.c has no use with --emit=ir",
            "total.bsgp -c -o absent/total.o": "cannot write absent/total.o: No such file",
            "total.bsgp -c -o folder.bsgp": "cannot write folder.bsgp: Is a directory",
            "total.bsgp -c -o same --header ./same": "same would be written twice",
            "@absent": "cannot read absent",
            "@loop": "response files nest more than 32 deep",
        }.items():
            with self.subTest(command):
                self.assert_refused(message, *command.split())

    def test_no_output_may_be_an_input(self):
        self.write("used.h", "#define USED 1\n")
        self.write("total.bsgp", '#include "used.h"' + TOTAL)
        (self.folder / "link").symlink_to("total.bsgp")
        for output in (
            "-o ./total.bsgp",
            "-o link",
            "-o used.h",
            "--header used.h",
            "-MD -MF link",
        ):
            with self.subTest(output):
                self.assert_refused("same as the input file", "-c", "total.bsgp", *output.split())
        self.assertEqual(self.read("used.h"), "#define USED 1\n")

    def test_a_missing_or_failing_c_compiler_is_named(self):
        self.write_program()
        self.assert_refused("cannot find the C compiler 'absent'", "total.bsgp", CC="absent")
        self.assert_refused("false failed with status 1", "-c", "total.bsgp", CC="false")

    def test_a_missing_or_failing_nvcc_is_named(self):
        self.write_program()
        command = ("--target=cuda", "-c", "total.bsgp")
        self.assert_refused("cannot find nvcc", *command, CUDACXX="absent")
        self.assert_refused("--target=cpu", *command, CUDACXX="absent")
        self.assert_refused("false failed with status 1", *command, CUDACXX="false")

    def test_a_folder_on_the_path_is_no_program(self):
        self.write_program()
        self.write("tools/folder/file", "")
        path = f"{self.folder}/tools:{os.environ['PATH']}"
        self.assert_refused("cannot find the C compiler", "total.bsgp", CC="folder", PATH=path)

    def test_a_missing_temporary_directory_is_named(self):
        self.write_program()
        self.assert_refused("temporary directory in absent", "-c", "total.bsgp", TMPDIR="absent")

    def test_files_that_are_no_programs_never_crash_it(self):
        self.write("empty.bsgp", "")
        self.bsgpc("-c", "empty.bsgp")
        self.write("cut.bsgp", TOTAL[: TOTAL.index("thread")])
        self.assert_refused("error:", "-c", "cut.bsgp")
        (self.folder / "binary.bsgp").write_bytes(bytes(range(256)) * 16)
        self.assert_refused("error:", "-c", "binary.bsgp")


class Leftovers(Case):
    def test_a_failure_keeps_the_old_outputs(self):
        self.write_program()
        self.write("a.out", "old")
        self.assert_refused("undefined reference", "total.bsgp", "--header", "total.h", "-MD")
        self.assertEqual(self.read("a.out"), "old")

    def test_one_output_that_cannot_be_written_stops_the_others(self):
        self.write_program()
        self.assert_refused("cannot write", "-c", "total.bsgp", "--header", "absent/total.h")


class Interruptions(Case):
    def write_slow_tool(self, first=""):
        self.write_program()
        self.write("slow", f"#!/bin/sh\n{first}\necho started\nexec sleep 600\n", 0o755)

    def test_an_interruption_leaves_nothing(self):
        self.write_slow_tool('touch "$TMPDIR/litter"')
        before = self.files()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with self.subTest(number.name):
                self.assertEqual(self.interrupt(number), -number)
                self.assertEqual((self.files(), list(self.scratch.iterdir())), (before, []))

    def test_a_tool_that_has_only_just_started_is_ended(self):
        # On one core, the tool and this test often run before bsgpc has learnt the tool's id.
        self.write_slow_tool()
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        for _ in range(30):
            self.assertEqual(self.interrupt(signal.SIGTERM), -signal.SIGTERM)

    def interrupt(self, number):
        with subprocess.Popen(
            [BSGPC, "--target=cpu", "-c", "main.c"],
            cwd=self.folder,
            env={**os.environ, "CC": "./slow", "TMPDIR": str(self.scratch)},
            stdout=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as compiler:
            self.assertEqual(compiler.stdout.readline(), b"started\n")
            # Only a signal that can be caught lets bsgpc end its child.
            (os.killpg if number == signal.SIGKILL else os.kill)(compiler.pid, number)
            try:
                compiler.communicate(timeout=30)
            except subprocess.TimeoutExpired:
                os.killpg(compiler.pid, signal.SIGKILL)
                self.fail("the tool outlives bsgpc")
        return compiler.returncode


if __name__ == "__main__":
    unittest.main()
