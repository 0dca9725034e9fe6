"""The folder of statements: a page and an .eml file for each user, project and department."""

import hashlib
import re
from collections.abc import Iterator

from ..._common.files import OutputFolder
from ..analysis import Analysis
from ..mail.sending import Letter
from ..mail.settings import Mail
from ..statements import statements_of
from . import wording
from .message import message_of
from .statement import Letterhead, render

FOLDER = "statements"
_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,63}")


def write(analysis: Analysis, mail: Mail, output: OutputFolder) -> list[Letter]:
    """Write every statement, and remove those of an earlier run that this one does not have."""
    letterhead = Letterhead(
        analysis.period.label,
        wording.subtitle(analysis),
        analysis.rates,
        analysis.filters,
        analysis.may_lack_jobs,
        analysis.schedulers,
    )
    letters = []

    def texts() -> Iterator[tuple[str, str]]:
        for statement in statements_of(analysis):
            name = f"{statement.level}/{file_stem(statement.name)}"
            rendered = render(statement, letterhead)
            yield f"{name}.html", rendered.html
            yield f"{name}.eml", message_of(rendered, mail.sender, mail.recipients_of(statement))
            letters.append(Letter(statement, output.path / FOLDER / f"{name}.eml"))

    output.write_subfolder(FOLDER, texts())
    return letters


def file_stem(name: str) -> str:
    """The name itself if it is plain. Any other gets a digest, so that no two meet even where case is ignored."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "name"
    return f"{readable}+{hashlib.sha256(name.encode()).hexdigest()[:12]}"
