"""Lines in Prometheus's text format, for the node exporter's textfile collector."""

from collections.abc import Mapping


def header_lines(name: str, meaning: str) -> list[str]:
    """Make the lines before a metric's samples. To Prometheus, a name that ends in _total is a counter."""
    metric_type = "counter" if name.endswith("_total") else "gauge"
    return [f"# HELP {name} {meaning}", f"# TYPE {name} {metric_type}"]


def sample_line(name: str, labels: Mapping[str, str | None], value: float) -> str:
    """Make the line for one value. A label may hold any text."""
    pairs = []
    for label, text in labels.items():
        escaped = (text or "").replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
        pairs.append(f'{label}="{escaped}"')
    if pairs:
        name += "{" + ",".join(pairs) + "}"
    return f"{name} {int(value) if isinstance(value, bool) else value}"
