"""Joins the schema's files into one OpenRPC document, and reads that into types that the writers share."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

JsonObject = dict[str, Any]
Kind = Literal["string", "boolean", "integer", "number", "bytes", "json", "array", "struct", "enum"]

WORK_DONE_TOKEN: JsonObject = {
    "name": "workDoneToken",
    "description": "Asks for `$/progress` events that carry this token.",
    "schema": {"type": ["number", "string"]},
}


@dataclass(frozen=True)
class Type:
    kind: Kind
    name: str = ""  # Of a struct or an enum. For free-form JSON, the JSON types that it may have.
    item: Type | None = None
    minimum: int | None = None
    maximum: int | None = None
    nullable: bool = False


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    description: str
    required: bool
    default: bool | int | float | str | None


@dataclass(frozen=True)
class Struct:
    name: str
    description: str
    fields: list[Field]


@dataclass(frozen=True)
class Enum:
    name: str
    description: str
    values: list[str]


@dataclass(frozen=True)
class Method:
    name: str
    type_name: str
    section: str
    summary: str
    description: str
    params: Struct
    result: Type | None  # None for a notification.
    result_description: str
    long: bool


@dataclass(frozen=True)
class Schema:
    document: JsonObject
    methods: list[Method]
    events: list[Method]
    plugin_methods: list[Method]  # What the backend asks of a third-party plugin.
    structs: list[Struct]  # Each comes after those that it holds.
    enums: list[Enum]
    homes: dict[str, str]  # The part that defines each struct, enum and method tag: its file's name, less `.json`.

    @property
    def messages(self) -> list[Method]:
        return self.methods + self.events + self.plugin_methods


def join(folder: Path, version: str) -> tuple[JsonObject, dict[str, str]]:
    document: JsonObject = json.loads((folder / "openrpc.json").read_text(encoding="utf-8"))
    document["info"]["version"] = version
    homes = dict.fromkeys(document["components"]["schemas"], "openrpc")
    for file in document.pop("x-parts"):
        home = file.removesuffix(".json")
        part = json.loads((folder / file).read_text(encoding="utf-8"))
        for key in ("methods", "x-events", "x-plugin-methods"):
            for method in part.get(key, []):
                method.update(tags=[{"name": part["title"]}], paramStructure="by-name")
                if method.get("x-long"):
                    method["params"].append(WORK_DONE_TOKEN)
                document.setdefault(key, []).append(method)
                homes[method["x-type"]] = homes[method["x-type"] + "Params"] = home
        homes |= dict.fromkeys(part["components"].get("schemas", {}), home)
        for group, members in part["components"].items():
            if clash := document["components"][group].keys() & members.keys():
                raise ValueError(f"{file} defines {', '.join(sorted(clash))} again")
            document["components"][group].update(members)
    return document, homes


class Reader:
    def __init__(self, document: JsonObject) -> None:
        self.components = document["components"]
        self.structs: dict[str, Struct] = {}
        self.enums: dict[str, Enum] = {}

    def follow(self, reference: str) -> tuple[str, JsonObject]:
        group, name = reference.removeprefix("#/components/").split("/")
        return name, self.components[group][name]

    def type(self, schema: JsonObject, name: str = "") -> Type:
        if "$ref" in schema:
            name, target = self.follow(schema["$ref"])
            return self.type(target, name)
        if "oneOf" in schema:
            value, null = schema["oneOf"]
            if null != {"type": "null"}:
                raise ValueError(f"oneOf can only add null to a type: {schema}")
            return replace(self.type(value), nullable=True)
        kind = schema["type"]
        if isinstance(kind, list):
            if kind[1:] == ["null"]:
                return replace(self.type({**schema, "type": kind[0]}), nullable=True)
            return Type("json", " | ".join(kind))
        if "enum" in schema or "properties" in schema:
            return self.named(name, schema)
        if kind == "array":
            return Type("array", item=self.type(schema["items"]))
        if kind == "object":
            return Type("json", "object")
        if schema.get("contentEncoding") == "base64":
            return Type("bytes")
        return Type(kind, minimum=schema.get("minimum"), maximum=schema.get("maximum"))

    def named(self, name: str, schema: JsonObject) -> Type:
        if not name:
            raise ValueError(f"an enum or an object needs a name under components/schemas: {schema}")
        if "enum" in schema:
            self.enums[name] = Enum(name, schema["description"], schema["enum"])
            return Type("enum", name)
        if name not in self.structs:
            fields = [
                self.field(key, value, value.get("description", ""), key in schema.get("required", []))
                for key, value in schema["properties"].items()
            ]
            self.structs[name] = Struct(name, schema["description"], fields)
        return Type("struct", name)

    def field(self, name: str, schema: JsonObject, description: str, required: bool) -> Field:
        return Field(name, self.type(schema), description, required, schema.get("default"))

    def method(self, method: JsonObject) -> Method:
        params = [self.follow(param["$ref"])[1] if "$ref" in param else param for param in method["params"]]
        fields = [
            self.field(param["name"], param["schema"], param.get("description", ""), param.get("required", False))
            for param in params
            if param is not WORK_DONE_TOKEN  # The connection takes it off, so no handler sees it.
        ]
        result = method.get("result")
        return Method(
            name=method["name"],
            type_name=method["x-type"],
            section=method["tags"][0]["name"],
            summary=method["summary"],
            description=method.get("description", ""),
            params=Struct(method["x-type"] + "Params", f"The parameters of `{method['name']}`.", fields),
            result=self.type(result["schema"]) if result else None,
            result_description=result.get("description", "") if result else "",
            long=method.get("x-long", False),
        )


def load(folder: Path, version: str) -> Schema:
    document, homes = join(folder, version)
    reader = Reader(document)
    methods = [reader.method(method) for method in document["methods"]]
    events = [reader.method(event) for event in document["x-events"]]
    asked = [reader.method(method) for method in document.get("x-plugin-methods", [])]
    for name, schema in document["components"]["schemas"].items():
        reader.type(schema, name)
    return Schema(document, methods, events, asked, list(reader.structs.values()), list(reader.enums.values()), homes)
