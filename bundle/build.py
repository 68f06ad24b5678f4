"""Packs the Claude Desktop bundle: the source, and the versions of the libraries that the app is to install."""

import json
import sys
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import tomlkit

PROJECT = Path(__file__).parent.parent


def build(target: Path) -> None:
    pyproject = tomllib.loads(_read("pyproject.toml"))
    del pyproject["project"]["optional-dependencies"]  # uv would resolve them all.
    pins = _read("constraints.txt").splitlines()
    pyproject["tool"] = {"hatch": pyproject["tool"]["hatch"], "uv": {"constraint-dependencies": pins}}
    manifest = json.loads(_read("bundle/manifest.json")) | {"version": pyproject["project"]["version"]}
    source = (file for file in (PROJECT / "mcp/memfabric").rglob("*") if file.is_file() and file.suffix != ".pyc")

    target.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as bundle:
        bundle.writestr("manifest.json", json.dumps(manifest, indent=2))
        bundle.writestr("pyproject.toml", tomlkit.dumps(pyproject))
        bundle.writestr(".python-version", "3.11\n")
        bundle.write(PROJECT / "bundle/start.py", "start.py")
        for file in (PROJECT / "README.md", PROJECT / "LICENSE", *sorted(source)):
            bundle.write(file, file.relative_to(PROJECT))


def _read(name: str) -> str:
    return (PROJECT / name).read_text(encoding="utf-8")


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else PROJECT / "dist/memfabric.mcpb"
    build(target)
    print(target)
