"""Writes the schema as the reference page, docs/methods.md."""

from __future__ import annotations

import json
import re
from itertools import groupby

from .schema import Field, Method, Schema, Type

INTRODUCTION = """\
# Methods

Every method, event, type and error of the backend. [protocol.md](protocol.md) says how to connect, and
`vkscope call FILE METHOD [JSON]` tries one from a shell. A name that ends in `?` is optional. A *long* method lets
later requests be answered while it runs, can be cancelled, and reports progress when given a `workDoneToken`.

This page is generated from `protocol/schema` by the build target `protocol_reference`.
"""


def link(name: str) -> str:
    return f"[{name}](#{re.sub('[^a-z0-9]', '', name.lower())})"


def spell(type: Type) -> str:
    if type.item:
        text = f"list of {spell(type.item)}"
    elif type.kind in ("struct", "enum"):
        text = link(type.name)
    elif type.maximum is not None and type.maximum < 2**32 - 1:
        text = f"{type.kind}, {type.minimum} to {type.maximum}"
    else:
        text = type.name.replace("|", "or") or {"bytes": "base64 string"}.get(type.kind, type.kind)
    return f"{text}, or null" if type.nullable else text


def table(heading: str, fields: list[Field]) -> list[str]:
    if not fields:
        return []
    lines = [f"| {heading} | Type | Meaning |", "|---|---|---|"]
    for field in fields:
        default = "" if field.default is None else f" Default `{json.dumps(field.default)}`."
        meaning = (field.description + default).strip()
        lines.append(f"| `{field.name}{'' if field.required else '?'}` | {spell(field.type)} | {meaning} |")
    return [*lines, ""]


def entry(method: Method) -> list[str]:
    words = " ".join(filter(None, [method.summary, method.description, "*Long.*" if method.long else ""]))
    result = f"Result: {spell(method.result)}. {method.result_description}" if method.result else "A notification."
    return [f"### {method.name}", "", words, "", *table("Parameter", method.params.fields), result.strip(), ""]


def page(schema: Schema) -> str:
    lines = [INTRODUCTION, "| Method | Job |", "|---|---|"]
    lines += [f"| {link(method.name)} | {method.summary} |" for method in schema.methods] + [""]
    sections = [(name, list(methods)) for name, methods in groupby(schema.methods, lambda method: method.section)]
    for name, methods in [*sections, ("Events", schema.events), ("Requests to a plugin", schema.plugin_methods)]:
        lines += [f"## {name}", ""]
        for method in methods:
            lines += entry(method)

    types = {struct.name: [struct.description, "", *table("Field", struct.fields)] for struct in schema.structs}
    for enum in schema.enums:
        types[enum.name] = [enum.description, "", f"One of {', '.join(f'`{value}`' for value in enum.values)}.", ""]
    lines += ["## Types", ""]
    for name in sorted(types):
        lines += [f"### {name}", "", *types[name]]

    lines += ["## Errors", "", "| Code | Name | Meaning |", "|---|---|---|"]
    for name, error in schema.document["components"]["errors"].items():
        lines.append(f"| {error['code']} | `{name}` | {error['message']} |")
    return "\n".join([*lines, ""])
