"""Writes the constant tables that describe each type and member to the walker."""

import re

import exceptions
from registry import Command, Field, Registry

SCALARS = {
    "char": "Char",
    "void": "Byte",
    "float": "Float",
    "double": "Float",
    "int": "Signed",
    "size_t": "Unsigned",
    "VkBool32": "Bool",
    **{f"int{bits}_t": "Signed" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": "Unsigned" for bits in (8, 16, 32, 64)},
}
CATEGORIES = {
    "basetype": "Unsigned",
    "bitmask": "Flags",
    "enum": "Enum",
    "handle": "Handle",
    "struct": "Struct",
    "union": "Union",
}


def struct_name(command_name: str) -> str:
    """vkCmdDraw's arguments are a CmdDraw, and traceNote's a TraceNote."""
    name = command_name.removeprefix("vk")
    return name[0].upper() + name[1:]


def evaluator(owner: str, expression: str, frame: str = "frame") -> str:
    declaration = f"[[maybe_unused]] const auto& s = {frame}.as<{owner}>();"
    return f"[](const Frame& frame) -> uint64_t {{ {declaration} return {expression}; }}"


class TypeTables:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.index: dict[str, int] = {}
        self.rows: list[str] = []
        self.arrays: list[str] = []
        self.unlisted: list[str] = []
        for name in sorted(registry.provider):
            if registry.types[name].get("category") in ("struct", "union"):
                self.add(name)

    def add(self, alias: str) -> int:
        """The type's place in the table."""
        name = self.registry.resolve(alias)
        if name in self.index:
            return self.index[name]
        place = self._reserve(name)
        element = self.registry.types[name]
        category = SCALARS.get(name) or CATEGORIES.get(element.get("category", ""), "Opaque")
        details = []
        if category in ("Struct", "Union"):
            fields = self.registry.members(name)
            if any(":" in field.declaration for field in fields):
                category = "Opaque"  # Bit fields have no offset. Those structures hold only numbers.
            else:
                details = self._structure(name, fields, is_union=category == "Union")
        elif category in ("Enum", "Flags"):
            group = element.get("bitvalues") or element.get("requires") or name
            category = "Flags" if "FlagBits" in name else category
            details = [f".enumerants = {self._enumerants(group)}"]
        elif category == "Handle":
            details = [f".objectType = {element.attrib['objtypeenum']}"]
        self._define(place, name, category, "1" if name == "void" else f"sizeof({name})", details)
        return place

    def add_arguments(self, command: Command) -> int:
        name = struct_name(command.name)
        place = self._reserve(name)
        members = [self._member(name, field, command.parameters, is_parameter=True) for field in command.parameters]
        self._define(place, name, "Struct", f"sizeof({name})", [self._members(name, members)])
        return place

    def source(self) -> str:
        if self.unlisted:
            raise SystemExit(f"These pointers may hold garbage; list each in exceptions.py: {', '.join(self.unlisted)}")
        return "\n".join([*self.arrays, "constexpr Type kTypes[] = {", *self.rows, "};"])

    def _reserve(self, name: str) -> int:
        self.index[name] = len(self.rows)
        self.rows.append("")
        return self.index[name]

    def _define(self, place: int, name: str, category: str, size: str, details: list[str]) -> None:
        head = [f'.name = "{name}"', f".category = Category::{category}", f".size = {size}"]
        self.rows[place] = "{" + ", ".join(head + details) + "},"

    def _members(self, name: str, members: list[str]) -> str:
        self.arrays.append(f"constexpr Member kMembersOf{name}[] = {{\n" + "\n".join(members) + "\n};")
        return f".members = kMembersOf{name}"

    def _enumerants(self, group: str) -> str:
        values = self.registry.enumerants.get(group)
        if not values:
            return "{}"
        rows = ", ".join(f'{{{value % 2**64}ULL, "{name}"}}' for name, value in values.items())
        array = f"constexpr Enumerant kValuesOf{group}[] = {{{rows}}};"
        if array not in self.arrays:
            self.arrays.append(array)
        return f"kValuesOf{group}"

    def _structure(self, name: str, fields: list[Field], *, is_union: bool) -> list[str]:
        details = [self._members(name, [self._member(name, field, fields, in_union=is_union) for field in fields])]
        if fields[0].name == "sType" and "values" in fields[0].attributes:
            details.append(f".structureType = {fields[0].attributes['values']}")
        if self.registry.provider.get(name):
            details.append(f'.extension = "{self.registry.provider[name]}"')
        if name in exceptions.SOMETIMES_IGNORED:
            self.arrays.append(f"}} void dropIgnored({name}&, const Frame&, Translator&); namespace {{")
            rule = f"dropIgnored(frame.as<{name}>(), frame, translator);"
            details.append(f".dropIgnored = [](const Frame& frame, Translator& translator) {{ {rule} }}")
        return details

    def _member(
        self, owner: str, field: Field, siblings: list[Field], *, is_parameter: bool = False, in_union: bool = False
    ) -> str:
        type_name = self.registry.resolve(field.type)
        category = self.registry.types[type_name].get("category")
        extent = re.search(r"\[(.*?)\]", field.declaration)
        flags, function = [], None
        if field.name == "pNext":
            form, place = "Chain", self.add("void")
        elif self._is_dropped(owner, field, category):
            form, place = "Dropped", self.add("void")
        elif field.depth == 1 and field.lengths == ["null-terminated"]:
            form, place = "String", self.add("char")
        elif field.depth or (is_parameter and extent):
            form = "Pointer"
            place = self._indirect(owner, field) if field.depth == 2 else self.add(type_name)
            length = extent[1] if extent else next(iter(field.lengths), None)
            function = length and evaluator(owner, self._length(length, siblings))
            flags = self._pointer_flags(owner, field, in_union=in_union)
        else:
            form, place = "Value", self.add(type_name)
            if "objecttype" in field.attributes:
                place = self.add("VkBuffer")
                function = evaluator(owner, f"s.{field.attributes['objecttype']}")
            elif "selector" in field.attributes:
                function = evaluator(owner, self._selection(type_name, field.attributes["selector"]))
            flags = ["kWeak"] if field.name in exceptions.WEAK else []
        if "stride" in field.attributes:
            flags.append("kStrided")
        position = f"offsetof({owner}, {field.name}), sizeof({owner}::{field.name})"
        flag_text = " | ".join(f"Member::{flag}" for flag in flags) or "0"
        return f'  {{"{field.name}", {position}, {place}, Form::{form}, {flag_text}, {function or "nullptr"}}},'

    def _is_dropped(self, owner: str, field: Field, category: str | None) -> bool:
        foreign = field.type.startswith("StdVideo") or field.type == "VkAllocationCallbacks"
        untyped = field.type == "void" and not field.lengths
        listed = f"{owner}.{field.name}" in exceptions.DROPPED
        return category == "funcpointer" or listed or (field.depth > 0 and (foreign or untyped))

    def _pointer_flags(self, owner: str, field: Field, *, in_union: bool) -> list[str]:
        doubtful = "noautovalidity" in field.attributes
        handled = field.name in exceptions.SOMETIMES_IGNORED.get(owner, [])
        # Promotion to core takes the suffix off a name.
        if doubtful and not handled and f"{owner.removesuffix('KHR')}.{field.name}" not in exceptions.SAFE:
            self.unlisted.append(f"{owner}.{field.name}")
        optional = field.attributes.get("optional", "").startswith("true")
        flags = [] if doubtful or handled or optional or in_union else ["kRequired"]
        return flags if field.declaration.startswith("const") else [*flags, "kOutput"]

    def _indirect(self, owner: str, field: Field) -> int:
        """An array of pointers is an array of structures that have one member."""
        name = f"{owner}_{field.name}"
        place = self._reserve(name)
        inner = field.lengths[1] if len(field.lengths) > 1 else exceptions.INNER_LENGTH[field.name]
        if inner == "null-terminated":
            target = f"{self.add('char')}, Form::String, Member::kRequired, nullptr"
        else:
            target = f"{self.add(field.type)}, Form::Pointer, 0, {evaluator(owner, inner, '(*frame.parent)')}"
        self._define(place, name, "Indirect", "8", [self._members(name, [f'  {{"", 0, 8, {target}}},'])])
        return place

    def _length(self, expression: str, siblings: list[Field]) -> str:
        fields = {field.name: field for field in siblings}
        first = re.split(r"->|::", expression)[0]
        if first in fields and fields[first].depth:
            value = f"*s.{first}" if first == expression else "s." + expression.replace("::", "->")
            return f"s.{first} ? {value} : 0"
        return re.sub(r"\w+", lambda word: f"uint64_t(s.{word[0]})" if word[0] in fields else word[0], expression)

    def _selection(self, union: str, selector: str) -> str:
        """An expression for the place of the union's live member, which is past the end when none is."""
        fields = self.registry.members(union)
        expression = str(len(fields))
        for place, field in enumerate(fields):
            for name in field.attributes.get("selection", "").split(","):
                if name in self.registry.values:
                    expression = f"int64_t(s.{selector}) == {self.registry.values[name]} ? {place} : {expression}"
        return expression
