import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.hpc.insight.plugins.filter.hosts import expand_hosts, fold_hosts
from ClusterShell.NodeSet import NodeSet
from hypothesis import given
from hypothesis import strategies as st

numbers = st.builds("{:0{}}".format, st.integers(0, 12) | st.integers(97, 102), st.integers(1, 3))
names = st.builds(str.format, st.sampled_from(["n{}", "r{}n{}", "gpu-{}.dc{}.example", "login"]), numbers, numbers)


@given(st.lists(names, max_size=60))
def test_folding_loses_and_invents_no_host(hosts):
    folded = fold_hosts(hosts)
    assert sorted(expand_hosts(folded)) == sorted(set(hosts))
    assert set(NodeSet(folded)) == set(hosts)


@pytest.mark.parametrize(
    ("folded", "hosts"),
    [
        ("login1,node[01-03,07]", "login1 node01 node02 node03 node07"),
        ("n[8-10]", "n8 n9 n10"),
        ("n[099-100]", "n099 n100"),
        ("n[1,01]", "n1 n01"),
        ("r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"),
        ("10.0.0.[1-2]", "10.0.0.1 10.0.0.2"),
        ("", ""),
    ],
)
def test_both_ways(folded, hosts):
    assert fold_hosts(reversed(hosts.split())) == folded
    assert expand_hosts(folded) == hosts.split()


def test_other_spellings():
    assert expand_hosts("b[1-5/2] a1,\nb3") == ["b1", "b3", "b5", "a1"]
    assert expand_hosts(["a[1-2]", "b"]) == ["a1", "a2", "b"]
    assert fold_hosts("n1,n2 n[3-4]") == "n[1-4]"


@pytest.mark.parametrize(
    ("host_list", "cause"),
    [
        ("n[1-3", "stray '\\['"),
        ("n[3-1]", "rising range"),
        ("n[1:3]", "rising range"),
        ("n[1-3]!n2", "stray '!'"),
        ("n[1-99999999999999]", "1,000,000 hosts"),
        ("a[1-2000]b[1-2000]", "1,000,000 hosts"),
        (None, "not text"),
        ([1], "not text"),
    ],
)
def test_a_bad_host_list_is_refused(host_list, cause):
    with pytest.raises(AnsibleFilterError, match=cause):
        expand_hosts(host_list)


def test_a_name_that_would_not_come_back_is_refused():
    with pytest.raises(AnsibleFilterError, match="not one host's name"):
        fold_hosts(["a,b"])
