"""The text of a mail message."""

import base64
from email.header import Header
from email.utils import formataddr, parseaddr

from ..._common.formatting import printable
from ..ledger.papers import Body

_BOUNDARY = "=_statement"  # Base 64 cannot hold it. A random one would change the file on every run.
_LONGEST_SUBJECT = 200


def message_of(subject: str, body: Body, sender: str | None, recipients: list[str]) -> str:
    """Return the text of an .eml file. The addresses have been checked.

    Every message has the same two parts, so its frame is written out here. The library's generator would take longer
    than all the rest of a statement.
    """
    lines = []
    if sender:
        lines.append(f"From: {formataddr(parseaddr(sender))}")
    if recipients:
        lines.append("To: " + ",\n ".join(recipients))
    lines += [
        f"Subject: {_encoded(printable(subject)[:_LONGEST_SUBJECT])}",
        "Auto-Submitted: auto-generated",  # No out-of-office reply follows this.
        "MIME-Version: 1.0",
        f'Content-Type: multipart/alternative; boundary="{_BOUNDARY}"',
        "",
    ]
    for subtype, text in (("plain", body.text.replace("\n", "\r\n")), ("html", body.html)):
        lines += [
            f"--{_BOUNDARY}",
            f'Content-Type: text/{subtype}; charset="utf-8"',
            "Content-Transfer-Encoding: base64",
            "",
            base64.encodebytes(text.encode(errors="replace")).decode(),
        ]
    lines.append(f"--{_BOUNDARY}--\n")
    return "\n".join(lines).replace("\n", "\r\n")


def _encoded(subject: str) -> str:
    if subject.isascii() and "=?" not in subject:
        return subject
    return Header(subject, "utf-8", header_name="Subject").encode()
