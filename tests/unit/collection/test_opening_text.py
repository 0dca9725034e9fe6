"""The one way to open a user's text file."""

import bz2
import gzip
import lzma
import sys

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.documents import read_json, read_yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.text import open_text

TEXT = "user|project\nmüller|Größe €\n" * 400


def read(path, content, encoding=None):
    path.write_bytes(content)
    with open_text(path, encoding) as file:
        return file.read()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_the_content_decides_and_not_the_name(tmp_path, compress, encoding):
    assert read(tmp_path / "log.xz", compress(TEXT.replace("\n", "\r\n").encode(encoding))) == TEXT


def test_one_file_may_mix_utf_8_with_windows_text(tmp_path):
    assert read(tmp_path / "log", "é".encode("cp1252") + TEXT.encode() + "ö".encode("cp1252")) == f"é{TEXT}ö"


def test_the_zeros_that_a_crash_leaves_are_not_taken_for_utf_16(tmp_path):
    text = "1|müller|COMPLETED\n" * 20 + "\0" * 500 + "2|ann|FAILED\n" * 20
    assert read(tmp_path / "log", text.encode()) == read(tmp_path / "log", text.encode("cp1252")) == text


def test_without_libraries_a_file_gives_the_same_text_or_names_the_library(tmp_path, monkeypatch):
    for library in ("xopen", "charset_normalizer"):
        monkeypatch.setitem(sys.modules, library, None)
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        assert read(tmp_path / "log", TEXT.encode(encoding)) == TEXT
    assert read(tmp_path / "log", "Иванов".encode("cp1251"), "cp1251") == "Иванов"
    with pytest.raises(InsightError, match="lacks: xopen"):
        read(tmp_path / "log", gzip.compress(TEXT.encode()))
    with pytest.raises(InsightError, match="lacks: charset-normalizer"):
        read(tmp_path / "log", TEXT.encode("utf-16-le"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_and_yaml_keep_their_letters(tmp_path, encoding):
    (tmp_path / "map").write_text('{"cores": "Größe"}', encoding=encoding)
    assert read_json(tmp_path / "map") == read_yaml(tmp_path / "map") == {"cores": "Größe"}


def test_any_other_encoding_can_be_named(tmp_path):
    assert read(tmp_path / "log", "Иванов".encode("cp1251"), "Windows-1251") == "Иванов"


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(InsightError, match=f"'{encoding}' is not known"):
        read(tmp_path / "log", b"text", encoding)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_broken_archive_is_named(tmp_path, compress):
    whole = compress(TEXT.encode())
    with pytest.raises(InsightError, match="log: the archive is cut off"):
        read(tmp_path / "log", whole[:-20])
    with pytest.raises(InsightError, match="log: the file is damaged"):
        read(tmp_path / "log", whole[:14] + b"\xff" * 30 + whole[44:])
