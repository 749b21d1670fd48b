"""Where Kubernetes manifests and Compose files say what a container runs, and with which GPUs.

Values stay YAML nodes, which know their place in the file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from yaml import MappingNode, Node, ScalarNode, SequenceNode

_GPU_RESOURCES = ("nvidia.com/gpu", "amd.com/gpu")
_ON_THE_WAY_TO_PODS = ("spec", "template", "jobTemplate", "pytorchReplicaSpecs", "Master", "Worker")
_DEEPEST_POD = 5

Number = tuple[int, Node]
"""A count, and where it is written."""


@dataclass
class Container:
    name: str
    platform: Literal["kubernetes", "compose"]
    command: list[Node]
    """Its parts. In Compose, a part that is no list is a line for the shell to split."""
    variables: list[tuple[Node, Node | None]] = field(default_factory=list)
    """In Compose, the first node may be a whole `NAME=value`."""
    gpus: Number | None = None
    gpus_at: Node | None = None
    """None for a container without GPUs."""
    has_shm: bool = False
    operator: str | None = None
    """The kind of Kubeflow job that starts a copy of it on each of `nodes`."""
    nodes: Number | None = None


def containers(document: Node) -> Iterator[Container]:
    services = _get(document, "services")
    for name, service in services.value if isinstance(services, MappingNode) else ():
        yield _service(name, service)
    kind, spec = word(_get(document, "kind")), _get(document, "spec")
    if trainer := _get(spec, "trainer"):  # A TrainJob. Its volumes are those of a runtime that is defined elsewhere.
        yield _pod_container(trainer, kind, _number(_get(trainer, "numNodes")), has_shm=True)
    roles = filter(None, (_get(spec, "pytorchReplicaSpecs", role) for role in ("Master", "Worker")))
    replicas = [_number(_get(role, "replicas")) or (1, role) for role in roles]
    nodes = (sum(count for count, _ in replicas), replicas[-1][1]) if replicas else None
    for pod in _pods(spec, _DEEPEST_POD):
        for container in items(_get(pod, "containers")):
            mounts = {word(_get(mount, "mountPath")).rstrip("/") for mount in items(_get(container, "volumeMounts"))}
            has_shm = word(_get(pod, "hostIPC")) == "true" or not mounts.isdisjoint(("/dev/shm", "/dev"))
            yield _pod_container(container, kind, nodes, has_shm)


def word(node: Node | None) -> str:
    return str(node.value) if isinstance(node, ScalarNode) else ""


def items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def _get(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        node = next((value for name, value in _pairs(node) if word(name) == key), None)
    return node


def _pairs(node: Node | None) -> list[tuple[Node, Node]]:
    """A mapping's own pairs, and then those that `<<` merges into it."""
    own = node.value if isinstance(node, MappingNode) else []
    bases = [base for name, value in own if word(name) == "<<" for base in items(value) or [value]]
    merged = [pair for base in bases if isinstance(base, MappingNode) for pair in base.value]
    return [(name, value) for name, value in (*own, *merged) if word(name) != "<<"]


def _number(*nodes: Node | None) -> Number | None:
    return next(((int(word(node)), node) for node in nodes if node and re.fullmatch(r"[1-9]\d{0,5}", word(node))), None)


def _pods(node: Node | None, depth: int) -> Iterator[Node]:
    if node and _get(node, "containers"):
        yield node
    for key in _ON_THE_WAY_TO_PODS if node and depth else ():
        yield from _pods(_get(node, key), depth - 1)


def _pod_container(node: Node, kind: str, nodes: Number | None, has_shm: bool) -> Container:
    resources = _get(node, "resources") or _get(node, "resourcesPerNode")
    gpus = _number(*(_get(resources, side, name) for side in ("limits", "requests") for name in _GPU_RESOURCES))
    variables = [(_get(entry, "name"), _get(entry, "value")) for entry in items(_get(node, "env"))]
    return Container(
        word(_get(node, "name")),
        "kubernetes",
        command=[part for key in ("command", "args") if (part := _get(node, key))],
        variables=[(name, value) for name, value in variables if name],
        gpus=gpus,
        gpus_at=gpus[1] if gpus else None,
        has_shm=has_shm,
        operator=kind if nodes else None,
        nodes=nodes,
    )


def _service(name: Node, node: Node) -> Container:
    device = next(iter(items(_get(node, "deploy", "resources", "reservations", "devices"))), None)
    listed, environment = items(_get(device, "device_ids")), _get(node, "environment")
    mounts = [word(volume) or word(_get(volume, "target")) for volume in items(_get(node, "volumes"))]
    has_gpus = device or _get(node, "gpus") or word(_get(node, "runtime")) == "nvidia"
    return Container(
        word(name),
        "compose",
        command=[part for key in ("entrypoint", "command") if (part := _get(node, key))],
        variables=[*reversed(_pairs(environment)), *((entry, None) for entry in items(environment))],
        gpus=(len(listed), listed[0]) if listed else _number(_get(device, "count")),
        gpus_at=name if has_gpus else None,
        has_shm=any(_get(node, key) for key in ("shm_size", "ipc", "extends")) or "/dev/shm" in " ".join(mounts),
    )
