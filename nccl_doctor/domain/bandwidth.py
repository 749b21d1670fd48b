"""The bus bandwidth that healthy hardware gives an all_reduce, in GB/s. docs/pasted.md names the sources."""

import re
from typing import Literal

from nccl_doctor.domain.gpus import capability_of, is_on_nvlink_board
from nccl_doctor.domain.versions import release
from nccl_doctor.records import read_only

MIB = 1 << 20
MIN_BYTES = 8 * MIB
"""Smaller messages measure latency."""
PLATEAU_BYTES = 128 * MIB
"""From here on, even the fastest links are near their plateau."""
TOLERANCE = 0.75
"""Below this share of the lowest normal figure, a result is low."""
SLOWEST_NORMAL, SURELY_FAST = 1.0, 100.0
"""Beyond these, a result can be judged without knowing the hardware."""
ROUGH_GUIDE = "TCP 3, PCIe 3-25, RDMA 10-400, NVLink: V100 110, A100 235, H100 480, B200 840"

Link = Literal["NVLink", "Infinity Fabric", "PCIe", "network"]

# For a board of eight: the model, and the range from a ring to NVLS.
_BOARDS = (
    (r"B[23]00", 680, 840),
    (r"[AH]800", 150, 210),
    (r"H(100|200|20)\b", 360, 480),
    (r"A100", 225, 240),
    (r"V100", 110, 130),
)
# The least share of its plateau that a healthy link reaches with a message size, largest first.
_RAMP = ((1024 * MIB, 1.0), (256 * MIB, 0.8), (128 * MIB, 0.7), (64 * MIB, 0.5), (32 * MIB, 0.35), (0, 0.15))
_RING_EFFICIENCY = 0.8


@read_only
class Expectation:
    link: Link
    low: float
    high: float
    is_firm: bool = True
    """False if the range spans set-ups that the input cannot tell apart."""

    def floor(self, size: int) -> float:
        """The least that healthy hardware gives with messages of this size."""
        return TOLERANCE * self.low * next(share for least, share in _RAMP if size >= least)


def within_host(model: str, gpus: int, bridged: bool = False) -> Expectation | None:
    """`bridged`: PCIe cards that are known to be joined by NVLink."""
    if "MI300X" in model:  # Each pair has a link of its own, so more GPUs use more links.
        return Expectation("Infinity Fabric", 44 * (min(gpus, 8) - 1), 48 * (min(gpus, 8) - 1))
    board = next(((low, high) for pattern, low, high in _BOARDS if re.search(pattern, model)), None)
    if board and is_on_nvlink_board(model):
        low, high = board
        # Without a switch, a few GPUs have only the links between them. V100 boards need all eight for a full ring.
        if "V100" in model and gpus < 8:
            return Expectation("NVLink", 20, high)
        return Expectation("NVLink", low if gpus >= 4 else low // 3, high)
    if bridged and gpus == 2 and re.search(r"[AH]100", model):
        return Expectation("NVLink", 190, 260)
    capability = release(capability_of(model) or "")
    if not capability or re.search(r"GH200|GB10", model):
        return None
    is_recent_server_card = capability >= (8,) and "GeForce" not in model
    return Expectation("PCIe", 8 if is_recent_server_card else 3, 50 if capability >= (8, 9) else 25, is_firm=False)


def across_hosts(model: str, gpus_per_host: int, adapters_gbit: float | None = None) -> Expectation:
    """`adapters_gbit`: the rates of the RDMA ports that one host's GPUs can use, added up, if they are known."""
    board = within_host(model, 8) if is_on_nvlink_board(model) else None
    if board and adapters_gbit:
        wire = min(adapters_gbit / 8, board.low)
        return Expectation("network", round(wire * _RING_EFFICIENCY * _RING_EFFICIENCY), round(wire))
    if board and board.low >= 360 and gpus_per_host >= 8:  # Such hosts are sold with several adapters.
        return Expectation("network", 80, board.high, is_firm=False)
    if board:
        return Expectation("network", 10, board.high, is_firm=False)
    if re.search(r"GH200|GB10\b", model):  # These come with a port of 200 Gb/s for each GPU.
        low, high = (10, 25) if gpus_per_host <= 1 else (20, 125)
        return Expectation("network", low, high, is_firm=False)
    return Expectation("network", 2, 25, is_firm=False)
