"""The limits on logs, archives and documents. docs/limits.md says what happens past each."""

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

LINE_BYTES = 1 * MIB
"""A longer line is searched in pieces of this size, so nothing in it is missed."""
MESSAGE_CHARS = 8000
FRAMES = 200
KEPT_BYTES = 1 * GIB
"""Of memory for one log's messages. Past it they are folded more coarsely, and the reading goes on."""
CROWD = 512
"""In a job of more processes, the lines that only repeat what others say are counted and not read."""
PART_BYTES = 32 * MIB
"""A file of over twice this size is read in parts."""
BATCHES = 16
"""About the greatest number of batches in which many files are read."""
LOG_WORKERS = 4
"""Each child process holds the messages of one part or batch."""
MARGIN_BYTES = 512 * KIB
"""How far a message may reach across the cut between two parts."""

UNPACKED_BYTES = 256 * GIB
UNPACKED_RATIO = 1000
UNPACKED_FREE_BYTES = 1 * GIB
"""Up to this size any ratio is accepted: a log that repeats one line packs very well."""
UNPACK_WINDOW_BYTES = 256 * MIB
PIPED_ZIP_BYTES = 64 * MIB
ARCHIVE_NESTING = 8
ARCHIVE_MEMBERS = 200_000
FOLDER_DEPTH = 100
FOLDER_SCRIPTS = 8

DUMP_BYTES = 64 * MIB
SNAPSHOT_BYTES = 64 * MIB
DOCUMENT_VALUES = 5_000_000
"""One byte of a pickle, or three of JSON, can take a hundred in memory."""
PACKED_DOCUMENTS_BYTES = 512 * MIB
MIXED_BYTES = 4 * MIB
"""A text up to this size is searched for JSON documents among its lines."""
NOTEBOOK_BYTES = 64 * MIB
NESTING_DEPTH = 100


class LimitError(Exception):
    """An input is past a limit. The message is a sentence that names the limit."""


def is_read_in_parts(size: int) -> bool:
    return size > 2 * PART_BYTES
