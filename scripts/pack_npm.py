#!/usr/bin/env python3
"""Packs the npm launcher, and a package for each binary given. The launcher depends on all of those, optionally."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Rust's target, and Node's `process.platform` and `process.arch`.
SYSTEMS = {
    "aarch64-apple-darwin": ("darwin", "arm64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "x86_64-pc-windows-msvc": ("win32", "x64"),
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
}


def build(text: str) -> tuple[str, Path]:
    target, _, path = text.partition("=")
    if target not in SYSTEMS or not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"expected TARGET=FILE, with one of {', '.join(SYSTEMS)}")
    return target, Path(path)


def pack(manifest: dict[str, object], program: Path, name: str, output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "bin").mkdir()
        shutil.copyfile(program, folder / "bin" / name)
        (folder / "bin" / name).chmod(0o755)
        for page in ("LICENSE", "README.md"):
            shutil.copy(ROOT / page, folder)
        (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
        command = [shutil.which("npm") or "npm", "pack", "--silent", "--pack-destination", str(output)]
        subprocess.run(command, cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the tarballs")
    parser.add_argument("builds", type=build, nargs="+", metavar="TARGET=FILE")
    options = parser.parse_args()
    output = options.output.resolve()
    output.mkdir(parents=True, exist_ok=True)

    version = re.findall(r'^version = "(.+)"', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)[0]
    launcher = json.loads((ROOT / "npm/package.json").read_text()) | {"version": version, "optionalDependencies": {}}
    for target, binary in options.builds:
        system, cpu = SYSTEMS[target]
        name = f"skillaudit-{system}-{cpu}"
        launcher["optionalDependencies"][name] = version
        manifest = {key: launcher[key] for key in ("version", "license")}
        manifest |= {"name": name, "description": f"The skillaudit binary for {target}", "os": [system], "cpu": [cpu]}
        manifest |= {"libc": ["glibc"]} if system == "linux" else {}
        pack(manifest, binary, "skillaudit.exe" if system == "win32" else "skillaudit", output)
    pack(launcher, ROOT / "npm/bin/skillaudit.js", "skillaudit.js", output)


if __name__ == "__main__":
    main()
