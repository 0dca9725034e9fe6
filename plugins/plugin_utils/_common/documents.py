"""Reads small JSON and YAML files whole. As bytes, their parsers would refuse one Windows-1252 letter in a comment."""

import json
from pathlib import Path
from typing import Any

import yaml

from .errors import InsightError
from .text import read_text

MAX_JSON_BYTES = 256 * 2**20
MAX_YAML_BYTES = 2**20


def read_json(path: str | Path) -> Any:
    """Return the value in a JSON file."""
    try:
        return json.loads(read_text(path, None, MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise InsightError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}. Fix or replace it.") from None
    except (RecursionError, ValueError):
        raise InsightError(f"{path}: its JSON is nested too deeply or holds a huge number. Replace it.") from None


def read_yaml(path: str | Path, loader: type[yaml.SafeLoader | yaml.BaseLoader] = yaml.SafeLoader) -> Any:
    """Return the value in a YAML file."""
    try:
        return yaml.load(read_text(path, None, MAX_YAML_BYTES), loader)
    except yaml.MarkedYAMLError as error:
        where = str(path)
        if error.problem_mark:
            where += f", line {error.problem_mark.line + 1}"
        raise InsightError(f"{where}: not valid YAML: {error.problem}. Fix that line.") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise InsightError(f"{path}: not YAML text, or nested too deeply. Check that it is the right file.") from None
