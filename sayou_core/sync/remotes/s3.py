"""A shelf in an S3-compatible bucket. It asks for nothing beyond get, put, list and delete."""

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
from sayou_core.sync.remotes.base import retry_after
from sayou_core.sync.remotes.buckets import Bucket

_SESSION_LOCK = threading.Lock()


@cache
def _session() -> boto3.Session:
    """Shared, since each one parses the description of S3 anew."""
    return boto3.Session()


class S3BlobStore:
    readers = 8

    def __init__(self, bucket: Bucket) -> None:
        self._name = bucket.name
        self._prefix = f"{bucket.prefix.strip('/')}/".lstrip("/")
        config = Config(
            connect_timeout=10,
            read_timeout=60,
            retries={"total_max_attempts": 1},  # the caller retries, and honours Retry-After
            max_pool_connections=4 * self.readers,
            # Several compatible stores reject the checksums that are now the default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        try:
            # With the keys given, boto3 never goes looking for an instance's credentials.
            with _SESSION_LOCK:
                self._client = _session().client(
                    "s3",
                    region_name=bucket.region,
                    endpoint_url=bucket.endpoint or None,
                    aws_access_key_id=bucket.key_id,
                    aws_secret_access_key=bucket.secret,
                    config=config,
                )
        except (BotoCoreError, ValueError) as error:
            raise InvalidInputError(f"The S3 settings cannot be used: {error}") from None

    def leaves(self, folder: str, after: str = "") -> Iterator[str]:
        prefix = f"{self._prefix}{folder}/"
        pages = self._client.get_paginator("list_objects_v2")
        with self._translating():
            for page in pages.paginate(Bucket=self._name, Prefix=prefix, StartAfter=prefix + after):
                yield from (entry["Key"].removeprefix(prefix) for entry in page.get("Contents", ()))

    def get(self, name: str) -> bytes | None:
        with self._translating():
            try:
                found = self._client.get_object(Bucket=self._name, Key=self._prefix + name)
            except self._client.exceptions.NoSuchKey:
                return None
            with found["Body"]:
                return found["Body"].read() if found["ContentLength"] <= MAX_PACK_BYTES else b""

    def put(self, name: str, data: bytes) -> None:
        with self._translating():
            self._client.put_object(Bucket=self._name, Key=self._prefix + name, Body=data)

    def delete(self, name: str) -> None:
        with self._translating():
            self._client.delete_object(Bucket=self._name, Key=self._prefix + name)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        place = f"the bucket {self._name} at {self._client.meta.endpoint_url}"
        try:
            yield
        except ClientError as error:
            about, code = error.response["ResponseMetadata"], error.response["Error"].get("Code")
            if about["HTTPStatusCode"] == 429 or about["HTTPStatusCode"] >= 500:
                wait = retry_after(about["HTTPHeaders"].get("retry-after"))
                raise RemoteError(f"Cannot use {place} now ({code}). Try again.", wait) from None
            raise RemoteError(
                f"Cannot use {place} ({code}). Check its name and region, and the access key."
            ) from None
        except ParamValidationError:
            raise InvalidInputError(f"{self._name!r} cannot be a bucket's name.") from None
        except BotoCoreError as error:
            raise RemoteError(
                f"Cannot reach {place} ({type(error).__name__}). Check the network.", 0
            ) from None
