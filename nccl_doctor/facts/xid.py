"""An error of the NVIDIA driver. Both a scan and a log can show one."""

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.records import read_only


@read_only
class Xid:
    """The latest kernel message of one code about one device."""

    code: int = 0
    bus_id: str = ""
    count: int = 1
    age: float | None = None
    """Seconds before the scan."""
    text: str = ""

    @property
    def evidence(self) -> Evidence:
        return Evidence("kernel log", None, self.text)
