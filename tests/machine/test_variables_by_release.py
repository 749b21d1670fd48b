"""What the newest releases of NCCL and torch make of a variable."""

import pytest

from nccl_doctor.domain.variables.catalogue import describe


@pytest.mark.parametrize(
    ("name", "value", "nccl", "number", "problem"),
    [
        ("NCCL_NVLS_ENABLE", "false", "2.31.2", 0, "not-a-number"),
        ("NCCL_NVLS_ENABLE", "false", "2.32.3", None, "not-a-number"),
        ("NCCL_IB_DISABLE", "true", "2.32.3", 0, "not-a-number"),
        ("NCCL_DEBUG", "ATTN", "2.31.2", None, "not-a-choice"),
        ("NCCL_DEBUG", "attn", "2.32.3", None, None),
        ("NCCL_RAS_TIMEOUT_FACTOR", "1.5", "2.30.7", 1, "trailing-text"),
        ("NCCL_RAS_TIMEOUT_FACTOR", "1.5", "2.31.2", None, None),
    ],
)
def test_values(name, value, nccl, number, problem):
    setting = describe(name, value, nccl_version=nccl)
    assert (setting.number, setting.problem) == (number, problem)


@pytest.mark.parametrize(
    ("name", "version", "status", "suggestion"),
    [
        ("NCCL_RUN_DIAGNOSTICS", "2.31.2", "known", None),
        ("NCCL_PROGRESS_COUNTERS", "2.31.2", "too-new", None),
        ("NCCL_NET_GDR_MLOPART", "2.32.7", "removed", None),
        ("NCCL_DEBUG_LEVELS", "2.32.3", "known", None),
        ("NCCL_DEBUG_LEVEL", "2.32.3", "misspelled", "NCCL_DEBUG"),
        ("TORCH_NCCL_DESYNC_DEBUG", "2.14.1", "known", None),
        ("TORCH_NCCL_DESYNC_DEBUG", None, "known", None),
        ("TORCH_NCCL_DESYNC_DEBUG", "2.15.0", "old-backend", None),
        ("NCCL_DESYNC_DEBUG", "2.16.0+cu132", "old-backend", None),
        ("TORCH_NCCL_NAN_CHECK", "2.16.0", "old-backend", "TORCH_DIST_NAN_CHECK"),
        ("TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC", "2.16.1", "old-backend", None),
        ("TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC", "2.17.0", "known", None),
        ("TORCH_NCCL_DUMP_ON_TIMEOUT", "2.14.1", "known", None),
        ("TORCH_NCCL_DUMP_ON_TIMEOUT", "2.16.0", "renamed", "TORCH_FR_DUMP_ON_TIMEOUT"),
    ],
)
def test_names(name, version, status, suggestion):
    setting = describe(name, nccl_version=version, torch_version=version)
    assert (setting.status, setting.suggestion) == (status, suggestion)
