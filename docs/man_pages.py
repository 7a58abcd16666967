#!/usr/bin/env python3
"""usage: man_pages.py VERSION INCLUDE-DIR OUTPUT-DIR

Makes man pages from the comments in the public headers: one for each function or function-like
macro, and one for each header, which has its introduction, types and constants. Those of ev.h go
in OUTPUT-DIR/libev, and the others in OUTPUT-DIR/libevent.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A description, and the macro or the declaration after it. Or a macro with its description behind.
ENTRY = re.compile(
    r"""^/\*\*(?P<text>(?:[^*]|\*(?!/))*)\*/\s*
        (?:(?:\#if.*\n)?(?P<macro>\#define(?:.*\\\n)*.*)
          |(?P<code>[A-Za-z](?:[^;{]*\{(?s:.*?)^\}[^;\n]*;?|[^;{]*;)))?
      | ^(?P<constant>\#define\ \w+.*?)\s*/\*\*<(?P<behind>(?:[^*]|\*(?!/))*)\*/""",
    re.MULTILINE | re.VERBOSE)
CALL = re.compile(r"#define (\w+)\(|(?!typedef)[^{#(]*?(\w+)\((?!\*)")
DECORATION = re.compile(
    r"EVENT2_\w*EXPORT_SYMBOL\s*|\s*EV_NOEXCEPT|\s*(EVENT2_PRINTF_\(|EV_CPP\(=).*?\)")
FOR_WINDOWS = re.compile(r"^#if(def | defined\()_WIN32.*?^#(else|endif)", re.MULTILINE | re.DOTALL)
WIDTH = 72


@dataclass
class Entry:
    """A described name. One with no code is the header's introduction or the title of a group."""

    header: str
    text: str
    code: str
    windows_only: bool = False
    group_rules: str = ""

    @property
    def call(self) -> str | None:
        found = CALL.match(self.code)
        return found[1] or found[2] if found else None


def read_header(path: Path, header: str) -> Iterator[Entry]:
    source = re.sub(r"/\*\* @cond.*?@endcond \*/", "", path.read_text(), flags=re.DOTALL)
    for_windows = [range(*block.span()) for block in FOR_WINDOWS.finditer(source)]
    for found in ENTRY.finditer(source):
        text = re.sub(r"^\s*\* ?", "", found["text"] or found["behind"], flags=re.MULTILINE)
        text = re.sub(r"@file \S+\.h", "@file", text)
        code = DECORATION.sub("", found["macro"] or found["code"] or found["constant"] or "")
        if not (code and re.match(r"\s*@(name|file|})", text)):
            windows_only = any(found.start() in block for block in for_windows)
            yield Entry(header, text.strip(), code, windows_only)
            continue
        # A group's title does not describe the line after it.
        yield Entry(header, text.strip(), "")
        macro, _, behind = code.partition("/**<")
        if behind:
            yield Entry(header, behind.removesuffix("*/").strip(), macro.strip())


def add_context(entries: list[Entry]) -> None:
    """Gives each call what a reader of the header has from the lines above it."""
    group_rules = model = ""
    for entry in entries:
        if entry.call:
            entry.group_rules = group_rules
            entry.text, leans = re.subn(r"^The same (?!as )", f"As {model}(), but ", entry.text)
            model = model if leans else entry.call
        elif "@name" in entry.text:
            group_rules = entry.text.partition("\n")[2].replace("@{", "").strip()
        elif "@}" in entry.text:
            group_rules = ""


def escape(line: str) -> str:
    line = line.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + line if line.startswith((".", "'")) else line


def prose(text: str) -> Iterator[str]:
    for line in re.sub(r"@(file|name|[{}])|(?<!\w)(#|::)(?=\w)", "", text).strip().splitlines():
        line = re.sub(r"`([^`]*)`|\B\*(\w+)\*\B", r"\\fI\1\2\\fP", escape(line.strip()))
        line = re.sub(r"(\w+)\(\)", r"\\fB\1\\fP()", line)
        line = re.sub(r"^@param (\w+) ", r".TP\n.I \1\n", line)
        yield re.sub(r"\s*@return ", "\n.PP\nReturns: ", line).lstrip("\n") or ".PP"


def prototype(code: str) -> Iterator[str]:
    if code.startswith("#define"):
        yield code[:code.index(")") + 1]
        return
    line, *rest = " ".join(code.partition("{")[0].split()).replace("* ", "*").split(", ")
    for parameter in rest:
        if len(line) + len(parameter) < WIDTH:
            line += ", " + parameter
        else:
            yield line + ","
            line = " " * 8 + parameter
    yield line.removesuffix(";") + ";"


def listing(lines: list[str]) -> list[str]:
    plain = (re.sub(r"/\*\*<?", "/*", line).replace("@", "").expandtabs(4) for line in lines)
    return [".nf", *map(escape, plain), ".fi"]


def summary(text: str) -> str:
    words = " ".join(re.sub(r"@\w+|[`#]|::", "", text).split())
    return escape(re.split(r"\.(?: |$)", words)[0])


def page_of_header(header: str) -> str:
    return header.replace("/", "_")


def see_also(names: list[str]) -> list[str]:
    return [".SH SEE ALSO", ".ad l", ",\n".join(f".BR {name} (3)" for name in names)]


def synopsis(entry: Entry) -> list[str]:
    return listing([f"#include <{entry.header}>", "", *prototype(entry.code)])


def description(entry: Entry) -> list[str]:
    return [*prose(entry.text), *([".PP", "This is only on Windows."] * entry.windows_only)]


def call_page(forms: list[Entry], introduction: str, calls: set[str]) -> list[str]:
    """A name has several forms if a macro wraps it, or a system or a header has its own."""
    entry, *others = sorted(forms, key=lambda form: form.windows_only)
    lines = [".SH NAME", rf"{entry.call} \- {summary(entry.text)}", ".SH SYNOPSIS",
             *synopsis(entry), ".SH DESCRIPTION", *description(entry)]
    if entry.group_rules:
        lines += [".PP", *prose(entry.group_rules)]
    for other in others:
        lines += [".SS Another form", *synopsis(other), ".PP", *description(other)]
    header = page_of_header(entry.header)
    mentioned = sorted(set(re.findall(r"\w+", entry.text)) & calls - {entry.call})
    return [*lines, ".SH NOTES", f"{header}(3) has the types and constants. It begins:", ".PP",
            *prose(introduction), *see_also([*mentioned, header])]


def header_page(header: str, entries: list[Entry]) -> list[str]:
    introduction = entries[0].text
    lines = [".SH NAME", rf"{page_of_header(header)} \- {summary(introduction)}", ".SH SYNOPSIS",
             *listing([f"#include <{header}>"]), ".SH DESCRIPTION", *prose(introduction)]
    for entry in entries[1:]:
        if entry.call:
            lines += [".TP", f".BR {entry.call} (3)", summary(entry.text) + "."]
        elif entry.code:
            lines += [".PP", *listing(entry.code.splitlines()), ".RS", *prose(entry.text), ".RE"]
        elif "@name" in entry.text:
            title, *rest = prose(entry.text)
            lines += [f".SS {title}", *rest]
    return lines


def main(version: str, include: Path, output: Path) -> None:
    paths = sorted([*include.glob("event2/*.h"), include / "eventail.h", include / "ev.h"])
    paths.remove(include / "event2/visibility.h")  # Nothing in it is for programs.
    names = {path: path.relative_to(include).as_posix() for path in paths}
    headers = {name: list(read_header(path, name)) for path, name in names.items()}
    calls: dict[str, list[Entry]] = {}
    for entries in headers.values():
        add_context(entries)
        for entry in entries:
            if entry.call:
                calls.setdefault(entry.call, []).append(entry)

    def write(name: str, header: str, lines: list[str]) -> None:
        folder = output / ("libev" if header == "ev.h" else "libevent")
        folder.mkdir(parents=True, exist_ok=True)
        title = f'.TH {name} 3 "" "Eventail {version}" "Eventail Manual"'
        (folder / f"{name}.3").write_text("\n".join([title, ".nh", *lines, ""]))

    for header, entries in headers.items():
        if entries:
            write(page_of_header(header), header, header_page(header, entries))
    for name, forms in calls.items():
        # Where file names ignore case, a macro's page would replace that of its function.
        if not (name.isupper() and name.lower() in calls):
            header = forms[0].header
            write(name, header, call_page(forms, headers[header][0].text, set(calls)))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
