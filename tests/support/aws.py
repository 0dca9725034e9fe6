"""A stand-in for AWS on loopback. moto serves EC2 and S3. The two price APIs, which it lacks, are synthetic."""

import json
import logging
import threading
from contextlib import contextmanager

import boto3
import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

ON_DEMAND = {"c7a.large": 0.1, "m7a.large": 0.12}


def product(name, price, usage="BoxUsage"):
    dimension = {"unit": "Hrs", "pricePerUnit": {"USD": str(price)}}
    attributes = {"instanceType": name, "usagetype": f"EU-{usage}:{name}"}
    return json.dumps(
        {"product": {"attributes": attributes}, "terms": {"OnDemand": {"t": {"priceDimensions": {"d": dimension}}}}}
    )


def offering_rate(name, rate, plan="Compute", years=3, usage="BoxUsage"):
    offering = {
        "paymentOption": "All Upfront",
        "planType": plan,
        "durationSeconds": years * 31536000,
        "currency": "USD",
    }
    properties = [{"name": "instanceType", "value": name}]
    return {
        "savingsPlanOffering": offering,
        "rate": str(rate),
        "usageType": f"EU-{usage}:{name}",
        "properties": properties,
    }


class FakeAws:
    """`faults` maps a price API to the (status, error code) replies that it gives first. `calls` lists those made."""

    def __init__(self):
        from moto.server import DomainDispatcherApplication, create_backend_app

        self._moto = DomainDispatcherApplication(create_backend_app)
        self.faults, self.calls, self.url = {}, [], None
        self.replies = {
            "pricing": {"PriceList": [product(*each) for each in ON_DEMAND.items()]},
            "savingsplans": {"searchResults": [offering_rate(name, price / 2) for name, price in ON_DEMAND.items()]},
        }

    def __call__(self, environ, start_response):
        request = Request(environ)
        service = next((name for name in self.replies if f"/{name}/" in request.headers.get("Authorization", "")), None)
        if service is None:
            return self._moto(environ, start_response)
        request.get_data()
        self.calls.append(service)
        status, code = self.faults[service].pop(0) if self.faults.get(service) else (200, None)
        body = {"__type": code, "message": "no"} if code else self.replies[service]
        return Response(json.dumps(body), status)(environ, start_response)

    def bucket(self, name):
        bucket = boto3.resource("s3", endpoint_url=self.url, region_name="us-east-1").Bucket(name)
        bucket.create()
        return bucket


@contextmanager
def serving():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    fake = FakeAws()
    server = make_server("127.0.0.1", 0, fake, threaded=True)
    fake.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    try:
        yield fake
    finally:
        server.shutdown()


@pytest.fixture
def aws():
    with serving() as fake:
        yield fake
