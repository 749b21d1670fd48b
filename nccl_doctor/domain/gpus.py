"""What a GPU's name and a driver's number tell, for inputs that give nothing else."""

import re

from nccl_doctor.domain.versions import release

# The first match counts. Names with an H are also those of adapters and hosts, so each is a whole word.
_CAPABILITIES = (
    (r"RTX 50[5-9]0|RTX PRO \d+.*Blackwell", "12.0"),
    (r"\bGB10\b", "12.1"),
    (r"\bG?B300\b", "10.3"),
    (r"\bG?B[12]00\b", "10.0"),
    (r"\bG?H(100|200|800|20)\b", "9.0"),
    (r"RTX 40[5-9]0|\bAda\b|\bL(4|20|40S?)\b", "8.9"),
    (r"RTX (30[5-9]0|A\d{3,4})|\bA(10G?|16|40)\b", "8.6"),
    (r"\bA(100|800|30)\b", "8.0"),
    (r"RTX 20[6-8]0|GTX 16[3-6]0|Quadro RTX|TITAN RTX|\bT4\b", "7.5"),
    (r"\bV100|TITAN V\b", "7.0"),
    (r"GTX 10[5-8]0|TITAN Xp|\bP40?\b", "6.1"),
    (r"\bP100\b", "6.0"),
    (r"GTX 9[5-8]0|Tesla M[46]0", "5.2"),
    (r"Tesla K80", "3.7"),
)
_ON_NVLINK_BOARD = re.compile(r"SXM|H100 80GB HBM3|\b(H200|H800|H20|G?B[23]00)\b(?! (NVL|PCIe))")
# The first driver for each CUDA release, newest first. From CUDA 11 on, a driver runs every release of its major.
_FIRST_DRIVERS = ((580, "13"), (525, "12"), (450, "11"), (440, "10.2"), (418, "10.1"), (410, "10.0"), (384, "9.0"))
# The first CUDA release that can compile for a generation, newest first.
_FIRST_CUDA = (((10, 0), (12, 8)), ((9, 0), (11, 8)), ((8, 0), (11, 0)))


def capability_of(name: str) -> str | None:
    return next((capability for pattern, capability in _CAPABILITIES if re.search(pattern, name, re.IGNORECASE)), None)


def is_on_nvlink_board(name: str) -> bool:
    """Whether the model is a module that always has NVLink, as opposed to a PCIe card that may have a bridge."""
    return bool(_ON_NVLINK_BOARD.search(name))


def newest_cuda(driver: str) -> str | None:
    """The newest CUDA that a driver of this number runs."""
    return next((cuda for first, cuda in _FIRST_DRIVERS if release(driver) >= (first,)), None)


def first_cuda(capability: str) -> str | None:
    """The first CUDA release that can compile for such a GPU; None for generations before Ampere."""
    return next((f"{cuda[0]}.{cuda[1]}" for first, cuda in _FIRST_CUDA if release(capability) >= first), None)


def lacks_kernels(capability: str, torch_version: str, cuda: str) -> bool:
    """Whether a torch built with this CUDA is known to have no code for such a GPU."""
    if release(cuda) < release(first_cuda(capability) or ""):
        return True
    if release(cuda) >= (13,):
        return release(capability) < (7, 5)
    is_official = "+cu" in torch_version
    return is_official and release(cuda) >= (12, 8) and release(torch_version) >= (2, 8) and release(capability) < (7,)
