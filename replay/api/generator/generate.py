"""Turns vk.xml and trace_events.xml into calls.h and tables.cpp. Usage: generate.py VK_XML EVENTS_XML OUTPUT_FOLDER"""

import re
import sys
from pathlib import Path

from registry import Command, Field, Registry, name_of
from type_tables import TypeTables, struct_name

BANNER = "// Generated from vk.xml and trace_events.xml by replay/api/generator."
ROLES = [
    ("Event", r"trace"),
    ("Draw", r"vkCmdDraw"),
    ("Dispatch", r"vkCmd(Dispatch|TraceRays|ExecuteGenerated)"),
    ("Transfer", r"vkCmd(Copy|Blit|Clear|Fill|Update|Resolve|Build|Decompress)"),
    ("Command", r"vkCmd"),
    ("Create", r"vk(Create|Allocate|GetDeviceQueue2?$|Register\w+Event)"),
    ("Destroy", r"vk(Destroy|Free)"),
    ("Query", r"vk(Get|Enumerate)"),
    ("Host", r""),
]
NUMERICS = {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "UFLOAT", "SFLOAT", "SRGB"}


def declaration(field: Field) -> str:
    """As a member: an array parameter is a pointer."""
    return re.sub(rf"\b{field.name}\[.*", f"* {field.name}", field.declaration) + ";"


def event_types(registry: Registry) -> list[str]:
    lines = []
    for group in registry.events.findall("enums"):
        values = ", ".join(f"{name} = {value}" for name, value in registry.enumerants[name_of(group)].items())
        lines.append(f"enum {name_of(group)} : uint32_t {{ {values} }};")
    for name in map(name_of, registry.events.findall("types/type[@category='struct']")):
        members = " ".join(map(declaration, registry.members(name)))
        lines.append(f"struct {name} {{ {members} bool operator==(const {name}&) const = default; }};")
    return lines


def header(registry: Registry) -> str:
    ids, aliases, structs = [], [], []
    for command in registry.commands:
        name = struct_name(command.name)
        ids.append(f"  {name},")
        members = " ".join(map(declaration, command.parameters))
        function = "" if command.is_event else f" using Function = PFN_{command.name};"
        structs.append(f"struct {name} {{ {members} static constexpr CallId kId = CallId::{name};{function} }};")
        for alias in map(struct_name, command.aliases):
            aliases.append(f"  {alias} = {name},")
            structs.append(f"using {alias} = {name};")
    each = " ".join(f"X({struct_name(command.name)})" for command in registry.commands if not command.is_event)
    return "\n".join(
        [
            BANNER,
            "#pragma once\n#include <vulkan/vulkan_core.h>\n#include <cstddef>\nnamespace vkscope::api {",
            *event_types(registry),
            "enum class CallId : uint16_t {",
            *ids,
            *aliases,
            "};",
            f"inline constexpr size_t kCallCount = {len(ids)};",
            *structs,
            "}",
            f"#define VKSCOPE_EACH_VULKAN_CALL(X) {each}\n",
        ]
    )


def call_row(command: Command, tables: TypeTables) -> str:
    role = next(role for role, pattern in ROLES if re.match(pattern, command.name))
    on_device = command.parameters[0].type in ("VkDevice", "VkQueue", "VkCommandBuffer")
    invoke = "nullptr"
    if not command.is_event:
        arguments = ", ".join(f"s.{parameter.name}" for parameter in command.parameters)
        call = f"reinterpret_cast<PFN_{command.name}>(function)({arguments})"
        body = f"{call}; return 0;" if command.result == "void" else f"return uint64_t({call});"
        cast = f"const auto& s = *static_cast<const {struct_name(command.name)}*>(arguments);"
        invoke = f"[](PFN_vkVoidFunction function, const void* arguments) -> uint64_t {{ {cast} {body} }}"
    aliases = ", ".join(f'"{alias}"' for alias in command.aliases)
    traits = f"Role::{role}, {on_device:d}, {command.result == 'VkResult':d}"
    return f'{{"{command.name}", {{{aliases}}}, {tables.add_arguments(command)}, {traits}, {invoke}}},'


def extension_rows(registry: Registry) -> list[str]:
    return [
        f'{{"{name}", {extension.covered:d}, {extension.has_commands:d}, {registry.is_for_presentation(name):d}}},'
        for name, extension in sorted(registry.extensions.items())
    ]


def format_table(registry: Registry) -> list[str]:
    arrays, rows = [], []
    for element in registry.root.findall("formats/format"):
        name = name_of(element)
        if name not in registry.values:
            continue
        numerics = {name_of(part): part.get("numericFormat", "") for part in element.findall("component")}
        # Sizes come from the name, which is normative; older registries list some wrongly.
        sizes = [(letter, "0") for letter in numerics]
        if "compressed" not in element.attrib:
            sizes = [pair for pair in re.findall(r"(?<![A-Z])([RGBADS])(\d+)", name) if pair[0] in numerics]
        components = [
            f"{{'{letter}', {bits}, Numeric::{numerics[letter].title() if numerics[letter] in NUMERICS else 'Other'}}}"
            for letter, bits in sizes
        ]
        planes = [
            f"{{{plane.get('widthDivisor')}, {plane.get('heightDivisor')}, {plane.get('compatible')}}}"
            for plane in element.findall("plane")
        ]
        spans = []
        for kind, items in (("Component", components), ("Plane", planes)):
            spans.append(f"k{kind}sOf{name}" if items else "{}")
            if items:
                arrays.append(f"constexpr {kind} {spans[-1]}[] = {{{', '.join(items)}}};")
        block = f"{element.get('blockSize')}, {{{element.get('blockExtent', '1,1,1')}}}"
        packing = f"{element.get('packed', '0')}, {'compressed' in element.attrib:d}"
        rows.append(f'{{VkFormat({registry.values[name]}), "{name}", {block}, {packing}, {", ".join(spans)}}},')
    return [*arrays, "constexpr Format kFormats[] = {", *rows, "};"]


def source(registry: Registry) -> str:
    tables = TypeTables(registry)
    calls = [call_row(command, tables) for command in registry.commands]
    return "\n".join(
        [
            BANNER,
            '#include "replay/api/formats.h"\n#include "replay/api/types.h"',
            '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"',
            "namespace vkscope::api {\nnamespace {",
            tables.source(),
            *["constexpr Call kCalls[] = {", *calls, "};"],
            *["constexpr Extension kExtensions[] = {", *extension_rows(registry), "};"],
            *format_table(registry),
            "}",
            "constinit const std::span<const Type> kAllTypes = kTypes;",
            "constinit const std::span<const Call> kAllCalls = kCalls;",
            "constinit const std::span<const Extension> kAllExtensions = kExtensions;",
            "constinit const std::span<const Format> kAllFormats = kFormats;",
            "}\n",
        ]
    )


def main() -> None:
    vk_xml, events_xml, folder = map(Path, sys.argv[1:])
    registry = Registry(vk_xml, events_xml)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tables.cpp").write_text(source(registry))
    (folder / "calls.h").write_text(header(registry))


if __name__ == "__main__":
    main()
