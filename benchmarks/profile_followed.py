"""Whether the first advice on somebody's own roles saved what it said, once it was followed by hand.

    ./run python -m benchmarks.profile_followed PLAYBOOK ROLES EDITED_ROLES [--rounds N]

The playbook runs on this machine in check mode, with each folder of roles in turn. Some roles have tasks that run even
in check mode, so use a throwaway root.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import timed
from tests.support.playbook import ANSIBLE_BIN


def run(playbook: Path, roles: Path) -> tuple[float, dict[str, Any]]:
    """Return the wall time, taken from outside, and the profile."""
    with tempfile.TemporaryDirectory() as folder:
        use = timed(
            [ANSIBLE_BIN / "ansible-playbook", "--check", "--inventory", "host,", playbook.absolute()],
            Path(folder),
            ANSIBLE_ROLES_PATH=str(roles.absolute()),
            ANSIBLE_COLLECTIONS_PATH=os.environ["ANSIBLE_COLLECTIONS_PATH"],
            ANSIBLE_CALLBACKS_ENABLED="hpc.insight.profile_tasks",
            PROFILE_TASKS_OUTPUT_DIR=folder,
        )
        return use.seconds, json.loads(Path(folder, "profile.json").read_text())


def changed_tasks(profile: dict[str, Any]) -> set[str]:
    """Name the tasks that would change something."""
    return {result["label"] for result in profile["results"] if result["status"] == "changed"}


def main() -> None:
    """Print the predicted and the measured saving."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("playbook", "roles", "edited_roles"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    pairs = [
        (run(options.playbook, options.roles), run(options.playbook, options.edited_roles))
        for _ in range(options.rounds)
    ]
    before = median(old[0] for old, _ in pairs)
    measured = median(old[0] - new[0] for old, new in pairs)
    predicted = median(old[1]["advice"][0]["saving_seconds"] if old[1]["advice"] else 0 for old, _ in pairs)
    is_same = all(changed_tasks(old[1]) == changed_tasks(new[1]) for old, new in pairs)
    print(
        f"{before:.1f} s, predicted saving {predicted:.1f} s, measured {measured:.1f} s ({measured / before:.0%}), "
        f"error {(predicted - measured) / measured:+.0%}, {'the same' if is_same else 'other'} tasks would change"
    )


if __name__ == "__main__":
    main()
