"""Text for the terminal."""

from ansible.utils.display import Display
from ansible_collections.hpc.insight.plugins.plugin_utils._report.terminal import in_pieces


def test_no_blank_line_is_lost_between_pieces(capsys):
    lines = ["x" * 300, ""] * 20
    pieces = list(in_pieces(lines))
    for piece in pieces:
        Display().display(piece)
    assert len(pieces) > 1 and capsys.readouterr().out.splitlines() == lines
