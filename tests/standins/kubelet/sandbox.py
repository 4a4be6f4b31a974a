"""Turns a Pod's container into the command, environment and files of a local process."""

import base64
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from standins.kubelet.images import Waiting, pull

TOKEN_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
CONFIG_ERROR = "CreateContainerConfigError"
MOUNT_ERROR = "ContainerCreating"
SERVICE_NAME = re.compile(r"(?<![\w.-])([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.cluster\.local)?\b")
ANY_ADDRESS = re.compile(r"(?<![\d.])0\.0\.0\.0(?![\d./])")
ABSOLUTE_PATH = re.compile(r"(?<![\w./-])/[\w./-]+")


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str]
    termination_log: Path
    moved_ports: dict[int, int]


def expand(text, variables):
    """Kubernetes' `$(NAME)`: an unknown name stays as written, and `$$` is a dollar sign."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)",
        lambda found: "$" if found[0] == "$$" else variables.get(found[1], found[0]),
        text,
    )


class Sandbox:
    def __init__(self, node, pod):
        self.node = node
        self.pod = pod
        self.container = pod["spec"]["containers"][0]
        metadata = pod["metadata"]
        self.namespace = metadata["namespace"]
        self.address = node.addresses.of_pod(metadata["uid"])
        self.folder = node.folder / "pods" / f"{metadata['name']}-{metadata['uid'][:8]}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._mounts = {}

    def prepare(self) -> Launch:
        if len(self.pod["spec"]["containers"]) > 1 or self.pod["spec"].get("initContainers"):
            raise Waiting("CreateContainerError", "the stand-in runs one container in a Pod")
        image = pull(self.container["image"], self.node.image_env, self.node.weaviate)
        termination_log = self.folder / "termination-log"
        termination_log.write_text("")
        self._mounts[self.container["terminationMessagePath"]] = termination_log
        self._mount_volumes()
        variables = self._variables()

        def localized(words):
            return [self.localize(expand(word, variables)) for word in words]

        command = localized(self.container.get("command", [])) or list(image.entrypoint)
        env = {"HOME": str(self.folder), "HOSTNAME": self.pod["metadata"]["name"], **image.env}
        env |= {name: self.localize(value) for name, value in variables.items()}
        if any(each["mountPath"] == TOKEN_MOUNT for each in self.container.get("volumeMounts", [])):
            env["KUBECONFIG"] = str(self._kubeconfig())
        moved = {int(env[name]): port for name, port in image.moved_ports.items()}
        env |= {name: str(port) for name, port in image.moved_ports.items()}
        command += localized(self.container.get("args", []))
        return Launch(command, env, termination_log, moved)

    def localize(self, text):
        text = ANY_ADDRESS.sub(self.address, text)
        text = SERVICE_NAME.sub(lambda name: self.node.addresses.of_service(name[2], name[1]), text)
        return ABSOLUTE_PATH.sub(lambda path: self._local_path(path[0]), text)

    def _local_path(self, text):
        path = Path(text)
        if not any(path.is_relative_to(kept) for kept in self.node.host_paths):
            for mount in sorted(self._mounts, key=len, reverse=True):
                if path.is_relative_to(mount):
                    return str(self._mounts[mount]) + text.removeprefix(mount)
        return text

    def _variables(self):
        variables = {}
        for source in self.container.get("envFrom", []):
            kind = "secret" if "secretRef" in source else "configMap"
            reference = source[f"{kind}Ref"]
            data = self._data(kind, reference["name"], reference.get("optional"), CONFIG_ERROR)
            variables |= {source.get("prefix", "") + key: data[key].decode() for key in data}
        for entry in self.container.get("env", []):
            if "valueFrom" not in entry:
                known = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", **variables}
                variables[entry["name"]] = expand(entry.get("value", ""), known)
            elif (value := self._value_from(entry["valueFrom"])) is not None:
                variables[entry["name"]] = value
        return variables

    def _value_from(self, source):
        [(kind, reference)] = source.items()
        if kind == "fieldRef":
            return self._field(reference["fieldPath"])
        if kind not in ("secretKeyRef", "configMapKeyRef"):
            raise Waiting(CONFIG_ERROR, f"the stand-in does not resolve {kind}")
        name, key, optional = reference["name"], reference["key"], reference.get("optional")
        data = self._data(kind.removesuffix("KeyRef"), name, optional, CONFIG_ERROR)
        if key not in data and not optional:
            raise Waiting(CONFIG_ERROR, f"couldn't find key {key} in {self.namespace}/{name}")
        return data[key].decode() if key in data else None

    def _field(self, path):
        if path == "status.podIP":
            return self.address
        if found := re.fullmatch(r"metadata\.(\w+)\['(.+)'\]", path):
            return self.pod["metadata"].get(found[1], {}).get(found[2], "")
        section, name = path.split(".")
        return self.pod[section].get(name, "")

    def _read(self, kind, name, optional, reason):
        reply = self.node.api.get(f"/api/v1/namespaces/{self.namespace}/{kind.lower()}s/{name}")
        if reply.status_code != 404:
            return reply.raise_for_status().json()
        if optional:
            return {}
        raise Waiting(reason, f'{kind} "{name}" not found')

    def _data(self, kind, name, optional, reason):
        found = self._read(kind, name, optional, reason)
        decode = base64.b64decode if kind == "secret" else str.encode
        data = {key: decode(value) for key, value in found.get("data", {}).items()}
        return data | {key: base64.b64decode(v) for key, v in found.get("binaryData", {}).items()}

    def _mount_volumes(self):
        volumes = {volume["name"]: volume for volume in self.pod["spec"].get("volumes", [])}
        mounted = []
        for mount in self.container.get("volumeMounts", []):
            if mount["mountPath"] != TOKEN_MOUNT:
                volume = volumes[mount["name"]]
                folder = self._volume_folder(volume)
                self._mounts[mount["mountPath"].rstrip("/")] = folder / mount.get("subPath", "")
                mounted.append((volume, folder))
        # Files are written last, because they may name any of the mounts.
        for volume, folder in mounted:
            for kind in {"secret", "configMap"} & volume.keys():
                self._write_files(kind, volume[kind], folder)

    def _volume_folder(self, volume):
        if claim := volume.get("persistentVolumeClaim"):
            found = self._read("persistentVolumeClaim", claim["claimName"], False, MOUNT_ERROR)
            folder = self.node.claim_folder(found)
        elif {"emptyDir", "secret", "configMap"} & volume.keys():
            folder = self.folder / "volumes" / volume["name"]
        else:
            raise Waiting(MOUNT_ERROR, f"the stand-in cannot mount {volume}")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _write_files(self, kind, source, folder):
        name, optional = source.get("secretName") or source["name"], source.get("optional")
        data = self._data(kind, name, optional, MOUNT_ERROR)
        for item in source.get("items") or [{"key": key, "path": key} for key in data]:
            if item["key"] not in data:
                if optional:
                    continue
                raise Waiting(MOUNT_ERROR, f'{kind} "{name}" has no key {item["key"]}')
            path = folder / item["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_bytes(self._localize_file(data[item["key"]]))
            mode = item.get("mode", source["defaultMode"])
            # With an fsGroup the real files are group-readable, which ssh refuses in a key.
            shared = "fsGroup" in self.pod["spec"].get("securityContext", {})
            path.chmod(mode | 0o440 if shared else mode)

    def _localize_file(self, content):
        # A manifest describes another Pod, whose paths are rewritten when that Pod runs.
        if b"apiVersion" in content:
            return content
        text = content.decode(errors="surrogateescape")
        return self.localize(text).encode(errors="surrogateescape")

    def _kubeconfig(self):
        metadata, account = self.pod["metadata"], self.pod["spec"]["serviceAccountName"]
        owner = {"apiVersion": "v1", "kind": "Pod"} | {k: metadata[k] for k in ("name", "uid")}
        reply = self.node.api.post(
            f"/api/v1/namespaces/{self.namespace}/serviceaccounts/{account}/token",
            json={"spec": {"boundObjectRef": owner, "expirationSeconds": 86400}},
        )
        if reply.is_error:
            raise Waiting(MOUNT_ERROR, reply.json()["message"])
        token = reply.json()["status"]["token"]
        return self.node.cluster.write_kubeconfig(self.folder / "kubeconfig", token, self.namespace)

    def remove_volumes(self):
        shutil.rmtree(self.folder / "volumes", ignore_errors=True)
