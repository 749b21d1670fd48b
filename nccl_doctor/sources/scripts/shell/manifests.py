"""Follows the commands of the containers in Kubernetes manifests and Compose files, as a shell would."""

import re
from dataclasses import replace

import yaml

from nccl_doctor.domain.manifests import Container, containers, items, word
from nccl_doctor.facts.script import ScriptContainer
from nccl_doctor.sources.scripts.shell.commands import Run
from nccl_doctor.sources.scripts.shell.interpreter import Shell
from nccl_doctor.sources.scripts.shell.slurm import Count, Tasks
from nccl_doctor.sources.scripts.shell.text import Atlas, Text, join, made
from nccl_doctor.sources.scripts.shell.words import Code
from nccl_doctor.sources.scripts.source import Refusal, Site
from nccl_doctor.sources.scripts.terms import RANK, WORLD
from nccl_doctor.sources.scripts.trace import Trace

_FILLED_IN_LATER = re.compile(r"\S*[${]\S*")


def follow_manifest(trace: Trace) -> None:
    atlas = Atlas(Site(trace.source, 1))
    file = atlas.file(trace.source)
    try:
        documents = list(yaml.compose_all(trace.source.text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise Refusal(f"It does not parse as YAML (line {line}). If it is a template, render it first.") from None
    for found in (container for document in documents for container in containers(document)):
        _run(found, trace, atlas, file)
        if found.gpus_at:
            at, gpus = atlas.place(_text(found.gpus_at, file)).snippet(), found.gpus[0] if found.gpus else None
            trace.containers.append(ScriptContainer(found.name, found.platform, at, gpus, found.has_shm))


def _text(node: yaml.Node, file: Text) -> Text:
    """A scalar, with each word placed where it stands in the file."""
    pieces, position = [], node.start_mark.index
    for piece in re.findall(r"\S+|\s+", word(node)):
        found = -1 if piece.isspace() else file.chars.find(piece, position, node.end_mark.index)
        position = position if found < 0 else found + len(piece)
        pieces.append(made(piece) if found < 0 else file[found:position])
    return join(pieces)


def _run(container: Container, trace: Trace, atlas: Atlas, file: Text) -> None:
    nodes, gpus = (Count(n[0], _text(n[1], file)) if n else None for n in (container.nodes, container.gpus))
    tasks, run, env = Tasks(container.operator, nodes, Count(1, Text()), gpus), Run(trace, atlas), {}
    if nodes:  # Kubeflow's operator tells each pod its place, and gives torchrun its options.
        env = {"RANK": atlas.text(RANK), "WORLD_SIZE": atlas.text(WORLD)}
        env |= {name: atlas.unknown() for name in ("MASTER_ADDR", "MASTER_PORT", "PET_NNODES", "PET_NODE_RANK")}
    for key, given in container.variables:
        entry = _text(key, file)
        name = entry.split("=")[0]
        value = _text(given, file) if given else entry[len(name.chars) + 1 :]
        env[name.chars] = value if value.chars and not _FILLED_IN_LATER.search(value.chars) else atlas.unknown()
        run.promise(name, env[name.chars], tasks)
    words = [_text(item, file) for part in container.command for item in items(part) or [part]]
    if container.platform == "compose":  # It writes `$$` for the container's own `$`.
        words = [text.without(r"\$(?=\$)") for text in words]
    if any(map(word, container.command)):
        words = [made("sh"), made("-c"), join(words, " ")]
    words = [atlas.unknown() if _FILLED_IN_LATER.fullmatch(text.chars) else text for text in words]
    known = len(trace.starts)
    Shell(atlas, Code(Text()), names_read=trace.names_read, run=run, tasks=tasks).execute(words, env, tasks)
    for start in trace.starts[known:]:
        if start.launch and start.multi_node is None and nodes and nodes.number > 1:
            start.nodes, start.multi_node = nodes.number, True
            start.launch = replace(start.launch, multi_node=True, nodes=start.nodes)
