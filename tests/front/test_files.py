"""Files as editors save them, and headers wherever they lie, give the same program."""

import unittest

from harness import Case

MARK = b"\xef\xbb\xbf"
HEADER = """#pragma once
#include "plain.h"
#define FILL(p, n) \\
    p = dnew[n]\\
        int; \\
    spawn (n) p[thread.rank] = thread.rank // größe
static int größe(int x) {
    require schrittweite = STEP;
    return reduce(+, x * schrittweite);
}"""
PLAIN = "#pragma once\nenum { STEP = 2 };"
MAIN = """#include <stdio.h>
#include "%s"
int main(void) {
    int *p, 合計 = 0;
    FILL(p, 10);
    spawn (10) { 値 = p[thread.rank]; 合計 = größe(値); }
    printf("%%d %%s\\n", 合計, __FILE__);
}"""


class Files(Case):
    def save(self, name, text, start=b"", newline="\n"):
        self.write(name, "").write_bytes(start + text.replace("\n", newline).encode())

    def assert_runs(self, source, *flags, **environment):
        self.bsgpc(source, "-o", "program", *flags, **environment)
        self.assert_prints(f"90 {source}\n", "./program")

    def test_marks_and_line_ends(self):
        for start, newline in ((b"", "\n"), (MARK, "\r\n")):
            with self.subTest(start=start):
                self.save("plain.h", PLAIN, start, newline)
                self.save("forms.bsgph", HEADER, start, newline)
                self.save("main.bsgp", MAIN % "forms.bsgph", start, newline)
                self.assert_runs("main.bsgp")

    def test_a_mark_takes_no_column(self):
        self.save("main.bsgp", "int x = absent;\n", MARK, "\r\n")
        self.assert_refused("main.bsgp:1:9: error:", "-c", "main.bsgp")

    def test_headers_wherever_they_lie(self):
        self.save("lib $x/plain.h", PLAIN)
        self.save("lib $x/forms.bsgph", HEADER)
        self.save("lib $x/outer.h", '#include "forms.bsgph"')
        source = "sources 'a\" \\b/main.bsgp"
        for include, flags in (
            ("../lib $x/forms.bsgph", []),
            (f"{self.folder}/lib $x/forms.bsgph", []),
            (f"{self.folder}/lib $x/outer.h", []),
            ("outer.h", ["-Ilib $x"]),
            ("forms.bsgph", ["-isystem", self.folder / "lib $x"]),
            ("lib $x/forms.bsgph", ["-isystem", self.folder]),
            ("lib $x/outer.h", ["-isystem", self.folder]),
            ("outer.h", ["-Wp,-Ilib $x"]),
            ("stddef.h", ["-include", "lib $x/forms.bsgph"]),
            ("stddef.h", ["-Ilib $x", "-include", "outer.h"]),
        ):
            with self.subTest(include):
                self.save(source, MAIN % include)
                self.assert_runs(source, *flags)

    def test_an_installed_header_needs_no_flag(self):
        self.save("prefix/lib/plain.h", PLAIN)
        self.save("prefix/lib/forms.bsgph", HEADER)
        self.save("main.bsgp", MAIN.replace('"%s"', "<%s>", 1) % "lib/forms.bsgph")
        for variable in ("CPATH", "C_INCLUDE_PATH"):
            with self.subTest(variable):
                self.assert_runs("main.bsgp", **{variable: self.folder / "prefix"})

    def test_a_header_with_two_names_is_read_once(self):
        self.save("real/plain.h", PLAIN)
        self.save("real/forms.bsgph", HEADER)
        (self.folder / "link").symlink_to("real")
        includes = '#include "real/forms.bsgph"\n#include <plain.h>\n'
        self.save("main.bsgp", includes + MAIN % "forms.bsgph")
        self.assert_runs("main.bsgp", "-Ilink")

    def test_host_and_threads_find_the_same_neighbours(self):
        self.save("lib/optional.h", "")
        self.save("lib/named.h", "static const char *const NAME = __FILE__;")
        self.save("lib/gcc.h", "")
        self.save("other/named.h", "#error")
        self.save("main.bsgp", '#include <stdio.h>\n#include "lib/probe.bsgph"')
        self.write(
            "lib/probe.bsgph",
            """
            #define NAMED "named.h"
            #include NAMED
            #ifndef __clang__
            #include "gcc.h"
            #endif
            #if __has_include("optional.h") && !__has_include("main.bsgp")
            #define SHOW printf("%s %s\\n", NAME, __BASE_FILE__)
            #endif
            int main(void) { SHOW; spawn (1) SHOW; }
            """,
        )
        self.bsgpc("-Iother", "main.bsgp")
        self.assert_prints("lib/named.h main.bsgp\n" * 2, "./a.out")

    def test_threads_see_the_macros_that_flags_predefine(self):
        self.write(
            "main.bsgp",
            """
            #include <stdio.h>
            struct Lanes {
            #if defined _OPENMP || defined WIDE || !__STDC_HOSTED__
                int more[4];
            #endif
                int count;
            };
            int main(void) {
                struct Lanes lanes = {.count = 7};
                spawn (1) printf("%d %d\\n", lanes.count, (int)sizeof lanes);
            }
            """,
        )
        for flags, compiler in (
            (["-fopenmp"], "cc"),
            (["-ffreestanding"], "cc"),
            ([], "cc -DWIDE"),
        ):
            with self.subTest(flags):
                self.bsgpc(*flags, "main.bsgp", CC=compiler)
                self.assert_prints("7 20\n", "./a.out")

    def test_a_binary_file_is_named(self):
        self.save("main.bsgp", "int\0x;")
        self.assert_refused("main.bsgp is not a text file", "-c", "main.bsgp")

    def test_a_file_that_is_cut_off_anywhere_gets_an_error(self):
        text = "void f() { spawn (4) { require q = dnew[4]int; /* c */ *q = reduce(+, 'a'); } }"
        for length in range(1, len(text), 2):
            with self.subTest(text[:length]):
                self.save("main.bsgp", text[:length])
                self.assert_refused("main.bsgp:1:", "-fsyntax-only", "main.bsgp")

    def test_code_that_only_one_compiler_sees_is_refused(self):
        self.save("main.bsgp", "void f(void) {\n#ifdef HOST_ONLY\nspawn (1);\n#endif\n}")
        compiler = self.write("other-cc", '#!/bin/sh\nexec cc -DHOST_ONLY "$@"', 0o755)
        self.assert_refused("see different BSGP code", "-c", "main.bsgp", CC=compiler)

    def test_generated_source_names_no_temporary_file(self):
        self.save("plain.h", PLAIN)
        self.save("forms.bsgph", HEADER)
        self.save("main.bsgp", MAIN % "forms.bsgph")
        self.bsgpc("--emit=source", "-o", "out", "main.bsgp")
        self.assertNotIn(str(self.scratch), self.read("out/main.c"))


if __name__ == "__main__":
    unittest.main()
