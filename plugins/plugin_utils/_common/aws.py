"""Connections to AWS, and its faults as messages with a cure."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from .errors import InsightError

_ATTEMPTS = 10
_CURES = {
    ("AccessDenied", "UnauthorizedOperation", "403"): "Give the IAM user or role that right: see {page}.",
    ("Throttl", "RequestLimitExceeded", "SlowDown"): "AWS went on throttling through every retry. Try again later.",
}


class Aws:
    """A boto3 session, from the options of the fragment aws."""

    def __init__(self, profile: str | None = None, region: str | None = None, endpoint_url: str | None = None) -> None:
        with failing_to("connect to AWS"):
            self._session = boto3.Session(profile_name=profile or None)
        self.region: str = region or os.environ.get("AWS_REGION") or self._session.region_name or "us-east-1"
        self._endpoint_url = endpoint_url or os.environ.get("AWS_URL") or None

    def client(self, service: str, region: str | None = None) -> Any:
        """Make a client for one of AWS's services."""
        attempts = int(os.environ.get("AWS_MAX_ATTEMPTS") or _ATTEMPTS)
        config = Config(retries={"mode": "standard", "total_max_attempts": attempts}, connect_timeout=10)
        try:
            with failing_to("connect to AWS"):
                return self._session.client(
                    service, region or self.region, endpoint_url=self._endpoint_url, config=config
                )
        except ValueError:
            raise InsightError("endpoint_url is not a URL. Give one such as https://s3.example.org.") from None


@contextmanager
def failing_to(purpose: str, page: str = "the manual") -> Iterator[None]:
    """Turn a fault of boto3 into an error that names the cure."""
    try:
        yield
    except NoCredentialsError:
        raise InsightError(
            f"Failed to {purpose}: there are no AWS credentials on the controller. Set profile, or "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from None
    except (Boto3Error, BotoCoreError, ClientError) as error:
        cure = next(
            (cure for codes, cure in _CURES.items() if any(f"({code}" in str(error) for code in codes)),
            "Check the credentials, profile, region and endpoint_url.",
        )
        raise InsightError(f"Failed to {purpose}: {str(error).rstrip('.')}. {cure.format(page=page)}") from None
