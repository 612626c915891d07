"""The options do what gcc's do."""

import json
import os
import pty
import re
import subprocess
import unittest

from harness import BSGPC, MAIN, ROOT, TOTAL, Case


class Building(Case):
    def test_sources_of_both_kinds_link_into_a_out(self):
        self.write_program()
        self.bsgpc("total.bsgp", "main.c")
        self.assert_prints("4950\n", "./a.out")
        self.assertEqual(self.files(), ["a.out", "main.c", "total.bsgp"])

    def test_objects_are_named_after_their_sources(self):
        self.write("src/total.bsgp", TOTAL)
        self.write("src/main.c", MAIN)
        self.bsgpc("-c", "src/total.bsgp", "src/main.c")
        self.bsgpc("main.o", "total.o", "-oprogram")
        self.assert_prints("4950\n", "./program")

    def test_libraries_keep_their_place_among_the_inputs(self):
        self.write_program()
        self.bsgpc("-c", "total.bsgp")
        self.execute("ar", "rc", "libtotal.a", "total.o")
        self.bsgpc("main.c", "-L", ".", "-ltotal")
        self.assert_prints("4950\n", "./a.out")
        self.assert_refused("undefined reference", "-L.", "-ltotal", "main.c")

    def test_a_shared_library_brings_its_own_runtime(self):
        self.write_program()
        self.bsgpc("-shared", "total.bsgp", "-o", "libtotal.so", "-Wl,-z,defs")
        self.execute("cc", "main.c", "./libtotal.so")
        self.assert_prints("4950\n", "./a.out")

    def test_sources_may_share_a_name(self):
        self.write("a/part.bsgp", TOTAL)
        self.write("b/part.bsgp", MAIN)
        self.bsgpc("a/part.bsgp", "b/part.bsgp")
        self.assert_prints("4950\n", "./a.out")

    def test_macros_and_include_paths_reach_thread_code_and_c(self):
        self.write("headers/step.h", "#define STEP (BASE + 1)\n")
        self.write("total.bsgp", '#include "step.h"' + TOTAL.replace("thread.rank", "STEP"))
        self.write("main.c", '#include "step.h"' + MAIN.replace("100", "STEP"))
        self.bsgpc("-Iheaders", "-DBASE=1", "-U", "BASE", "-D", "BASE=6", "total.bsgp", "main.c")
        self.assert_prints("49\n", "./a.out")

    def test_the_flags_of_build_systems_are_accepted(self):
        self.write_program()
        # Without the -U, Ubuntu's gcc defines _FORTIFY_SOURCE too, and refuses the second value.
        flags = """-O3 -g3 -std=gnu11 -Wall -Wextra -Werror -Werror=format-security -pedantic -fPIC
            -fstack-protector-strong -fvisibility=hidden -march=native -pipe -pthread -DNDEBUG
            -U_FORTIFY_SOURCE -Wp,-D_FORTIFY_SOURCE=2 -isystem . -iquote . -Wl,--as-needed
            -Xlinker -O1 -rdynamic"""
        self.assertEqual(self.bsgpc(*flags.split(), "total.bsgp", "main.c").stderr, "")
        self.assert_prints("4950\n", "./a.out")

    def test_response_files_nest_and_quote(self):
        self.write("two words.bsgp", TOTAL)
        self.write("it's.c", MAIN)
        self.write("outer", "\ufeff'two words.bsgp'\r\n@inner\r\n")
        self.write("inner", '"it\'s.c" -o my\\ program')
        self.bsgpc("@outer")
        self.assert_prints("4950\n", "./my program")

    def test_odd_paths_are_only_text(self):
        for name in ("with space", "qu\"o'te", "$HOME `id` $(id)", "日本語", "a;b,c#d%s\\e??="):
            with self.subTest(name):
                self.write(f"{name}/{name}.bsgp", TOTAL + MAIN)
                self.bsgpc("-g", f"-I{name}", f"{name}/{name}.bsgp", "-o", f"{name}/{name}")
                self.assert_prints("4950\n", f"./{name}/{name}")

    def test_cc_names_the_compiler_with_its_options(self):
        self.write_program()
        self.write("my cc", '#!/bin/sh\necho "$1" >> log\nexec cc "$@"\n', 0o755)
        self.bsgpc("total.bsgp", "main.c", CC="'./my cc' -DMARK")
        self.assertEqual(set(self.read("log").split()), {"-DMARK"})
        self.bsgpc("total.bsgp", "main.c", CC=self.folder / "my cc")
        self.assert_prints("4950\n", "./a.out")

    def test_it_works_through_a_link(self):
        self.write_program()
        (self.folder / "compiler").symlink_to(BSGPC)
        self.execute("./compiler", "--target", "cpu", "total.bsgp", "main.c")
        self.assert_prints("4950\n", "./a.out")

    def test_a_device_as_output_is_not_replaced(self):
        self.write_program()
        os.mkfifo(self.folder / "pipe")
        with subprocess.Popen(["cat", self.folder / "pipe"], stdout=subprocess.PIPE) as reader:
            self.bsgpc("--emit=plan", "total.bsgp", "-o", "pipe")
            self.assertIn("spawns", json.load(reader.stdout))
        self.assertTrue((self.folder / "pipe").is_fifo())


