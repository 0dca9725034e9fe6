"""The clouds whose prices come with the collection. A new one is a file here, a table in `data`, and a line below."""

from .aws import AWS
from .azure import Azure
from .gcp import GoogleCloud
from .lambda_cloud import Lambda
from .nebius import Nebius
from .oracle import Oracle

PROVIDERS = (AWS, Azure(), GoogleCloud(), Nebius(), Lambda(), Oracle())
