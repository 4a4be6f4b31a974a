"""Small projects: their lock files, and packages installed in them."""

import json

from standins.registry import core_metadata


def pinned(name, version, digest=""):
    return f"{name}=={version}" + (f" --hash={digest}" if digest else "") + "\n"


def npm_lock(packages: dict, direct=()) -> str:
    """`packages` is by place under `node_modules`."""
    rows = {f"node_modules/{place}": row for place, row in packages.items()}
    root = {"dependencies": dict.fromkeys(direct or packages, "*")}
    return json.dumps({"lockfileVersion": 3, "packages": {"": root} | rows})


def in_venv(name, version, files, repository="") -> dict:
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    files = files | {f"{info}/METADATA": core_metadata(name, version, repository)}
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in files)
    site = ".venv/lib/python3.12/site-packages"
    return {".venv/pyvenv.cfg": ""} | {f"{site}/{path}": text for path, text in files.items()}


def in_node_modules(name, version, files) -> dict:
    files = files | {"package.json": json.dumps({"name": name, "version": version})}
    return {f"node_modules/{name}/{path}": text for path, text in files.items()}
