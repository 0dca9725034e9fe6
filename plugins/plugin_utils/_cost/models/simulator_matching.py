"""The HPC Cost Simulator's matching: each node keeps its shape, any GPU stands for any other."""

import math

import numpy as np

from ..._common.units import GIB
from ..._prices.matching import Matcher, Offer, Shape
from ..scenario import Scenario
from .offers import NO_TYPE, Offers, may_use_spot, speeds_of
from .requests import Requests


def match_as_the_simulator(requests: Requests, scenario: Scenario) -> Offers:
    """The cheapest instance for each node of each request."""
    numbers = {instance_type.name: number for number, instance_type in enumerate(scenario.types)}
    type_number = np.full(len(requests), NO_TYPE)
    spot = np.zeros(len(requests), dtype=bool)
    instances = np.zeros(len(requests), dtype=np.int64)
    rate = np.zeros(len(requests))
    columns = [requests.nodes, requests.cores, requests.memory_bytes(scenario), requests.gpus]
    rows = zip(*(column.tolist() for column in columns), may_use_spot(requests, scenario).tolist(), strict=True)
    for index, (nodes, cores, memory_bytes, gpus, with_spot) in enumerate(rows):
        offer = _offer(scenario.matcher, nodes, Shape(cores, memory_bytes, gpus), with_spot)
        if offer:
            type_number[index] = numbers[offer.instance_type.name]
            spot[index] = offer.spot
            instances[index] = offer.instances
            rate[index] = offer.rate
    speed = speeds_of(requests, scenario)[np.sign(requests.gpus), requests.work, type_number]
    return Offers(type_number, spot, instances, speed, rate * (1 + spot * scenario.spot_rework))


def _offer(matcher: Matcher, nodes: int, total: Shape, with_spot: bool) -> Offer | None:
    hosts = nodes or 1
    host_gib = math.ceil(total.memory_bytes / hosts / GIB)
    host = Shape(math.ceil(total.cores / hosts), host_gib * GIB, math.ceil(total.gpus / hosts))
    offer = matcher.cheapest(host, with_spot)
    if offer:
        return Offer(offer.instance_type, offer.spot, hosts)
    if nodes == 1:  # A job of one node cannot be split.
        return None
    return matcher.spread(host.times(hosts), hosts, with_spot)
