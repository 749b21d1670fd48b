"""Reads the containers of Kubernetes manifests and Compose files, and follows their commands as a shell would."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from nccl_doctor.facts.script import ScriptContainer
from nccl_doctor.sources.scripts.shell.commands import Run
from nccl_doctor.sources.scripts.shell.interpreter import Shell
from nccl_doctor.sources.scripts.shell.slurm import Count, Tasks
from nccl_doctor.sources.scripts.shell.text import Atlas, Text, join, made
from nccl_doctor.sources.scripts.shell.words import Code
from nccl_doctor.sources.scripts.source import Refusal, Site
from nccl_doctor.sources.scripts.terms import RANK, WORLD
from nccl_doctor.sources.scripts.trace import Trace

_GPUS = ("nvidia.com/gpu", "amd.com/gpu")
_ON_THE_WAY_TO_PODS = ("spec", "template", "jobTemplate", "pytorchReplicaSpecs", "Master", "Worker")


def _get(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        pairs = node.value if isinstance(node, MappingNode) else []
        merged = [
            pair
            for name, value in pairs
            if name.value == "<<"
            for base in _list(value) or [value]
            for pair in base.value
        ]
        node = next((pair[1] for pair in pairs + merged if isinstance(pair, tuple) and pair[0].value == key), None)
    return node


def _list(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def _word(node: Node | None) -> str:
    return str(node.value) if isinstance(node, ScalarNode) else ""


def _pods(node: Node | None, depth: int = 0) -> Iterator[Node]:
    if node and _get(node, "containers"):
        yield node
    for key in _ON_THE_WAY_TO_PODS if node and depth < 6 else ():
        yield from _pods(_get(node, key), depth + 1)


class Manifest:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.atlas = trace, Atlas(Site(trace.source, 1))
        self.file = self.atlas.file(trace.source)

    def follow(self) -> None:
        try:
            documents = list(yaml.compose_all(self.trace.source.text, yaml.SafeLoader))
        except yaml.YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            raise Refusal(f"It does not parse as YAML (line {line}). Render a template first.") from None
        for document in documents:
            services = _get(document, "services")
            for name, service in services.value if isinstance(services, MappingNode) else ():
                self._service(name, service)
            self._workload(document)

    def text(self, node: Node | None) -> Text:
        """A scalar, with each word placed where it stands in the file."""
        pieces: list[Text] = []
        position, end = (node.start_mark.index, node.end_mark.index) if node else (0, 0)
        for word in re.findall(r"\S+|\s+", _word(node)):
            found = -1 if word.isspace() else self.file.chars.find(word, position, end)
            position = position if found < 0 else found + len(word)
            pieces.append(made(word) if found < 0 else self.file[found:position])
        return join(pieces)

    def count(self, *nodes: Node | None) -> Count | None:
        return next(
            (Count(int(_word(n)), self.text(n)) for n in nodes if re.fullmatch(r"[1-9]\d{0,5}", _word(n))), None
        )

    def _workload(self, document: Node) -> None:
        kind, spec = _word(_get(document, "kind")), _get(document, "spec")
        roles = filter(None, (_get(spec, "pytorchReplicaSpecs", role) for role in ("Master", "Worker")))
        replicas = [self.count(_get(role, "replicas")) or Count(1, Text()) for role in roles]
        nodes = Count(sum(count.number for count in replicas), replicas[-1].text) if replicas else None
        if trainer := _get(
            spec, "trainer"
        ):  # A TrainJob. Its volumes are those of a runtime that is defined elsewhere.
            self._container(trainer, kind, self.count(_get(trainer, "numNodes")), has_shm=True)
        for pod in _pods(spec):
            for container in _list(_get(pod, "containers")):
                mounts = [_word(_get(mount, "mountPath")) for mount in _list(_get(container, "volumeMounts"))]
                has_shm = _word(_get(pod, "hostIPC")) == "true" or any(
                    m.rstrip("/") in ("/dev/shm", "/dev") for m in mounts
                )
                self._container(container, kind, nodes, has_shm)

    def _container(self, container: Node, kind: str, nodes: Count | None, has_shm: bool) -> None:
        resources = _get(container, "resources") or _get(container, "resourcesPerNode")
        gpus = self.count(*(_get(resources, side, name) for side in ("limits", "requests") for name in _GPUS))
        variables = [(self.text(_get(entry, "name")), _get(entry, "value")) for entry in _list(_get(container, "env"))]
        settings = [
            (name, self.text(value) if value and not re.search(r"[${]", _word(value)) else None)
            for name, value in variables
        ]
        words = [self.text(word) for key in ("command", "args") for word in _list(_get(container, key))]
        words = [self.atlas.unknown() if re.fullmatch(r"\S*[${]\S*", word.chars) else word for word in words]
        self._run(words, settings, Tasks(kind if nodes else None, nodes, Count(1, Text()), gpus))
        if gpus:
            at = self.atlas.place(gpus.text).snippet()
            self.trace.containers.append(
                ScriptContainer(_word(_get(container, "name")), "kubernetes", at, gpus.number, has_shm)
            )

    def _service(self, name: Node, service: Node) -> None:
        device = next(iter(_list(_get(service, "deploy", "resources", "reservations", "devices"))), None)
        listed = _list(_get(device, "device_ids"))
        gpus = Count(len(listed), self.text(listed[0])) if listed else self.count(_get(device, "count"))
        given = _get(service, "environment")
        settings = (
            [(self.text(key), self.text(value)) for key, value in given.value] if isinstance(given, MappingNode) else []
        )
        for text in map(self.text, _list(given)):
            settings += [(text[:cut], text[cut + 1 :]) for cut in [text.chars.find("=")] if cut > 0]
        words = []
        for part in filter(None, (_get(service, "entrypoint"), _get(service, "command"))):
            quoted = [made("'") + self.text(word).without("'") + made("'") for word in _list(part)]
            words += quoted or [join(self.text(part).split(r"\$(?=\$)"))]
        known = [(key, None if "$" in value.chars or not value.chars else value) for key, value in settings]
        self._run([made("sh"), made("-c"), join(words, " ")], known, Tasks(gpus_per_node=gpus))
        if device or _get(service, "gpus") or _word(_get(service, "runtime")) == "nvidia":
            volumes = [_word(volume) or _word(_get(volume, "target")) for volume in _list(_get(service, "volumes"))]
            has_shm = any(_get(service, key) for key in ("shm_size", "ipc", "extends")) or "/dev/shm" in " ".join(
                volumes
            )
            at = self.atlas.place(self.text(name)).snippet()
            self.trace.containers.append(ScriptContainer(_word(name), "compose", at, gpus and gpus.number, has_shm))

    def _run(self, words: list[Text], settings: list[tuple[Text, Text | None]], tasks: Tasks) -> None:
        atlas, known = self.atlas, len(self.trace.starts)
        run, env = Run(self.trace, atlas), {}
        if tasks.nodes:  # Kubeflow's operator tells each pod its place, and gives torchrun its options.
            env = {"RANK": atlas.text(RANK), "WORLD_SIZE": atlas.text(WORLD)}
            env |= {name: atlas.unknown() for name in ("MASTER_ADDR", "MASTER_PORT", "PET_NNODES", "PET_NODE_RANK")}
        for name, value in settings:
            env[name.chars] = value or atlas.unknown()
            run.promise(name, env[name.chars], tasks)
        Shell(atlas, Code(Text()), names_read=self.trace.names_read, run=run, tasks=tasks).execute(words, env, tasks)
        for start in self.trace.starts[known:]:
            if start.launch and start.multi_node is None and tasks.nodes and tasks.nodes.number > 1:
                start.nodes, start.multi_node = tasks.nodes.number, True
                start.launch = replace(start.launch, multi_node=True, nodes=start.nodes)
