"""Rust's oracle: cargo-semver-checks says what was removed, and rustdoc what exists."""

import json
import re
import sys
from pathlib import Path

from benchmarks.api.rustdoc_table import Crate
from benchmarks.api.table import Names, Removal, removals
from benchmarks.api.tools import TOOLS, run
from benchmarks.api.truth import Truth
from benchmarks.api.upgrades import Release, Upgrade

SEPARATOR = "::"
_CHECKER = TOOLS / "bin/cargo-semver-checks"
_RUSTDOC = (
    "-Zunstable-options --output-format=json --document-private-items --document-hidden-items "
    "--cap-lints=allow"
)
_UNSTABLE = re.compile("nightly|unstable|simd|bench")


def examine(upgrade: Upgrade, work: Path) -> Truth:
    if not _CHECKER.exists():
        install = "install", "cargo-semver-checks@0.51.0", "--locked", "--debug", "--root", TOOLS
        run(work, "cargo", *install)
    old, new = (_documented(release, work) for release in upgrade)
    # Told that the release is major, it would have nothing to object to.
    options = "--baseline-rustdoc", old, "--current-rustdoc", new, "--release-type", "minor"
    output = run(work, _CHECKER, "semver-checks", *options, "--color", "never", ok=(0, 1, 100))
    if "--- failure" not in output:
        raise RuntimeError(f"cargo-semver-checks reported nothing of {upgrade}")
    failures = re.findall(
        r"--- failure (\w+_missing):.*?Failed in:\n(.*?)(?:\n\n|\Z)", output, re.S
    )
    reported = [f"{lint}:{line}" for lint, lines in failures for line in lines.splitlines()]
    return Truth(*(Crate(json.loads(each.read_text())).table() for each in (old, new)), reported)


def _documented(release: Release, work: Path) -> Path:
    folder, target = work / release.slug, work / "target"
    if (document := folder / "rustdoc.json").exists():
        return document
    _depend(folder, release, [])
    packages = json.loads(run(folder, "cargo", "metadata", "--format-version=1"))["packages"]
    own = next(p for p in packages if (p["name"], p["version"]) == (release.name, release.version))
    every = [each for each in own["features"] if not each.startswith("_")]
    for features in every, [each for each in every if not _UNSTABLE.search(each)], []:
        _depend(folder, release, features)
        command = "cargo", "doc", "--no-deps", "--target-dir", target, "-p", own["id"]
        try:
            run(folder, *command, RUSTC_BOOTSTRAP="1", RUSTDOCFLAGS=_RUSTDOC)
            break
        except RuntimeError:
            if not features:
                raise
            print(f"{release.label} does not build with {', '.join(features)}", file=sys.stderr)
    return (target / "doc" / f"{release.name.replace('-', '_')}.json").replace(document)


def _depend(folder: Path, release: Release, features: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "lib.rs").touch()
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "oracle"\nedition = "2024"\n[lib]\npath = "lib.rs"\n[workspace]\n'
        f'[dependencies.{release.name}]\nversion = "={release.version}"\n'
        f"features = {json.dumps(features)}\n"
    )


def removed(truth: Truth) -> list[Removal]:
    """Those that a lint reports. Most lints give no path, so the tables supply them."""
    reported = set()
    for line in truth.reported or ():
        subject, _, place = line.rpartition(" ")
        reported |= {f"{word} {place}" for word in re.findall(r"\w+", subject)}
    # Where a glob brings in another crate's names the table cannot tell, and the lint decides.
    listed = {key: {n: e for n, e in node.items() if n != "*"} for key, node in truth.new.items()}
    return [each for each in removals(truth.old, listed) if each.thing in reported]


def names(path: str, file: str, upgrade: Upgrade, truth: Truth) -> Names:
    return tuple(path.split("::"))
