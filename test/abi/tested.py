#!/usr/bin/env python3
"""Each public function of each built library is used by a test program that links that library."""

import os
import re
import subprocess
import sys
from pathlib import Path

BUILD = Path(os.environ["top_builddir"])
SKIPPED = 77
PARTS = ("SYS_EPOLL_H", "SYS_SIGNALFD_H", "OPENSSL", "LIBURING")


def found_in(path, pattern, *command):
    text = subprocess.check_output([*command, path], text=True, env={**os.environ, "LC_ALL": "C"})
    return set(re.findall(pattern, text, re.MULTILINE))


def uses(program):
    names = found_in(program, r" [Uw] (\w+)", "nm", "-D", "--undefined-only")
    sonames = found_in(program, r"Shared library: \[(.*)\]", "readelf", "-d")
    return {(soname, name) for soname in sonames for name in names}


def offers(library):
    (soname,) = found_in(library, r"soname: \[(.*)\]", "readelf", "-d")
    # A private name has a version after it, and the toolchain's start with an underscore.
    names = found_in(library, r" T ([a-z]\w*)$", "nm", "-D", "--defined-only")
    return {(soname, name) for name in names}


def main():
    config = (BUILD / "include/event2/event-config.h").read_text()
    if "EVENT__DISABLE_" in config or not all(f"EVENT__HAVE_{part} " in config for part in PARTS):
        print("skipped: this build leaves out features, and so their tests")
        return SKIPPED
    # The combined library holds the same functions as the core and the extra one.
    stems = {Path(name).stem for name in os.environ["LIBRARIES"].split()} - {"libevent"}
    offered = set().union(*(offers(BUILD / f".libs/{stem}.so") for stem in stems))
    used = set().union(*(uses(BUILD / name) for name in os.environ["TEST_PROGRAMS"].split()))
    for soname, name in sorted(offered - used):
        print(f"{soname}: no test uses {name}")
    print(f"tests use {len(offered & used)} of {len(offered)} functions")
    return 0 if offered and offered <= used else 1


if __name__ == "__main__":
    sys.exit(main())
