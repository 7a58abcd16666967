#!/usr/bin/env python3
"""usage: report.py SOURCE-FOLDER

Sums gcov's counts under the current folder, writes the lines that never ran to uncovered.txt, and
fails if they are too many.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LEAST_PERCENT = 90
FOLDERS = ("lib", "backends")

Lines = dict[int, bool]


def lines_run(top: Path) -> dict[Path, Lines]:
    """A line of a header has run if it did in any file. An object with no counts ran nothing."""
    notes = [str(note) for folder in FOLDERS for note in Path(folder).rglob("*.gcno")]
    gcov = subprocess.run(["gcov", "--json-format", "--stdout", *notes],
                          capture_output=True, text=True, check=True)
    files: dict[Path, Lines] = defaultdict(lambda: defaultdict(bool))
    for document in gcov.stdout.splitlines():
        for source in json.loads(document)["files"]:
            path = Path(source["file"]).resolve()
            if any(path.is_relative_to(top / folder) for folder in FOLDERS):
                for line in source["lines"]:
                    files[path.relative_to(top)][line["line_number"]] |= line["count"] > 0
    return files


def list_uncovered(top: Path, files: dict[Path, Lines]) -> str:
    listing = []
    for path, lines in sorted(files.items()):
        text = (top / path).read_text().splitlines()
        listing += [f"{path}:{n}: {text[n - 1].strip()}\n" for n in sorted(lines) if not lines[n]]
    return "".join(listing)


def print_share(name: str, ran: list[bool]) -> float:
    percent = 100 * sum(ran) / len(ran) if ran else 0
    print(f"{name:<14}{sum(ran):>6} of {len(ran):>6} lines {percent:6.1f}%")
    return percent


def main() -> int:
    top = Path(sys.argv[1]).resolve()
    files = lines_run(top)
    folders: dict[Path, list[bool]] = defaultdict(list)
    for path, lines in files.items():
        folders[path.parent] += lines.values()
    for folder, ran in sorted(folders.items()):
        print_share(str(folder), ran)
    percent = print_share("total", [line for ran in folders.values() for line in ran])

    listing = Path("uncovered.txt").resolve()
    listing.write_text(list_uncovered(top, files))
    print(f"The lines that never ran are in {listing}")
    if percent < LEAST_PERCENT:
        print(f"FAILED: the least is {LEAST_PERCENT}%")
    return int(percent < LEAST_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
