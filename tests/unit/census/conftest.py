"""The collection is imported inside the fixtures: pytest may load this file before Ansible's loader is set up."""

import copy
import json

import pytest


@pytest.fixture(scope="session")
def prices():
    from ansible_collections.hpc.insight.plugins.plugin_utils._cost.node_prices import node_pricing
    from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog, prices_in

    return node_pricing(prices_in(load_catalog(), "us-east-1"))


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """Makes the facts of a synthetic node with eight GPUs, after changes to its files."""
    from tests.support.sysroots import GIB, edited, facts_of, synthetic_node

    root = synthetic_node(tmp_path_factory.mktemp("synthetic") / "node", gpus=8)
    healthy = facts_of(root)

    def make(files=None, gib=256, gpus=8):
        if files:
            with edited(root, files):
                facts = facts_of(root)
        else:
            facts = copy.deepcopy(healthy)
        facts["memory"]["total_bytes"] = int(gib * GIB)
        return facts | {"gpus": facts["gpus"] and facts["gpus"][:gpus]}

    return make


@pytest.fixture
def census(tmp_path_factory):
    """Saves facts by host, where None is an unreachable host, and returns the folder."""
    from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record

    def save(facts_by_host, scheduler=None, peer_groups=None):
        folder = tmp_path_factory.mktemp("census")
        (folder / "nodes").mkdir()
        for index, (host, facts) in enumerate(facts_by_host.items()):
            result = {"ansible_facts": {"hpc_node": facts}} if facts else {"unreachable": True, "msg": "refused"}
            record = make_record(host, result, 1_790_000_000, scheduler or {}, (peer_groups or {}).get(host, ""))
            (folder / "nodes" / f"{index}.json").write_text(json.dumps(record))
        return str(folder)

    return save


@pytest.fixture
def findings(census, prices):
    """From facts by host to the findings, each as its folded hosts, check and severity."""
    from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report

    def find(facts_by_host, **more):
        summary = census_report([census(facts_by_host, **more)], prices)
        return {(each["folded"], each["check"], each["severity"]) for each in summary["findings"]}

    return find
