"""Writes each part of the schema as C++: structs and method tags in a header, and all conversions in one source file.

A change to one part then rebuilds only that file and the code that uses the part."""

from __future__ import annotations

import json

from .schema import Field, Schema, Struct, Type

BANNER = "// Generated from protocol/schema. Do not edit."


def pascal(word: str) -> str:
    return word[0].upper() + word[1:]


def spell(type: Type) -> str:
    if type.item:
        return f"std::vector<{spell(type.item)}>"
    if type.kind == "integer":
        if type.minimum is None or type.minimum < 0:
            return "int64_t"
        return "uint32_t" if type.maximum is not None and type.maximum < 2**32 else "uint64_t"
    simple = {"string": "std::string", "boolean": "bool", "number": "double", "bytes": "Binary", "json": "Json"}
    return simple.get(type.kind, type.name)


def member(field: Field) -> str:
    type = spell(field.type)
    if field.default is not None:
        value = f"{type}::{pascal(str(field.default))}" if field.type.kind == "enum" else json.dumps(field.default)
        return f"{type} {field.name} = {value};"
    if field.type.nullable or not field.required:
        return f"std::optional<{type}> {field.name};"
    return f"{type} {field.name}{{}};"


def all_structs(schema: Schema) -> list[Struct]:
    return schema.structs + [method.params for method in schema.messages]


def parts_under(schema: Schema, part: str, above: tuple[str, ...] = ()) -> set[str]:
    """The other parts whose types this one holds, however indirectly."""
    if part in above:
        raise ValueError(f"these parts hold one another's types: {', '.join(above)}")
    types = [
        field.type for struct in all_structs(schema) if schema.homes[struct.name] == part for field in struct.fields
    ]
    types += [method.result for method in schema.messages if method.result and schema.homes[method.type_name] == part]
    held = set()
    for type in types:
        while type.item:
            type = type.item
        if type.kind in ("struct", "enum"):
            held.add(schema.homes[type.name])
    held.discard(part)
    return held.union(*(parts_under(schema, each, (*above, part)) for each in held))


def header(schema: Schema, part: str) -> str:
    lines = [BANNER, "#pragma once", "", '#include "protocol/json.h"']
    lines += [f'#include "protocol/parts/{each}.h"' for each in sorted(parts_under(schema, part))]
    lines += ["", "namespace vkscope::protocol {", ""]
    for enum in schema.enums:
        if schema.homes[enum.name] == part:
            lines.append(f"// {enum.description}")
            lines.append(f"enum class {enum.name} : uint8_t {{ {', '.join(map(pascal, enum.values))} }};")
            lines += [f"std::string_view nameOf({enum.name} value);", ""]
    for struct in all_structs(schema):
        if schema.homes[struct.name] == part:
            lines += [f"// {struct.description}", f"struct {struct.name} {{"]
            for field in struct.fields:
                lines.append(f"  {member(field)}" + (f"  // {field.description}" if field.description else ""))
            lines += ["};", ""]
    for method in schema.messages:
        if schema.homes[method.type_name] == part:
            lines += [f"// {method.summary}", f"struct {method.type_name} {{"]
            lines.append(f'  static constexpr std::string_view name = "{method.name}";')
            lines.append(f"  using Params = {method.params.name};")
            if method.result:
                lines.append(f"  using Result = {spell(method.result)};")
            lines += ["};", ""]
    if part == "openrpc":
        lines += ["// The result of rpc.discover.", "Json openRpcDocument();", ""]
    return "\n".join([*lines, "}  // namespace vkscope::protocol", ""])


def fault_codes(schema: Schema) -> str:
    lines = [BANNER, "#pragma once", "", "namespace vkscope::protocol {", "", "enum class FaultCode : int {"]
    for name, error in schema.document["components"]["errors"].items():
        lines.append(f"  {name} = {error['code']},  // {error['message']}")
    return "\n".join([*lines, "};", "", "}  // namespace vkscope::protocol", ""])


def rule(field: Field) -> str:
    parts = [f'.name = "{field.name}"']
    if field.required:
        parts.append(".required = true")
    parts += [f".{key} = {value}" for key in ("minimum", "maximum") if (value := getattr(field.type, key)) is not None]
    return "{" + ", ".join(parts) + "}"


def source(schema: Schema) -> str:
    lines = [BANNER, '#include "protocol/convert.h"']
    lines += [f'#include "protocol/parts/{part}.h"' for part in sorted(set(schema.homes.values()))]
    lines += ["", "namespace vkscope::protocol {", ""]
    for enum in schema.enums:
        words = ", ".join(f'"{value}"' for value in enum.values)
        lines += ["template <>", f"struct Shape<{enum.name}> {{"]
        lines += [f"  static constexpr std::string_view words[] = {{{words}}};", "};"]
        lines += [f"std::string_view nameOf({enum.name} value) {{ return wordOf(value); }}", ""]
    for struct in all_structs(schema):
        lines += ["template <>", f"struct Shape<{struct.name}> {{"]
        rules = ", ".join(f"Field{rule(field)}" for field in struct.fields)
        lines.append(f"  static constexpr std::array<Field, {len(struct.fields)}> fields{{{rules}}};")
        for verb, stream, const in (("read", "const Source&", ""), ("write", "std::string&", "const ")):
            arguments = f"[[maybe_unused]] {stream} json, [[maybe_unused]] {const}{struct.name}& value"
            lines.append(f"  static void {verb}({arguments}) {{")
            for index, field in enumerate(struct.fields):
                lines.append(f"    {verb}Member(json, fields[{index}], value.{field.name});")
            lines.append("  }")
        lines.append("};")
        lines.append(f"template Json encode(const {struct.name}&);")
        lines += [f"template Outcome<{struct.name}> decode(const Json&);", ""]
    document = json.dumps(schema.document, separators=(",", ":"))
    lines += [f'Json openRpcDocument() {{ return {{R"json({document})json"}}; }}', ""]
    return "\n".join([*lines, "}  // namespace vkscope::protocol", ""])
