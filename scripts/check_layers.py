#!/usr/bin/env python3
"""Checks that each folder of src/ includes only those before it in the table of docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def problems() -> list[str]:
    table = (ROOT / "docs/architecture.md").read_text()
    layers: list[str] = re.findall(r"^\| `src/([a-z]+)` \|", table, re.MULTILINE)
    found = []
    for path in sorted((ROOT / "src").rglob("*.[ch]pp")):
        name = path.relative_to(ROOT)
        layer = name.parts[1]
        if layer not in layers:
            found.append(f"{name}: docs/architecture.md has no row for src/{layer}")
            continue
        later = layers[layers.index(layer) + 1 :]
        included = re.findall(r'^#include "(([a-z]+)/[^"]*)"', path.read_text(), re.MULTILINE)
        found += [f"{name} includes {header}, which comes after it" for header, folder in included if folder in later]
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
