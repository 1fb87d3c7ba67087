"""Turns JSON Schemas, and examples of JSON that has none, into facts."""

import json

KINDS = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


class Schemas:
    """A direction is `takes` for what a user's program writes, and `gives` for what it reads.

    Each type that may be written is a fact of its own, so that more may be added. Those that may be read are one fact.
    """

    def __init__(self, document):
        self.document = document
        self.facts = set()
        self.reached = set()

    def resolve(self, node):
        if "$ref" not in node:
            return node
        target = self.document
        for step in node["$ref"].split("/")[1:]:
            target = target[step]
        self.reached.add(step)
        return self.resolve(target) | {key: value for key, value in node.items() if key != "$ref"}

    def add_fields(self, owner, schema, direction):
        self.facts.add(owner)
        for name, field in schema.get("properties", {}).items():
            promises = ("optional", "required") if direction == "takes" else ("sometimes", "always")
            self.add_value(f"{owner}.{name}", field, direction, ", " + promises[name in schema.get("required", [])])
        self.facts.update(f"{owner} = {json.dumps(value)}" for value in schema.get("enum", []))
        return self.facts

    def add_value(self, subject, schema, direction, promise=""):
        types = self.types_of(subject, schema, direction)
        for each in types if direction == "takes" else [" or ".join(sorted(types))]:
            self.facts.add(f"{subject}: {each}{promise}")

    def types_of(self, subject, node, direction):
        schema = self.resolve(node)
        parts = schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf")
        if parts and "type" not in schema:
            return [each for part in parts for each in self.types_of(subject, part, direction)]
        if "properties" in schema or "enum" in schema:
            # Only the protocol's types have names that a client can see.
            name = node["$ref"].rpartition("/")[2] if node.get("$ref", "").startswith("#/components") else None
            owner = f"{direction} {name}" if name else subject
            if owner not in self.facts:
                self.add_fields(owner, schema, direction)
            return [name or ("object" if "properties" in schema else "word")]
        types = schema.get("type", "any")
        items = self.types_of(subject, schema["items"], direction) if "items" in schema else ["any"]
        lists = items if direction == "takes" else [" or ".join(sorted(items))]
        return [
            name
            for each in ([types] if isinstance(types, str) else types)
            for name in ([f"[{item}]" for item in lists] if each == "array" else [each])
        ]


def facts_of_example(subject, value):
    yield subject if value is None else f"{subject}: {KINDS[type(value)]}"
    if isinstance(value, dict):
        for key, each in value.items():
            yield from facts_of_example(f"{subject}.{key}", each)
    if isinstance(value, list):
        for each in value:
            yield from facts_of_example(f"{subject}[]", each)
