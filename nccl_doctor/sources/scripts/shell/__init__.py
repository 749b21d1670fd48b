"""Follows shell scripts. Their parser is compiled code, so it is loaded late and may be missing, as in a browser."""

from importlib.util import find_spec

from nccl_doctor.sources.scripts.source import Refusal, Site
from nccl_doctor.sources.scripts.terms import Value
from nccl_doctor.sources.scripts.trace import Trace

_NO_PARSER = "Shell scripts and commands need the installed nccl-doctor."


def follow_script(trace: Trace) -> None:
    if not find_spec("tree_sitter"):
        raise Refusal(_NO_PARSER)
    from nccl_doctor.sources.scripts.shell import manifests, program

    if trace.source.language == "manifest":
        manifests.follow_manifest(trace)
    else:
        program.follow_script(trace)


def run_fragment(
    trace: Trace, command: Value, site: Site, env: dict[str, Value], sites: dict[str, Site]
) -> bool | None:
    """Follows a line of shell or a list of words, and tells whether it starts a job; None if that is unclear."""
    if not find_spec("tree_sitter"):
        trace.gaps.append(_NO_PARSER)
        return None
    from nccl_doctor.sources.scripts.shell import program

    return program.run_fragment(trace, command, site, env, sites)
