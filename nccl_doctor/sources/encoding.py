"""Turns the bytes of a log or a script into text."""

import webencodings


def decode(data: bytes) -> tuple[str, str]:
    """Returns the text and its encoding's name: the one that a byte-order mark names, or else `utf-8`.

    The mark is removed. Bytes that are not valid, such as Latin-1 letters, become U+FFFD.
    """
    text, encoding = webencodings.decode(data, "utf-8", errors="replace")
    return text, encoding.name
