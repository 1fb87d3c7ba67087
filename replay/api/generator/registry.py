"""Reads vk.xml into plain data: the commands, types, extensions and formats that the tables cover."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, parse

FIRST_EXTENSION_VALUE = 1_000_000_000
PRESENTATION_ROOTS = {"VK_KHR_surface", "VK_KHR_swapchain"}


def for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def children(element: Element, path: str) -> Iterator[Element]:
    return (child for child in element.findall(path) if for_vulkan(child))


def name_of(element: Element) -> str:
    return element.get("name") or element.findtext("name") or element.findtext("proto/name") or ""


@dataclass
class Field:
    """A member of a structure, or a parameter of a command."""

    name: str
    type: str
    declaration: str
    attributes: dict[str, str]

    @staticmethod
    def read(element: Element) -> "Field":
        parts = [element.text or ""]
        for child in element:
            parts += ["" if child.tag == "comment" else child.text or "", child.tail or ""]
        declaration = " ".join("".join(parts).split())
        return Field(element.findtext("name", ""), element.findtext("type", ""), declaration, element.attrib)

    @property
    def depth(self) -> int:
        return self.declaration.count("*")

    @property
    def lengths(self) -> list[str]:
        length = self.attributes.get("altlen") or self.attributes.get("len")
        return length.split(",") if length else []


@dataclass
class Command:
    name: str
    result: str
    parameters: list[Field]
    is_event: bool
    comment: str
    aliases: list[str] = field(default_factory=list)


@dataclass
class Extension:
    name: str
    covered: bool
    has_commands: bool
    needs: str  # A Python expression over extension and version names.


class Registry:
    """Core Vulkan, every KHR and EXT extension that is not tied to a platform, and the trace's own events."""

    def __init__(self, vk_xml: Path, events_xml: Path) -> None:
        self.root = parse(vk_xml).getroot()
        self.events = parse(events_xml).getroot()
        roots = (self.root, self.events)
        self.types = {name_of(type_): type_ for root in roots for type_ in children(root, "types/type")}
        self.extensions: dict[str, Extension] = {}
        self.provider: dict[str, str] = {}  # The extension that brings a type; empty for core.
        self.values: dict[str, int] = {}
        self.enumerants: dict[str, dict[str, int]] = {}

        for group in (group for root in roots for group in root.findall("enums")):
            for enumerant in children(group, "enum"):
                self._add_enumerant(name_of(group), enumerant, 0)
        wanted: set[str] = set()
        for feature in children(self.root, "feature"):
            self._require(feature, "", wanted)
        for extension in self.root.findall("extensions/extension"):
            if for_vulkan(extension, "supported"):
                self._add_extension(extension, wanted)
        self.commands = self._read_commands(wanted)

    def resolve(self, type_name: str) -> str:
        alias = self.types[type_name].get("alias")
        return self.resolve(alias) if alias else type_name

    def members(self, type_name: str) -> list[Field]:
        return [Field.read(member) for member in children(self.types[type_name], "member")]

    def is_for_presentation(self, name: str) -> bool:
        """Whether the extension cannot be enabled without a surface or a swapchain."""
        if name in PRESENTATION_ROOTS:
            return True
        needs = self.extensions[name].needs if name in self.extensions else ""
        without = re.sub(r"VK_[\w:]+", lambda match: str(not self.is_for_presentation(match[0])), needs)
        return bool(needs) and not eval(without)

    def _add_extension(self, element: Element, wanted: set[str]) -> None:
        name = name_of(element)
        covered = bool(re.match("VK_(KHR|EXT)_", name)) and not element.get("platform")
        depends = element.get("depends") or element.get("requires", "").replace(",", "+")
        needs = depends.replace("+", " and ").replace(",", " or ")
        self.extensions[name] = Extension(name, covered, element.find("require/command") is not None, needs)
        self._require(element, name, wanted if covered else None)

    def _require(self, owner: Element, provider: str, wanted: set[str] | None) -> None:
        for block in children(owner, "require"):
            for enumerant in children(block, "enum[@extends]"):
                self._add_enumerant(enumerant.attrib["extends"], enumerant, int(owner.get("number", "0").split(".")[0]))
            if wanted is not None:
                wanted.update(name_of(command) for command in block.findall("command"))
                for type_ in block.findall("type"):
                    self.provider.setdefault(self.resolve(name_of(type_)), provider)

    def _add_enumerant(self, group: str, element: Element, extension_number: int) -> None:
        if "offset" in element.attrib:
            number = int(element.get("extnumber", extension_number))
            value = FIRST_EXTENSION_VALUE + (number - 1) * 1000 + int(element.attrib["offset"])
            value = -value if element.get("dir") == "-" else value
        elif "bitpos" in element.attrib:
            value = 1 << int(element.attrib["bitpos"])
        elif re.fullmatch(r"-?\d+|0x[0-9A-Fa-f]+", element.get("value", "")):
            value = int(element.attrib["value"], 0)
        else:
            return
        self.values[name_of(element)] = value
        self.enumerants.setdefault(group, {})[name_of(element)] = value

    def _read_commands(self, wanted: set[str]) -> list[Command]:
        aliases: dict[str, list[str]] = {}
        for element in children(self.root, "commands/command[@alias]"):
            aliases.setdefault(element.attrib["alias"], []).append(name_of(element))
        commands = []
        for root in (self.root, self.events):
            for element in children(root, "commands/command[proto]"):
                name, is_event = name_of(element), root is self.events
                others = aliases.get(name, [])
                if is_event or wanted.intersection([name, *others]):
                    parameters = [Field.read(parameter) for parameter in children(element, "param")]
                    result = element.findtext("proto/type", "")
                    commands.append(Command(name, result, parameters, is_event, element.get("comment", ""), others))
        return commands
