"""Names the root cause, the rank to blame and the fix when a multi-GPU PyTorch job dies or hangs."""

from nccl_doctor.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nccl_doctor.api import (
        Diagnosis,
        DoctorError,
        Evidence,
        Finding,
        Fix,
        NotChecked,
        check,
        parse,
        parse_text,
        scan,
    )

__all__ = [
    "Diagnosis",
    "DoctorError",
    "Evidence",
    "Finding",
    "Fix",
    "NotChecked",
    "__version__",
    "check",
    "parse",
    "parse_text",
    "scan",
]


def __getattr__(name: str) -> object:
    """The interface loads on first use, so that the command's start-up does not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from nccl_doctor import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
