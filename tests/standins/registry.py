"""A stand-in for package registries: a simple index (PEP 503 and 691), npm's packuments, Go's
module proxy and Cargo's sparse index, each under a path of its own.
"""

import base64
import hashlib
import json
import re

from support.archives import tarball, zipped
from support.web import Response, WebServer


class Registry(WebServer):
    """Each publishing method returns the hash, as that ecosystem's lock files write it."""

    def __init__(self, login=None, **options):
        """`login` is the `Authorization` header that every request must carry."""
        super().__init__(**options)
        self.login, self.speaks_json = login, True
        self.files: dict[str, object] = {"/cargo/config.json": {"dl": f"{self.url}/crates"}}
        self._distributions: dict[str, dict[str, str]] = {}

    @property
    def settings(self):
        places = {"pypi": "simple", "npm": "npm", "go": "go", "cargo": "cargo"}
        return {f"GITMCP_{e.upper()}_REGISTRY": f"{self.url}/{p}" for e, p in places.items()}

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def wheel(self, name, version, files, repository="", readme=""):
        stem = f"{name.replace('-', '_')}-{version}"
        about = {f"{stem}.dist-info/METADATA": core_metadata(name, version, repository, readme)}
        return self.distribution(name, f"{stem}-py3-none-any.whl", zipped(files | about))

    def distribution(self, name, filename, content):
        self.files[f"/files/{filename}"] = content
        digest = self._distributions.setdefault(name, {})[filename] = _sha256(content)
        return f"sha256:{digest}"

    def npm(self, name, version, files, **manifest):
        manifest = {"name": name, "version": version} | manifest
        content = tarball({"package.json": json.dumps(manifest)} | files, "package/")
        path = f"/npm/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        self.files[path] = content
        packument = self.files.setdefault(f"/npm/{name}", {"name": name, "versions": {}})
        dist = {"tarball": self.url + path, "integrity": integrity}
        packument["versions"][version] = {"name": name, "version": version, "dist": dist}
        return integrity

    def go(self, module, version, files):
        named = {f"{module}@{version}/{path}": text for path, text in files.items()}
        escaped = re.sub("[A-Z]", lambda letter: "!" + letter[0].lower(), module)
        self.files[f"/go/{escaped}/@v/{version}.zip"] = zipped(named)
        return h1(named)

    def crate(self, name, version, files, repository=""):
        manifest = (
            f'[package]\nname = "{name}"\nversion = "{version}"\nrepository = "{repository}"\n'
        )
        content = tarball({"Cargo.toml": manifest} | files, f"{name}-{version}/")
        self.files[f"/crates/{name}/{version}/download"] = content
        row = json.dumps({"name": name, "vers": version, "cksum": _sha256(content)})
        index = f"/cargo/{name[:2]}/{name[2:4]}/{name}"
        self.files[index] = f"{self.files.get(index, '')}{row}\n"
        return _sha256(content)

    def handle(self, request):
        if self.login and request.headers.get("Authorization") != self.login:
            return Response("", 401)
        if found := self.files.get(request.path):
            return found if isinstance(found, Response) else Response(found)
        files = self._distributions.get(request.path.removeprefix("/simple/").removesuffix("/"))
        if not files:
            return Response("", 404)
        kind = "application/vnd.pypi.simple.v1+json"
        if self.speaks_json and kind in request.headers.get("Accept", ""):
            rows = [
                {"filename": name, "url": f"../../files/{name}", "hashes": {"sha256": digest}}
                for name, digest in files.items()
            ]
            return Response(
                {"meta": {"api-version": "1.0"}, "files": rows}, 200, {"Content-Type": kind}
            )
        links = (
            f'<a href="/files/{name}#sha256={digest}">{name}</a>' for name, digest in files.items()
        )
        return Response("".join(links), 200, {"Content-Type": "text/html"})


def core_metadata(name, version, repository="", readme=""):
    source = f"Project-URL: Source, {repository}\n" if repository else ""
    kind = "Description-Content-Type: text/markdown"
    return f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{source}{kind}\n\n{readme}"


def h1(files):
    listing = "".join(f"{_sha256(files[name].encode())}  {name}\n" for name in sorted(files))
    return f"h1:{base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()}"


def _sha256(content):
    return hashlib.sha256(content).hexdigest()
