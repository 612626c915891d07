"""Pins the plans of the benchmark's programs, so that a lost optimisation fails with no GPU.

After a change that is meant, this rewrites expected.txt:
    BSGP_UPDATE_PLANS=1 ctest --test-dir build -R plans/benchmark
"""

import json
import os
import unittest
from pathlib import Path

from harness import BSGPC, ROOT, run

EXPECTED = Path(__file__).with_name("expected.txt")
COUNTS = ("kernels", "sorts", "streams", "bytes", "round trips", "loops", "worklists")
LAUNCHES = ("first ranks", "early", "scatter", "records")
HEADING = ("spawn in", *COUNTS, "in loops", *LAUNCHES)


def spawns(source, target):
    flags = ["--rank-bits=64"] if source.stem.endswith("_rank64") else []
    command = (BSGPC, f"--target={target}", *flags, f"-I{ROOT}/bench", "--emit=plan", source)
    return json.loads(run(*command).stdout)["spawns"]


def figures(spawn):
    return (
        spawn["function"],
        len(spawn["kernels"]),
        spawn["sorts"],
        len(spawn["streams"]),
        sum(stream["bytes"] for stream in spawn["streams"]),
        spawn["round_trips"],
        spawn["persistent_loops"],
        spawn["worklists"],
        sum(kernel["persistent"] for kernel in spawn["kernels"]),
        *(sum(way in kernel["does"] for kernel in spawn["kernels"]) for way in LAUNCHES),
    )


def line(name, *cells):
    columns = (f"  {cell:>{len(title)}}" for cell, title in zip(cells, HEADING[1:]))
    return f"{name:18}{''.join(columns)}\n"


def table(target):
    sources = sorted((ROOT / "bench/bsgp").glob("*.bsgp"))
    rows = [HEADING, *(figures(spawn) for source in sources for spawn in spawns(source, target))]
    return "".join(line(*row) for row in rows)


class Plans(unittest.TestCase):
    maxDiff = None

    def test_cuda(self):
        self.assertEqual(EXPECTED.read_text(), table("cuda"))

    def test_cpu_has_the_same_plans(self):
        self.assertEqual(EXPECTED.read_text(), table("cpu"))


if __name__ == "__main__":
    if os.environ.get("BSGP_UPDATE_PLANS"):
        EXPECTED.write_text(table("cuda"))
    unittest.main()
