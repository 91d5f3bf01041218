"""Which bucket is meant, without loading boto3."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from sayou_core.errors import InvalidInputError
from sayou_core.system import extras
from sayou_core.system.settings import Settings

if TYPE_CHECKING:
    from sayou_core.sync.remotes.blob_store import BlobStore


class Bucket(NamedTuple):
    name: str
    prefix: str
    region: str
    endpoint: str
    key_id: str
    secret: str


def of(settings: Settings) -> Bucket:
    if not settings.s3_bucket_name:
        raise InvalidInputError("The S3 keys are set, but no bucket. Set SAYOU_S3_BUCKET_NAME.")
    place = settings.s3_bucket_name, "sayou", settings.s3_region, settings.s3_endpoint_url
    return Bucket(*place, settings.s3_access_key_id, settings.s3_secret_access_key)


def open_shelf(bucket: Bucket) -> BlobStore:
    extras.require("s3", "boto3")
    from sayou_core.sync.remotes.s3 import S3BlobStore

    return S3BlobStore(bucket)
