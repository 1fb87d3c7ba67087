"""Writes every generated file into one folder."""

import argparse
import json
from pathlib import Path

from . import cpp, reference, typescript
from .schema import load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    schema = load(Path(__file__).parent.parent / "schema", arguments.version)
    files = {
        "fault_code.h": cpp.fault_codes(schema),
        "conversions.cpp": cpp.source(schema),
        "methods.ts": typescript.module(schema),
        "methods.md": reference.page(schema),
        "openrpc.json": json.dumps(schema.document, indent=2) + "\n",
    }
    for part in set(schema.homes.values()):
        files[f"parts/{part}.h"] = cpp.header(schema, part)
    (arguments.output / "parts").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        file = arguments.output / name
        # A file that keeps its time rebuilds nothing.
        if not file.exists() or file.read_text(encoding="utf-8") != content:
            file.write_text(content, encoding="utf-8")


main()
