#!/usr/bin/env python3
"""Each built library has the soname and exactly the exports that lib/abi/exports.ini gives it."""

import configparser
import os
import re
import shlex
import subprocess
import sys
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

SOURCE = Path(os.environ["top_srcdir"]).resolve()
BUILD = Path(os.environ["top_builddir"]).resolve()
INCLUDE = SOURCE / "include"

RULES = configparser.ConfigParser()
RULES.read(SOURCE / "lib/abi/exports.ini")
VERSION_SCRIPT = (SOURCE / "lib/abi/private.map").read_text()
PRIVATE_VERSION = re.search(r"EVENTAIL_PRIVATE_\d+", VERSION_SCRIPT)[0]


def words(library, key):
    return RULES[library].get(key, "").split()


def output_of(*command, text=""):
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.check_output(command, input=text, text=True, env=environment)


def own_text(patterns):
    """The preprocessed headers, without what they include from the system."""
    headers = [path for pattern in patterns for path in sorted(INCLUDE.glob(pattern))]
    includes = "".join(f'#include "{path}"\n' for path in headers)
    command = [*shlex.split(os.environ["CC"]), "-E", f"-I{BUILD}/include", f"-I{INCLUDE}", "-xc"]
    is_ours = False
    for line in output_of(*command, "-", text=includes).splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = marker[1].startswith(f"{INCLUDE}/")
        elif is_ours and not line.startswith("#"):
            yield line


@lru_cache
def declared(*patterns):
    text, changes = " ".join(own_text(patterns)), 1
    while changes:  # Shrinks each pair of brackets to a mark, the innermost first.
        text, changes = re.subn(r"\([^(){}]*\)|\{[^{}]*\}", lambda m: "@$"[m[0][0] == "{"], text)
    text = re.sub(r"__attribute__\s*@", "", text)
    names = set()
    for statement in re.split(r";|(?<=@)\s*\$", text):
        name = re.search(r"(\w+)\s*@", statement) or re.search(r"\bextern .*?(\w+)\s*$", statement)
        if name and not re.search(r"\b(typedef|static)\b", statement):
            names.add(name[1])
    return names


def home_of(name, headers):
    for library in RULES.sections():
        patterns = words(library, "only") if words(library, "headers") == headers else []
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return library


def expected(library):
    if parts := words(library, "union"):
        return set().union(*map(expected, parts))
    headers = words(library, "headers")
    return {
        *(name for name in declared(*headers) if home_of(name, headers) == library),
        *words(library, "undeclared"),
        *(f"{name}@@{PRIVATE_VERSION}" for name in words(library, "private")),
    }


def faults(library, path):
    if f"soname: [{RULES[library]['soname']}]" not in output_of("readelf", "-d", path):
        yield f"its soname is not {RULES[library]['soname']}"
    symbols = re.findall(r" (\w) (\S+)", output_of("nm", "-D", "--defined-only", path))
    # Versions are absolute symbols, and the toolchain's own names start with an underscore.
    exported = {name for kind, name in symbols if kind != "A" and not name.startswith("_")}
    wanted = expected(library)
    yield from (f"does not export {name}" for name in sorted(wanted - exported))
    for name in sorted(exported - wanted):
        yield f"exports {name}, which neither its headers nor lib/abi/exports.ini give it"


def main():
    libraries = [Path(name).stem for name in os.environ["LIBRARIES"].split()]
    found = [
        f"{library}: {fault}"
        for library in libraries
        for fault in faults(library, BUILD / f".libs/{library}.so")
    ]
    print("\n".join(found) or f"{len(libraries)} libraries export what they should")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
