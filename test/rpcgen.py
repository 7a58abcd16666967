#!/usr/bin/env python3
"""event_rpcgen.py's command line and messages. test/api/rpc tests the code that it generates."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GENERATOR = Path(os.environ.get("top_builddir", "build")).resolve() / "event_rpcgen.py"
CLEAN = "#define N 4\nstruct a {\n\tint x = 1;\n\toptional bytes y[N] = 0x10;\n}\n"

MISTAKES = [
    ("struct a {\nint x = 1\nint y = 2;\n}", 2, "expected ';' after '1'"),
    ("struct a {\nfloat x = 1;\n}", 2, "expected a type"),
    ("/*\n\n*/ struct a {\nint x = 1;\nint y = 0x1;\n}", 5, "tag 1 of a is already taken"),
    ("struct a {\nint x = 1;\nint x = 2;\n}", 3, "field x of a is already taken, on line 2"),
    ("struct a { int b_c = 1; }\nstruct a_b { int c = 1; }", 2, "A_B_C is already taken"),
    ("struct a {}\nstruct a {}", 2, "the name a is already taken"),
    ("struct a {\nstruct[b] x = 1;\n}", 2, "struct b is not defined"),
    ("struct a {\narray bytes x = 1;\n}", 2, "no arrays of bytes"),
    ("struct a {\noptional array int x = 1;\n}", 2, "only one of"),
    ("struct a {\nint x[4] = 1;\n}", 2, "only bytes"),
    ("struct a {\nbytes x[0] = 1;\n}", 2, "a length must be from 1"),
    ("struct a {\nint x = 2147483647;\n}", 2, "a tag must be from 0"),
    ("struct a {\nint x = 1f;\n}", 2, "decimal"),
    ("struct a {\nint x = -1;\n}", 2, "expected a tag number"),
    ("\nstruct a {\nint x = 1;\n", 2, "never closed"),
    ("struct a {}\n/* open", 2, "comment is never closed"),
    ("#pragma once", 1, "not a #define"),
    ("struct int {}", 1, "keyword"),
    ("", 1, "no struct"),
]


class Generator(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def generate(self, content, *arguments):
        (self.folder / "x.rpc").write_bytes(content)
        command = [sys.executable, GENERATOR, "x.rpc", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def outputs(self):
        return {path.name: path.read_text() for path in self.folder.glob("*.[ch]")}

    def test_mistake_is_named_with_its_line_and_nothing_is_written(self):
        for text, line, words in MISTAKES:
            with self.subTest(text):
                result = self.generate(text.encode())
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, f"^x.rpc:{line}: error: .*{words}")
                self.assertEqual(self.outputs(), {})

    def test_outputs_can_be_named(self):
        self.assertIn("x.gen.c", self.generate(CLEAN.encode()).stdout)
        self.assertEqual(self.generate(CLEAN.encode(), "--quiet", "one.c").stdout, "")
        self.generate(CLEAN.encode(), "head.h", "two.c")
        outputs = self.outputs()
        self.assertEqual(set(outputs), {"x.gen.c", "x.gen.h", "one.c", "one.h", "head.h", "two.c"})
        self.assertIn('#include "head.h"', outputs["two.c"])
        self.assertIn("#define N 4", outputs["head.h"])

    def test_input_is_never_overwritten(self):
        self.assertNotEqual(self.generate(CLEAN.encode(), "x.rpc").returncode, 0)
        self.assertEqual((self.folder / "x.rpc").read_text(), CLEAN)

    def test_way_of_saving_makes_no_difference(self):
        self.generate(CLEAN.encode())
        expected = self.outputs()
        for content in [
            CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
            CLEAN.replace(" = ", "=").replace("\n\t", " ").replace("}\n", "};").encode(),
            ("// caf\xe9\n" + CLEAN).encode("latin-1"),
        ]:
            self.assertEqual(self.generate(content).returncode, 0)
            self.assertEqual(self.outputs(), expected)

    def test_utf16_is_refused_by_name(self):
        self.assertIn("UTF-16", self.generate(CLEAN.encode("utf-16")).stderr)


if __name__ == "__main__":
    unittest.main()
