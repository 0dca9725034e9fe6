import json

from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import as_document, load_catalog
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.matching import Matcher, Rules, Shape
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jobs import JOBS

BUNDLED = load_catalog()
MATCHER = Matcher(BUNDLED["us-east-1"], Rules())


def test_the_bundled_catalog_covers_the_main_regions_and_families():
    assert len(BUNDLED) >= 8 and all(prices.as_of and prices.estimated for prices in BUNDLED.values())
    assert {"c7a", "m7i", "r7i", "hpc7a", "c7g", "g6", "p5"} <= {kind.family for kind in BUNDLED["us-east-2"].types}


def test_a_catalog_of_each_format_opens_whole():
    newest = json.loads((JOBS / "catalog-3.json").read_text())
    for version in (1, 2, 3):
        assert as_document(load_catalog(JOBS / f"catalog-{version}.json")) == newest


def test_format_1_gets_the_efa_and_gpus_that_it_did_not_record(tmp_path):
    document = as_document(BUNDLED) | {"format_version": 1}
    for entry in document["regions"]["us-east-1"]["instance_types"].values():
        del entry["efa"], entry["gpu_model"]
    (tmp_path / "prices.json").write_text(json.dumps(document))
    types = {kind.name: kind for kind in load_catalog(tmp_path / "prices.json")["us-east-1"].types}
    assert (types["c7a.48xlarge"].fast_network, types["c7a.large"].fast_network, types["p4de.24xlarge"].gpu_model) == (
        True,
        False,
        "A100 80GB",
    )


@given(st.builds(Shape, st.integers(1, 250), st.integers(1, 2**42), st.sampled_from([0, 0, 1, 8])), st.booleans())
def test_the_match_is_the_cheapest_that_holds_the_shape(shape, may_use_spot):
    holding = [
        k
        for k in MATCHER.types
        if k.cores >= shape.cores and k.memory_bytes >= shape.memory_bytes and k.gpus >= shape.gpus
    ]
    holding = [kind for kind in holding if not kind.gpus] or holding
    rates = [rate for kind in holding for rate in (kind.on_demand, may_use_spot and kind.spot) if rate]
    offer = MATCHER.cheapest(shape, may_use_spot)
    assert (offer and offer.rate) == min(rates, default=None)
