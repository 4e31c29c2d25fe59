#!/usr/bin/env python3
"""Runs clang-tidy on each file, unless it has passed before with the same text, headers, flags and checks."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

KEPT_SECONDS = 30 * 24 * 3600


@dataclass
class Linter:
    tools: Path
    build: Path
    passes: Path
    commands: dict[Path, dict[str, str]]
    version: bytes

    def key_of(self, file: Path) -> str:
        """A hash of all that clang-tidy would read, which is the same in any checkout."""
        entry = self.commands[file]
        flags = shlex.split(entry["command"])[1:]
        # This pastes each header in whole, with its comments and macros.
        preprocess = [str(self.tools / "clang-22"), *flags, "-w", "-E", "-frewrite-includes", "-o", "-"]
        text = subprocess.run(preprocess, cwd=entry["directory"], capture_output=True, check=False).stdout
        checks = [it.read_bytes() for folder in file.parents if (it := folder / ".clang-tidy").exists()]
        whole = b"\0".join([self.version, "\0".join(flags).encode(), *checks, text])
        return hashlib.sha256(whole.replace(bytes(Path.cwd()), b"")).hexdigest()

    def check(self, file: Path) -> str:
        """Returns "kept", "passed" or "failed"."""
        if file not in self.commands:
            print(f"{file}: no target builds this file, so its flags are unknown", flush=True)
            return "failed"
        key = self.key_of(file)
        if (self.passes / key).exists():
            (self.passes / key).touch()
            return "kept"
        tidy = [str(self.tools / "clang-tidy"), "-p", str(self.build), "--quiet", str(file)]
        ran = subprocess.run(tidy, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if ran.returncode != 0:
            print(ran.stdout or f"{file}: clang-tidy ended with status {ran.returncode}", flush=True)
            return "failed"
        if self.key_of(file) == key:  # Else it was edited meanwhile.
            (self.passes / key).touch()
        return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of clang-tidy and clang-22")
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("passes", type=Path, help="a folder for an empty file for each pass")
    parser.add_argument("files", type=Path, nargs="+")
    given = parser.parse_args()
    given.passes.mkdir(parents=True, exist_ok=True)
    commands = {Path(it["file"]): it for it in json.loads((given.build / "compile_commands.json").read_text())}
    version = subprocess.check_output([given.tools / "clang-tidy", "--version"]).split(b"Host CPU")[0]
    linter = Linter(given.tools.absolute(), given.build, given.passes, commands, version)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(linter.check, [it.absolute() for it in given.files]))
    for old in given.passes.iterdir():
        if old.stat().st_mtime < time.time() - KEPT_SECONDS:
            old.unlink(missing_ok=True)
    kept, failed = verdicts.count("kept"), verdicts.count("failed")
    print(f"clang-tidy: {kept} of {len(verdicts)} files had passed before, and {failed} of the rest have findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
