"""Writes docs/rules.md from what a built vkscope says of its rules: rules_page.py VKSCOPE PAGE."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

CATEGORIES = {"memory": "Memory", "bandwidth": "Bandwidth", "performance": "Performance", "apiUsage": "API usage"}
GPUS = {"all": "All GPUs", "tiled": "Tiled GPUs", "discrete": "Discrete GPUs"}
OPENING = """<!-- Generated from plugins/insights. Build the target rules_reference to update it. -->
# Rules

What each rule looks for. [Insights](insights.md) explains severities, kinds of GPU and proofs, and
[`vkscope check`](check.md) how to suppress a rule. A rule that needs a device runs only when insights are proved."""


def rules_of(vkscope: str) -> list[dict[str, Any]]:
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "insights/rules"})
    request = f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    response = subprocess.run([vkscope, "serve"], input=request, stdout=subprocess.PIPE, check=True).stdout
    rules: list[dict[str, Any]] = json.loads(response.partition(b"\r\n\r\n")[2])["result"]["rules"]
    return rules


def row(rule: dict[str, Any]) -> str:
    cells = [f"[`{rule['id']}`](#{rule['id']})", rule["severity"], GPUS[rule["gpus"]]]
    cells += ["Yes" if rule["needsDevice"] else "No", "Yes" if "proof" in rule else "No"]
    return f"| {' | '.join(cells)} |"


def section(rule: dict[str, Any]) -> list[str]:
    paragraphs = [rule["problem"], f"**Advice.** {rule['advice']}"]
    if "proof" in rule:
        paragraphs.append(f"**Proof.** {rule['proof']}")
    return [f"### {rule['id']}", *(textwrap.fill(each, 120, break_on_hyphens=False) for each in paragraphs)]


def page(rules: list[dict[str, Any]]) -> str:
    blocks = [OPENING]
    for category, title in CATEGORIES.items():
        own = [rule for rule in rules if rule["category"] == category]
        head = ["| Rule | Severity | Applies to | Needs a device | Has a proof |", "|---|---|---|---|---|"]
        blocks += [f"## {title}", "\n".join(head + [row(rule) for rule in own])]
        blocks += [block for rule in own for block in section(rule)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(page(rules_of(sys.argv[1])), encoding="utf-8")
