import pytest

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose


@pytest.fixture
def judge(tmp_path, rules):
    """Diagnoses a folder that holds the given files: text, a list of lines, or bytes."""

    def judge(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = "\n".join(content) + "\n" if isinstance(content, list) else content
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return diagnose(read_facts([tmp_path], rules), rules)

    return judge
