"""Writes the schema as TypeScript types."""

from __future__ import annotations

from .schema import Method, Schema, Struct, Type


def spell(type: Type) -> str:
    if type.item:
        text = f"Array<{spell(type.item)}>"
    elif type.kind == "json":
        text = type.name.replace("object", "Record<string, unknown>").replace("array", "Array<unknown>")
    else:
        text = type.name or {"integer": "number", "bytes": "string"}.get(type.kind, type.kind)
    return f"{text} | null" if type.nullable else text


def interface(struct: Struct) -> list[str]:
    if not struct.fields:
        return [f"/** {struct.description} */", f"export type {struct.name} = Record<string, never>;", ""]
    lines = [f"/** {struct.description} */", f"export interface {struct.name} {{"]
    for field in struct.fields:
        if field.description:
            lines.append(f"  /** {field.description} */")
        lines.append(f"  {field.name}{'' if field.required else '?'}: {spell(field.type)};")
    return [*lines, "}", ""]


def table(name: str, methods: list[Method]) -> list[str]:
    lines = [f"export interface {name} {{"]
    for method in methods:
        params = method.params.name + (" & { workDoneToken?: number | string }" if method.long else "")
        result = f"; result: {spell(method.result)}" if method.result else ""
        lines += [f"  /** {method.summary} */", f'  "{method.name}": {{ params: {params}{result} }};']
    return [*lines, "}", ""]


def module(schema: Schema) -> str:
    lines = ["// Generated from protocol/schema. Do not edit.", "", "export const ErrorCode = {"]
    for name, error in schema.document["components"]["errors"].items():
        lines += [f"  /** {error['message']} */", f"  {name}: {error['code']},"]
    lines += ["} as const;", ""]
    for enum in schema.enums:
        values = " | ".join(f'"{value}"' for value in enum.values)
        lines += [f"/** {enum.description} */", f"export type {enum.name} = {values};", ""]
    for struct in schema.structs + [method.params for method in schema.messages]:
        lines += interface(struct)
    lines += table("Requests", [method for method in schema.methods if method.result])
    lines += table("Notifications", [method for method in schema.methods if not method.result])
    return "\n".join(lines + table("Events", schema.events))
