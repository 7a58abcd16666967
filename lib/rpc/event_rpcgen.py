#!/usr/bin/env python3
"""Generate C structs, with their accessors and evtag encoding, from a .rpc file."""

from __future__ import annotations

import argparse
import re
import sys
from dataclasses import dataclass, field as dataclass_field
from pathlib import Path
from typing import Iterator, NamedTuple

# The build puts the text itself in place of the next line, so the installed script stands alone.
RUNTIME = Path(__file__).with_name("rpcgen_runtime.h").read_text(encoding="ascii")

# Tags are enum constants, and one more constant follows the last of them.
MAX_TAG = 2**31 - 2

SCALARS = {"int": "ev_uint32_t ", "int64": "ev_uint64_t "}
C_KEYWORDS = frozenset(
    """auto break case char const continue default do double else enum extern float for goto if
    inline int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while""".split()
)


class Mistake(Exception):
    """Something wrong with the input."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"{line}: error: {message}")


@dataclass
class Field:
    line: int
    presence: str  # required, optional or array
    kind: str  # int, int64, string, bytes, fixed or struct
    name: str
    tag: int
    detail: str  # The length of fixed bytes, or the name of a struct.

    @property
    def is_array(self) -> bool:
        return self.presence == "array"

    @property
    def c_type(self) -> str:
        """The type of one value, ready for a name to follow."""
        others = {"string": "char *", "struct": f"struct {self.detail} *"}
        return {**SCALARS, **others}.get(self.kind, "ev_uint8_t *")


@dataclass
class Struct:
    line: int
    name: str
    fields: list[Field]


@dataclass
class Schema:
    structs: list[Struct] = dataclass_field(default_factory=list)
    header_directives: list[str] = dataclass_field(default_factory=list)
    source_directives: list[str] = dataclass_field(default_factory=list)

    def foreign_fields(self) -> dict[str, Field]:
        """For each struct that is used here but not defined, a field that uses it."""
        defined = {struct.name for struct in self.structs}
        return {
            field.detail: field
            for struct in self.structs
            for field in struct.fields
            if field.kind == "struct" and field.detail not in defined
        }


# Reading


class Token(NamedTuple):
    line: int
    kind: str
    text: str

    def __str__(self) -> str:
        return "the end of the file" if self.kind == "end" else ascii(self.text.split("\n")[0])


COMMENT = r"//[^\n]* | /\*.*?\*/"
TOKEN = re.compile(
    rf"""(?P<blank> \s+ | {COMMENT})
    | (?P<open_comment> /\*)
    | (?P<directive> \#(?: "(?:\\.|[^"\\\n])*" | {COMMENT} | \\\n | [^\n])*)
    | (?P<name> [A-Za-z_][A-Za-z0-9_]*)
    | (?P<number> [0-9][A-Za-z0-9_]*)
    | (?P<mark> .)""",
    re.VERBOSE | re.DOTALL,
)


def tokenize(text: str) -> Iterator[Token]:
    if "\0" in text:
        raise Mistake(1, "the file holds NUL bytes, as UTF-16 does; save it as UTF-8")
    line = last_line = 1
    for match in TOKEN.finditer(text):
        if match.lastgroup == "open_comment":
            raise Mistake(line, "this comment is never closed")
        if match.lastgroup != "blank":
            last_line = line
            yield Token(line, str(match.lastgroup), match[0])
        line += match[0].count("\n")
    yield Token(last_line, "end", "")


def value_of(number: Token, what: str, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"[0-9]+|0[xX][0-9a-fA-F]+", number.text):
        raise Mistake(number.line, f"{what} is decimal or starts with 0x, unlike {number}")
    digits = number.text.lower()
    value = int(digits, 16 if "x" in digits else 10) if len(digits) < 100 else highest + 1
    if not lowest <= value <= highest:
        raise Mistake(number.line, f"{what} must be from {lowest} to {highest}, not {number.text}")
    return value


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens = tokenize(text)
        self.next = self.last = next(self.tokens)

    def advance(self) -> Token:
        self.last, self.next = self.next, next(self.tokens, self.next)
        return self.last

    def accept(self, *texts: str) -> str:
        return self.advance().text if self.next.text in texts else ""

    def unexpected(self, wanted: str) -> Mistake:
        return Mistake(self.next.line, f"expected {wanted}, found {self.next}")

    def expect_mark(self, mark: str) -> None:
        if not self.accept(mark):
            raise Mistake(self.last.line, f"expected '{mark}' after {self.last}, found {self.next}")

    def expect(self, wanted: str, *kinds: str) -> Token:
        if self.next.kind not in kinds:
            raise self.unexpected(wanted)
        return self.advance()

    def schema(self) -> Schema:
        schema = Schema()
        while self.next.kind != "end":
            if self.next.kind == "directive":
                self.directive(schema)
            elif self.accept("struct"):
                schema.structs.append(self.struct())
            else:
                raise self.unexpected("'struct' or a preprocessor line")
        return schema

    def directive(self, schema: Schema) -> None:
        token = self.advance()
        if re.match(r"#\s*define\b", token.text):
            schema.header_directives.append(token.text.rstrip())
        elif re.match(r"#\s*(include|if|ifdef|ifndef|elif|else|endif)\b", token.text):
            schema.source_directives.append(token.text.rstrip())
        else:
            raise Mistake(token.line, f"{token} is not a #define, an #include or part of an #if")

    def struct_name(self) -> str:
        name = self.expect("the name of a struct", "name")
        if name.text in C_KEYWORDS:
            raise Mistake(name.line, f"{name} is a keyword of C, and cannot name a struct")
        return name.text

    def struct(self) -> Struct:
        struct = Struct(self.next.line, self.struct_name(), [])
        self.expect_mark("{")
        while not self.accept("}"):
            if self.next.kind == "end":
                raise Mistake(struct.line, f"struct {struct.name} is never closed with '}}'")
            struct.fields.append(self.field())
        self.accept(";")
        return struct

    def field(self) -> Field:
        line = self.next.line
        presence = self.accept("optional", "array") or "required"
        if self.accept("optional", "array"):
            raise Mistake(line, "a field takes only one of 'optional' and 'array'")
        kind, detail = self.accept("int", "int64", "string", "bytes", "struct"), ""
        if not kind:
            raise self.unexpected("a type (int, int64, string, bytes or struct[NAME])")
        if kind == "bytes" and presence == "array":
            raise Mistake(line, "there are no arrays of bytes; use an array of structs")
        if kind == "struct":
            self.expect_mark("[")
            detail = self.struct_name()
            self.expect_mark("]")
        name = self.expect("the name of a field", "name").text
        if self.accept("["):
            if kind != "bytes":
                raise Mistake(line, "only bytes can have a fixed length")
            kind, detail = "fixed", self.length()
            self.expect_mark("]")
        self.expect_mark("=")
        tag = value_of(self.expect("a tag number", "number"), "a tag", 0, MAX_TAG)
        self.expect_mark(";")
        return Field(line, presence, kind, name, tag, detail)

    def length(self) -> str:
        length = self.expect("a length, or a macro for one", "number", "name")
        if length.kind == "number":
            value_of(length, "a length", 1, 2**31 - 1)
        return length.text


def check(schema: Schema) -> None:
    """Refuse what would be ambiguous on the wire or would not compile."""
    taken: dict[str, int] = {}

    def claim(what: str, line: int) -> None:
        if what in taken:
            raise Mistake(line, f"{what} is already taken, on line {taken[what]}")
        taken[what] = line

    for struct in schema.structs:
        claim(f"the name {struct.name}", struct.line)
        claim(f"the C name {struct.name.upper()}_MAX_TAGS", struct.line)
        for field in struct.fields:
            claim(f"field {field.name} of {struct.name}", field.line)
            claim(f"tag {field.tag} of {struct.name}", field.line)
            claim(f"the C name {tag_constant(struct, field)}", field.line)

    if not any(re.match(r"#\s*include", line) for line in schema.source_directives):
        for name, field in schema.foreign_fields().items():
            raise Mistake(field.line, f"struct {name} is not defined, and nothing is #included")


# Writing


class Function(NamedTuple):
    result: str
    name: str
    parameters: str
    body: list[str]

    def declaration(self, name: str = "") -> str:
        space = "" if self.result.endswith("*") else " "
        return f"{self.result}{space}{name or self.name}({self.parameters});"

    def definition(self) -> str:
        return f"{self.result}\n{self.name}({self.parameters})\n{{\n{indent(self.body)}}}\n"


def indent(lines: list[str]) -> str:
    return "".join(f"\t{line}\n" for line in lines)


def tag_constant(struct: Struct, field: Field) -> str:
    return f"{struct.name}_{field.name}".upper()


def type_table(struct_name: str) -> str:
    return f"rpcgen_type_of_{struct_name}"


def field_accessors(struct: Struct, position: int) -> Iterator[Function]:
    """What the EVTAG_ macros call."""
    field = struct.fields[position]
    name, member = f"{struct.name}_{field.name}", f"msg->{field.name}"
    target = f"&rpcgen_fields_of_{struct.name}[{position}], msg"
    message = f"struct {struct.name} *msg"
    value, out = f"const {field.c_type}value", f"{field.c_type}*value"
    source = "&value" if field.kind in SCALARS else "value"

    if field.is_array:
        guard = [f"if (offset < 0 || offset >= {member}_length)", "\treturn -1;"]
        assign = guard + [f"return rpcgen_store_copy({target}, offset, {source}, 0) ? 0 : -1;"]
        get = guard + [f"*value = {member}_data[offset];"]
        value, out = f"int offset, {value}", f"int offset, {out}"
    else:
        length = "len" if field.kind == "bytes" else "0"
        assign = [f"return rpcgen_store_copy({target}, 0, {source}, {length}) ? 0 : -1;"]
        create = f" && !rpcgen_store_new_struct({target})" if field.kind == "struct" else ""
        get = [f"if (!{member}_set{create})", "\treturn -1;", f"*value = {member}_data;"]
    if field.kind == "bytes":
        value, out = f"{value}, ev_uint32_t len", f"{out}, ev_uint32_t *len"
        get.append(f"*len = {member}_length;")
    yield Function("int", f"{name}_assign", f"{message}, {value}", assign)
    yield Function("int", f"{name}_get", f"{message}, {out}", get + ["return 0;"])

    if field.is_array and field.kind == "struct":
        body = [f"return rpcgen_store_new_struct({target});"]
        yield Function(field.c_type, f"{name}_add", message, body)
    elif field.is_array:
        body = [f"return rpcgen_store_copy({target}, RPCGEN_APPEND, {source}, 0);"]
        parameters = f"{message}, const {field.c_type}value"
        yield Function(f"{field.c_type}*", f"{name}_add", parameters, body)


def accessors(struct: Struct) -> list[Function]:
    positions = range(len(struct.fields))
    return [function for position in positions for function in field_accessors(struct, position)]


def message_functions(name: str) -> Iterator[Function]:
    table, pointer = f"&{type_table(name)}", f"struct {name} *"
    message, buffer, tag = f"{pointer}msg", "struct evbuffer *buf", "ev_uint32_t tag"
    new, complete = f"return rpcgen_new({table});", f"return rpcgen_complete({table}, msg);"

    def read_and_check(call: str) -> list[str]:
        return [f"if ({call} != 0)", "\treturn -1;", complete]

    yield Function(pointer, f"{name}_new", "void", [new])
    yield Function(pointer, f"{name}_new_with_arg", "void *unused", ["(void)unused;", new])
    yield Function("void", f"{name}_free", message, [f"rpcgen_free({table}, msg);"])
    yield Function("void", f"{name}_clear", message, [f"rpcgen_clear({table}, msg);"])
    yield Function("int", f"{name}_complete", message, [complete])
    body = [f"rpcgen_marshal({table}, buf, msg);"]
    yield Function("void", f"{name}_marshal", f"{buffer}, const {message}", body)
    body = read_and_check(f"rpcgen_read({table}, buf, 0, msg)")
    yield Function("int", f"{name}_unmarshal", f"{message}, {buffer}", body)
    body = [f"rpcgen_marshal_tagged({table}, buf, tag, msg);"]
    yield Function("void", f"evtag_marshal_{name}", f"{buffer}, {tag}, const {message}", body)
    body = read_and_check(f"rpcgen_read_tagged({table}, buf, tag, msg)")
    yield Function("int", f"evtag_unmarshal_{name}", f"{buffer}, {tag}, {message}", body)


def data_members(field: Field) -> list[str]:
    name = field.name
    if field.is_array:
        counts = [f"int {name}_length;", f"int {name}_num_allocated;"]
        return [f"{field.c_type}*{name}_data;", *counts]
    if field.kind == "fixed":
        return [f"ev_uint8_t {name}_data[{field.detail}];"]
    length = [f"ev_uint32_t {name}_length;"] if field.kind == "bytes" else []
    return [f"{field.c_type}{name}_data;", *length]


def declarations(struct: Struct) -> Iterator[str]:
    name, fields = struct.name, struct.fields
    tags = [f"{tag_constant(struct, field)} = {field.tag}," for field in fields]
    yield f"enum {name.lower()}_ {{\n{indent([*tags, f'{name.upper()}_MAX_TAGS'])}}};\n"

    pointers = [f.declaration(f"(*{f.name[len(name) + 1:]})") for f in accessors(struct)]
    yield f"struct {name}_access_ {{\n{indent(pointers or ['char no_fields;'])}}};\n"

    members = [f"struct {name}_access_ *base;"]
    members += [member for field in fields for member in data_members(field)]
    members += [f"ev_uint8_t {field.name}_set;" for field in fields]
    yield f"struct {name} {{\n{indent(members)}}};\n"

    yield "".join(f"{f.declaration()}\n" for f in [*message_functions(name), *accessors(struct)])


def field_row(struct: Struct, field: Field) -> list[str]:
    def offset(suffix: str) -> str:
        return f"offsetof(struct {struct.name}, {field.name}_{suffix})"

    size = field.detail if field.kind == "fixed" else f"sizeof({field.c_type.strip()})"
    members = {
        "tag": tag_constant(struct, field),
        "kind": f"RPCGEN_{field.kind.upper()}",
        "presence": f"RPCGEN_{field.presence.upper()}",
        "size": size,
        "data": offset("data"),
        "set": offset("set"),
    }
    if field.is_array or field.kind == "bytes":
        members["length"] = offset("length")
    if field.is_array:
        members["room"] = offset("num_allocated")
    if field.kind == "struct":
        members["type"] = f"&{type_table(field.detail)}"
    return ["{", *(f"\t.{member} = {value}," for member, value in members.items()), "},"]


def table(declaration: str, lines: list[str]) -> str:
    return f"static {declaration} = {{\n{indent(lines)}}};\n"


def definitions(struct: Struct) -> Iterator[str]:
    name = struct.name
    description = [f".size = sizeof(struct {name}),"]
    if struct.fields:
        pointers = [f"{function.name}," for function in accessors(struct)]
        yield table(f"struct {name}_access_ rpcgen_accessors_of_{name}", pointers)
        rows = [line for field in struct.fields for line in field_row(struct, field)]
        yield table(f"const struct rpcgen_field rpcgen_fields_of_{name}[]", rows)
        description += [
            f".accessors = &rpcgen_accessors_of_{name},",
            f".fields = rpcgen_fields_of_{name},",
            f".count = {len(struct.fields)},",
        ]
    yield table(f"const struct rpcgen_type {type_table(name)}", description)
    for function in [*message_functions(name), *accessors(struct)]:
        yield function.definition()


def foreign_definitions(name: str) -> Iterator[str]:
    """Adapters from the runtime's untyped pointers to another file's functions."""
    item, args = "struct evbuffer *buf, ev_uint32_t tag", "(buf, tag, msg);"
    adapters = {
        "make": ("void *", "void", f"return {name}_new();"),
        "release": ("void", "void *msg", f"{name}_free(msg);"),
        "complete": ("int", "void *msg", f"return {name}_complete(msg);"),
        "marshal": ("void", f"{item}, const void *msg", f"evtag_marshal_{name}{args}"),
        "unmarshal": ("int", f"{item}, void *msg", f"return evtag_unmarshal_{name}{args}"),
    }
    for role, (result, parameters, body) in adapters.items():
        adapter = Function(f"static {result}", f"rpcgen_{role}_of_{name}", parameters, [body])
        yield adapter.definition()
    pointers = [f".{role} = rpcgen_{role}_of_{name}," for role in adapters]
    yield table(f"const struct rpcgen_foreign rpcgen_foreign_{name}", pointers)
    description = [f".foreign = &rpcgen_foreign_{name},"]
    yield table(f"const struct rpcgen_type {type_table(name)}", description)


def lines_of(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def header_parts(schema: Schema) -> Iterator[str]:
    names = [struct.name for struct in schema.structs]
    # Struct names are unique in a program, which the names of files need not be.
    guard = f"EVENT_RPCGEN_{names[0]}_H_"
    yield f"#ifndef {guard}\n#define {guard}\n"
    yield "#include <event2/rpc.h>\n#include <event2/util.h>\n"
    yield lines_of(schema.header_directives)
    yield '#ifdef __cplusplus\nextern "C" {\n#endif\n'
    yield lines_of([f"struct {name};" for name in [*names, *schema.foreign_fields()]])
    for struct in schema.structs:
        yield from declarations(struct)
    yield "#ifdef __cplusplus\n}\n#endif\n"
    yield "#endif\n"


def source_parts(schema: Schema, header_name: str) -> Iterator[str]:
    yield lines_of(schema.source_directives)
    yield RUNTIME
    yield f'#include "{header_name}"\n'
    tables = [type_table(struct.name) for struct in schema.structs]
    yield lines_of([f"static const struct rpcgen_type {name};" for name in tables])
    for name in schema.foreign_fields():
        yield from foreign_definitions(name)
    for struct in schema.structs:
        yield from definitions(struct)


def include_name(header: Path, source: Path) -> str:
    """Beside the source or in a folder below it, the header needs no -I option."""
    try:
        return header.resolve().relative_to(source.resolve().parent).as_posix()
    except ValueError:
        return header.name


def generate(rpc: Path, header: Path, source: Path) -> None:
    # Comments may be in any encoding that extends ASCII.
    text = rpc.read_text(encoding="utf-8-sig", errors="surrogateescape")
    schema = Parser(text).schema()
    if not schema.structs:
        raise Mistake(1, "the file defines no struct")
    check(schema)
    banner = f"/* Generated by event_rpcgen.py from {rpc.name}: edit that, not this. */\n"
    outputs = {
        header: header_parts(schema),
        source: source_parts(schema, include_name(header, source)),
    }
    for path, parts in outputs.items():
        output = "\n".join(filter(None, [banner, *parts]))
        path.write_text(output, encoding="utf-8", errors="surrogateescape")


def main() -> int:
    parser = argparse.ArgumentParser(
        usage="%(prog)s [--quiet] X.rpc [[OUT.h] OUT.c]", description=__doc__
    )
    parser.add_argument("--quiet", action="store_true", help="do not name the files written")
    parser.add_argument("rpc", metavar="X.rpc", type=Path, help="the definitions")
    parser.add_argument(
        "outputs", metavar="OUT", type=Path, nargs="*", help="X.gen.h and X.gen.c by default"
    )
    options = parser.parse_intermixed_args()
    rpc, outputs = options.rpc, options.outputs
    if len(outputs) > 2:
        parser.error("there are at most two outputs")
    try:
        source = outputs[-1] if outputs else rpc.with_suffix(".gen.c")
        header = outputs[0] if len(outputs) == 2 else source.with_suffix(".h")
    except ValueError as error:
        parser.error(str(error))
    if len({path.resolve() for path in (rpc, header, source)}) < 3:
        parser.error("the input, the header and the source must be three different files")

    try:
        generate(rpc, header, source)
    except Mistake as mistake:
        print(f"{rpc}:{mistake}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename or parser.prog}: error: {error.strerror}", file=sys.stderr)
        return 1
    if not options.quiet:
        print(f"Wrote {header} and {source}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
