"""A `BlobStore` in an S3-compatible bucket. It needs only get, put, list and delete."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

from sayou_core.errors import InvalidInputError, RemoteError
from sayou_core.sync.pack import MAX_PACK_BYTES
from sayou_core.sync.remotes.retry_after import seconds_to_wait

_SESSION_LOCK = threading.Lock()  # A boto3 session is not thread-safe, though its clients are.


@cache
def _session() -> boto3.Session:
    """One session serves the process, since each new one parses S3's API description again."""
    return boto3.Session()


class S3BlobStore:
    readers = 8

    def __init__(
        self, *, name: str, prefix: str, region: str, endpoint: str, key_id: str, secret: str
    ) -> None:
        self._name = name
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        config = Config(
            connect_timeout=10,
            read_timeout=60,
            # The sync engine does the retrying, and honours Retry-After.
            retries={"total_max_attempts": 1},
            max_pool_connections=4 * self.readers,
            # Several compatible stores reject the checksums that boto3 sends by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        try:
            # Passing the keys stops boto3 from asking a cloud instance for its credentials.
            with _SESSION_LOCK:
                self._client = _session().client(
                    "s3",
                    region_name=region,
                    endpoint_url=endpoint or None,
                    aws_access_key_id=key_id,
                    aws_secret_access_key=secret,
                    config=config,
                )
        except (BotoCoreError, ValueError) as error:
            raise InvalidInputError(f"The S3 settings cannot be used: {error}") from None

    def names(self, folder: str, after: str = "") -> Iterator[str]:
        prefix = f"{self._prefix}{folder}/"
        pages = self._client.get_paginator("list_objects_v2")
        with self._translating_errors():
            for page in pages.paginate(Bucket=self._name, Prefix=prefix, StartAfter=prefix + after):
                yield from (entry["Key"].removeprefix(prefix) for entry in page.get("Contents", ()))

    def get(self, path: str) -> bytes | None:
        with self._translating_errors():
            try:
                found = self._client.get_object(Bucket=self._name, Key=self._prefix + path)
            except self._client.exceptions.NoSuchKey:
                return None
            with found["Body"]:
                return found["Body"].read() if found["ContentLength"] <= MAX_PACK_BYTES else b""

    def put(self, path: str, data: bytes) -> None:
        with self._translating_errors():
            self._client.put_object(Bucket=self._name, Key=self._prefix + path, Body=data)

    def delete(self, path: str) -> None:
        with self._translating_errors():
            self._client.delete_object(Bucket=self._name, Key=self._prefix + path)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        bucket = f"the bucket {self._name} at {self._client.meta.endpoint_url}"
        try:
            yield
        except ClientError as error:
            response, code = error.response["ResponseMetadata"], error.response["Error"].get("Code")
            if response["HTTPStatusCode"] == 429 or response["HTTPStatusCode"] >= 500:
                wait = seconds_to_wait(response["HTTPHeaders"].get("retry-after"))
                raise RemoteError(f"Cannot use {bucket} now ({code}). Try again.", wait) from None
            raise RemoteError(
                f"Cannot use {bucket} ({code}). Check its name and region, and the access key."
            ) from None
        except ParamValidationError:
            raise InvalidInputError(f"{self._name!r} cannot be a bucket's name.") from None
        except BotoCoreError as error:
            raise RemoteError(
                f"Cannot reach {bucket} ({type(error).__name__}). Check the network.", 0
            ) from None
