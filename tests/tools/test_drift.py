"""tools/drift.py, on two small made-up releases of each project."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT


def drift(*words):
    printed = subprocess.check_output([sys.executable, ROOT / "tools" / "drift.py", *words], text=True)
    sections = (section.splitlines() for section in printed.split("\n# ")[1:])
    return {heading.partition(": ")[2].partition(" (")[0]: lines for heading, *lines in sections}


def test_nccl_from_its_source_and_its_wheel(tmp_path):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (tmp_path / "old" / "src").mkdir(parents=True)
    (tmp_path / "old" / "src" / "init.cc").write_text(
        'NCCL_PARAM(Rings, "NVLS_ENABLE", 2);\nWARN("Error: corrupted comm " "object detected");\n'
    )
    texts = ("Error: corrupted communicator object detected", "NCCL_WARP_DRIVE", "the warp core on rank %d is cold")
    source = "const char *texts[] = {" + ", ".join(f'"{text}"' for text in texts) + "};"
    library = tmp_path / "libnccl.so.2"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    with zipfile.ZipFile(tmp_path / "new.whl", "w") as wheel:
        wheel.write(library, "nvidia/nccl/lib/libnccl.so.2")
    found = drift("--old-nccl", tmp_path / "old", "--nccl", tmp_path / "new.whl")
    lost = f"opaque-nccl-error: 'corrupted comm object detected', now perhaps {texts[0]!r}"
    assert lost in found["Patterns that no longer match"]
    assert found["New variables that our tables lack"] == ["NCCL_WARP_DRIVE"]
    assert found["Variables that are gone, and that our tables call current"] == ["NCCL_NVLS_ENABLE"]
    assert texts[2] in found["New wordings that no pattern knows"]


def test_functions_of_torch(tmp_path):
    stubs = {
        "old": "def _dump_fr_trace(entries): ...\ndef _dump_nccl_trace(): ...\ndef _unused(a): ...\n",
        "new": "def _dump_fr_trace(entries, backend): ...\ndef _unused(b): ...\n",
    }
    for name, stub in stubs.items():
        (tmp_path / name / "torch" / "_C").mkdir(parents=True)
        (tmp_path / name / "torch" / "_C" / "_distributed_c10d.pyi").write_text(f'{stub}name = "c10d"\n')
    assert drift("--old-torch", tmp_path / "old", "--torch", tmp_path / "new") == {
        "Functions that we use, and that have changed": [
            "_dump_fr_trace(entries) is now (entries, backend)",
            "_dump_nccl_trace is gone",
        ]
    }
