"""Writes the tables that origins.h declares. Usage: origins.py VK_XML SPIRV_H OUTPUT"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, parse


def children(element: Element, path: str) -> Iterator[Element]:
    for child in element.findall(path):
        if "vulkan" in child.get("supported", child.get("api", "vulkan")).split(","):
            yield child


def plain(name: str) -> str:
    """The registry also says VK_API_VERSION_1_1 and VK_BASE_VERSION_1_1."""
    return re.sub(r"^VK_\w+_VERSION_(?=\d)", "VK_VERSION_", name)


def api_givers(root: Element) -> dict[str, list[str]]:
    """Of commands, structures and enumerants, by their names with aliases resolved."""
    aliases = {each.attrib["name"]: each.attrib["alias"] for each in root.findall(".//*[@alias][@name]")}
    givers: dict[str, list[str]] = defaultdict(list)
    for owner in [*children(root, "feature"), *children(root, "extensions/extension")]:
        for block in children(owner, "require"):
            for item in [*children(block, "command"), *children(block, "type"), *children(block, "enum[@extends]")]:
                name = item.attrib["name"]
                while name in aliases:
                    name = aliases[name]
                givers[name].append(plain(owner.attrib["name"]))
    return {name: each for name, each in givers.items() if "VK_VERSION_1_0" not in each}


def enablers(element: Element) -> list[str]:
    """Of a SPIR-V extension or capability."""
    names = []
    for enable in element.findall("enable"):
        if "property" in enable.attrib:
            names.append("property:" + enable.attrib["member" if enable.get("value") == "VK_TRUE" else "value"])
        else:
            names.append(plain(enable.get("feature") or enable.get("extension") or enable.attrib["version"]))
    return names


def extending(root: Element, base: str) -> list[str]:
    types = children(root, "types/type[@structextends]")
    names = [each.attrib["name"] for each in types if base in each.attrib["structextends"].split(",")]
    return sorted(names, key=lambda name: not name.startswith("VkPhysicalDeviceVulkan1"))


def listed(names: Iterable[str]) -> str:
    return '"' + " ".join(dict.fromkeys(names)) + '"'


def table(kind: str, name: str, rows: Iterable[str]) -> str:
    body = ",\n".join(rows)
    return (
        f"constexpr {kind} {name}Rows[] = {{\n{body}}};\nconstinit const std::span<const {kind}> {name} = {name}Rows;"
    )


def main() -> None:
    vk_xml, spirv_h, output = map(Path, sys.argv[1:])
    root = parse(vk_xml).getroot()
    givers = api_givers(root) | {each.attrib["name"]: enablers(each) for each in root.iter("spirvextension")}
    numbers = dict(re.findall(r"SpvCapability(\w+) = (\d+),", spirv_h.read_text()))
    capabilities = [
        f"{{{numbers[each.attrib['name']]}, {listed(enablers(each))}}}"
        for each in root.iter("spirvcapability")
        if each.attrib["name"] in numbers
    ]
    promotions = [
        f'{{"{each.attrib["name"]}", "{each.attrib["promotedto"]}"}}'
        for each in children(root, "extensions/extension[@promotedto]")
    ]
    lines = [
        "// Generated from vk.xml and spirv.h by replay/engine/generator.",
        '#include "replay/engine/origins.h"',
        "namespace vkscope::engine {",
        table("Origin", "kOrigins", (f'{{"{name}", {listed(givers[name])}}}' for name in sorted(givers))),
        table("CapabilityOrigin", "kCapabilityOrigins", capabilities),
        table("Promotion", "kPromotions", promotions),
        f"const char* const kFeatureStructures = {listed(extending(root, 'VkPhysicalDeviceFeatures2'))};",
        f"const char* const kPropertyStructures = {listed(extending(root, 'VkPhysicalDeviceProperties2'))};",
        "}\n",
    ]
    output.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
