"""Our drive, over HTTP."""

from __future__ import annotations

import json
import ssl
from typing import Any
from urllib.parse import quote

import httpx

from sayou_core import __version__
from sayou_core.errors import RemoteError
from sayou_core.sync import pack
from sayou_core.sync.address import is_loopback
from sayou_core.sync.pack import ChangeSet
from sayou_core.sync.remotes.base import Access, Page, Receipt, Stretch, retry_after
from sayou_core.text import tokens


class _Refused(RemoteError):
    def __init__(self, message: str, status: int, detail: str) -> None:
        super().__init__(message)
        self.status, self.detail = status, detail


class Drive:
    def __init__(self, url: str, slug: str, key: str, org: str | None = None) -> None:
        """With `org`, a key of another org is refused, rather than sent this org's notes."""
        self.url = url
        self._changes = f"workspaces/{quote(slug, safe='')}/changes"
        headers = {"Authorization": f"Bearer {key}", "User-Agent": f"sayou/{__version__}"}
        self._client = httpx.Client(
            base_url=f"{url}/api/v1",
            headers=headers | ({"X-Org-Id": org} if org else {}),
            timeout=httpx.Timeout(120, connect=10),
            verify=_authorities(url),
            trust_env=not is_loopback(url),  # plain HTTP must not go out through a proxy
        )

    def check(self) -> Access:
        match self._json(self._request("GET", "me")[1]):
            case {"user": str(user), "role": str(role), "shared": bool(shared), "org": str(org)}:
                return Access(user, role, shared, org)
        raise self._not_a_drive()

    def pull(self, cursor: str) -> Page:
        headers, data = self._request("GET", self._changes, cursor)
        try:
            counts = (int(headers[f"Sayou-{name}"]) for name in ("Packs", "Left"))
            flags = (headers[f"Sayou-{name}"] == "1" for name in ("Reset", "Shared"))
            (packs, left), (is_reset, is_shared) = counts, flags
            after = headers["Sayou-Cursor"]
        except (KeyError, ValueError):
            raise self._not_a_drive() from None
        if left and after == cursor:
            raise self._not_a_drive()
        return Stretch(data, after, packs, left, is_reset).page(self.url, is_shared=is_shared)

    def push(self, parcel: ChangeSet, cursor: str) -> Receipt:
        try:
            answer = self._json(
                self._request("POST", self._changes, cursor, pack.encode(parcel))[1]
            )
        except _Refused as refusal:
            if refusal.status == httpx.codes.REQUEST_ENTITY_TOO_LARGE and len(parcel.items) > 1:
                return self._push_halves(parcel, cursor)
            if refusal.status not in (httpx.codes.FORBIDDEN, httpx.codes.REQUEST_ENTITY_TOO_LARGE):
                raise
            return Receipt(set(), dict.fromkeys(parcel.ids, refusal.detail), cursor)
        match answer:
            case {
                "stored": list(stored),
                "refused": dict(refused),
                "cursor": str() | None as after,
            }:
                return Receipt(set(map(str, stored)), refused, after)
        return Receipt(set(), {}, None)

    def close(self) -> None:
        self._client.close()

    def _push_halves(self, parcel: ChangeSet, cursor: str) -> Receipt:
        middle = len(parcel.items) // 2
        first = self.push(parcel.without(set(parcel.ids[middle:])), cursor)
        second = self.push(parcel.without(set(parcel.ids[:middle])), first.cursor or cursor)
        after = None if first.cursor is None else second.cursor
        return Receipt(first.stored | second.stored, first.refused | second.refused, after)

    def _request(
        self, method: str, path: str, cursor: str = "", body: bytes | None = None
    ) -> tuple[httpx.Headers, bytes]:
        parameters, data = {"cursor": cursor} if cursor else {}, bytearray()
        headers = {"Content-Type": pack.MEDIA_TYPE} if body else {}
        try:
            with self._client.stream(
                method, path, params=parameters, content=body, headers=headers
            ) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > 2 * pack.MAX_PACK_BYTES:
                        raise self._not_a_drive()
        except httpx.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise RemoteError(
                    f"The certificate of {self.url} is not trusted: {cause}. If you have your own "
                    "authority, add it to the system's, or name its file in SSL_CERT_FILE."
                ) from None
            raise RemoteError(
                f"Cannot reach {self.url}: {cause}. Check the address and the network.", 0
            ) from None
        if not response.is_success:
            raise self._failure(response, bytes(data))
        return response.headers, bytes(data)

    def _failure(self, response: httpx.Response, data: bytes) -> RemoteError:
        status, key = response.status_code, self._client.headers["Authorization"].split()[-1]
        said = str(self._json(data).get("detail") or f"{status} {response.reason_phrase}.")
        detail = tokens.clip(said.replace(key, "[key]"), 300)
        if status == httpx.codes.UNAUTHORIZED:
            return RemoteError(f"{self.url} does not accept the key. Give another to `sayou auth`.")
        if status in (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.REQUEST_TIMEOUT) or status >= 500:
            wait = retry_after(response.headers.get("Retry-After"))
            return RemoteError(f"{self.url} cannot answer now: {detail}", wait)
        if status in (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED) or status < 400:
            return self._not_a_drive()  # a redirect is not followed: it could lead the key anywhere
        return _Refused(f"{self.url} refuses: {detail}", status, detail)

    def _json(self, data: bytes) -> dict[str, Any]:
        try:
            return dict(json.loads(data))
        except (ValueError, TypeError, RecursionError):
            return {}

    def _not_a_drive(self) -> RemoteError:
        return RemoteError(
            f"{self.url} does not answer as `sayou drive serve` does. Check the address."
        )


def _authorities(url: str) -> ssl.SSLContext:
    """httpx knows only certifi's, and a drive of one's own often has the company's."""
    if not url.startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading any would be most of an idle sync
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    return context