class Running(Case):
    ECHO = """
        #include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **words) {
            for (int i = 1; i < count; i++) puts(words[i]);
            puts(getenv("TMPDIR"));
            return 3;
        }
    """

    def test_arguments_environment_and_status_are_the_programs(self):
        self.write("echo.bsgp", self.ECHO)
        result = self.bsgpc("--run", "echo.bsgp", "--", "-o", "@two words", status=3)
        self.assertEqual(result.stdout, f"-o\n@two words\n{self.scratch}\n")
        self.assertEqual((result.stderr, self.files()), ("", ["echo.bsgp"]))

    def test_with_no_gpu_it_says_that_it_uses_cpu(self):
        self.write_program()
        result = self.execute(BSGPC, "--run", "total.bsgp", "main.c", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(result.stdout, "4950\n")
        self.assertIn("no GPU found, so this runs on the cpu target", result.stderr)


class Reporting(Case):
    def test_reports_are_printed_and_nothing_is_built(self):
        self.write("total.bsgp", TOTAL)
        (spawn,) = json.loads(self.bsgpc("--emit=plan", "total.bsgp").stdout)["spawns"]
        self.assertEqual((spawn["file"], spawn["line"]), ("total.bsgp", 3))
        self.assertIn("reduce", self.bsgpc("--emit=ir", "total.bsgp").stdout)
        self.assertIn("digraph", self.bsgpc("--emit=dot", "total.bsgp").stdout)
        self.assertIn("total.bsgp:3", self.bsgpc("--explain", "total.bsgp").stdout)
        self.assertEqual(self.bsgpc("-fsyntax-only", "total.bsgp").stdout, "")
        self.assertEqual(self.files(), ["total.bsgp"])

    def test_generated_source_compiles_and_never_varies(self):
        self.write_program()
        for folder in ("one", "two"):
            self.bsgpc("--emit=source", "total.bsgp", "-o", folder)
        self.assertEqual(self.read("one/total.c"), self.read("two/total.c"))
        self.bsgpc("-fopenmp", "one/total.c", "main.c")
        self.assert_prints("4950\n", "./a.out")

    def test_warnings_can_be_hidden_or_made_errors(self):
        self.write("doubt.bsgp", "int f(int *p) { return p == 1; }\n")
        self.assertIn("doubt.bsgp:1:26: warning:", self.bsgpc("-fsyntax-only", "doubt.bsgp").stderr)
        self.assertEqual(self.bsgpc("-w", "-fsyntax-only", "doubt.bsgp").stderr, "")
        self.assert_refused("doubt.bsgp:1:26: error:", "-Werror", "-c", "doubt.bsgp")

    def test_colour_is_for_terminals(self):
        def on_terminal(**environment):
            ours, theirs = pty.openpty()
            subprocess.run([BSGPC], stderr=theirs, env=environment, check=False)
            os.close(theirs)
            with os.fdopen(ours, "rb", buffering=0) as terminal:
                return terminal.read(1000).decode()

        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
        self.assertIn("\033[", on_terminal(**environment))
        self.assertNotIn("\033[", on_terminal(**{**environment, "NO_COLOR": "1"}))
        self.assertNotIn("\033[", self.bsgpc(status=1, TERM="xterm").stderr)
        self.assertIn("\033[", self.bsgpc("-fdiagnostics-color=always", status=1).stderr)

    def test_verbose_shows_the_commands(self):
        self.write_program()
        self.assertIn("-ffp-contract=off", self.bsgpc("-v", "-c", "total.bsgp").stderr)

    def test_the_version(self):
        self.assertRegex(self.bsgpc("--version").stdout, r"^bsgpc \d+\.\d+\.\d+\n$")

    def test_the_manuals_cover_every_option_of_the_help(self):
        options = set(re.findall(r"(?<= )--?[A-Za-z][\w-]*", self.bsgpc("--help").stdout))
        self.assertIn("--rank-bits", options)
        for page in ("share/man/man1/bsgpc.1", "docs/command-line.md"):
            text = (ROOT / page).read_text("utf-8").replace("\\-", "-")
            self.assertEqual([option for option in options if option not in text], [], page)


if __name__ == "__main__":
    unittest.main()
