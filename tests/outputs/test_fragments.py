"""Parts of outputs, as people cut them for a post."""

import pytest

from nccl_doctor import api


@pytest.mark.parametrize(
    "section",
    [
        "    Retired Pages\n        Pending Page Blacklist            : Yes",
        "    Remapped Rows\n        Pending                           : Yes",
        "    Product Name      : NVIDIA H100\n        Volatile\n            DRAM Uncorrectable    : 2",
    ],
)
def test_a_query_shows_memory_errors(section):
    assert api.parse_text(f"GPU 00000000:19:00.0\n{section}\n").findings[0].id == "gpu-ecc-error"


def test_stacks_under_headings_need_no_thread_line():
    waiting = "barrier (torch/distributed/distributed_c10d.py:9)\nmain (train.py:7)"
    text = f"Rank 1:\n```\n{waiting}\n```\nRank 0:\n```\nload (data.py:3)\nmain (train.py:5)\n```\n"
    headline = api.parse_text(text).findings[0]
    assert (headline.id, headline.ranks) == ("rank-stalled", (0,))
