"""Fetching one file of a release from the index that pip is configured with.

`pip download` would run a source archive's build to read its metadata, so it is only asked where
its index is.
"""

from __future__ import annotations

import ast
import hashlib
import html
import os
import re
import ssl
import subprocess
import sys
from pathlib import Path

import httpx

from benchmarks.errors import SetupError

_SECTIONS = (":env:", "download", "global")  # in pip's order of precedence


def release_file(project: str, name: str, sha256: str, folder: Path) -> Path:
    """The file in `folder`, downloaded unless it is already there, whole."""
    if (path := folder / name).is_file() and digest(path.read_bytes()) == sha256:
        return path
    index, certificates = pip_index()
    shown = index.copy_with(userinfo=b"")
    remedy = f"Download {name} yourself, and name its folder with --data."
    print(f"Downloading {name} from {shown} ...", file=sys.stderr)
    try:
        verify = ssl.create_default_context(cafile=certificates) if certificates else True
        with httpx.Client(verify=verify, follow_redirects=True, timeout=60) as client:
            page = _get(client, httpx.URL(f"{str(index).rstrip('/')}/{project}/"))
            targets = re.findall(r"""href=["']([^"']+)""", page.text)
            links = [page.url.join(html.unescape(target)) for target in targets]
            link = next((link for link in links if link.path.endswith(f"/{name}")), None)
            if link is None:
                raise SetupError(f"{shown} does not have {name}. {remedy}")
            if (link.scheme, link.netloc) == (index.scheme, index.netloc):
                link = link.copy_with(userinfo=index.userinfo)
            data = _get(client, link).content
    except (httpx.HTTPError, OSError) as error:
        raise SetupError(f"Cannot download from {shown}: {error}. {remedy}") from None
    if digest(data) != sha256:
        raise SetupError(f"The {name} at {shown} does not have the SHA-256 {sha256}. {remedy}")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pip_index() -> tuple[httpx.URL, str | None]:
    """The index's address, and the file of certificates that pip trusts, if it is told of one."""
    listed = dict(re.findall(r"(?m)^([^=\s]+)=('.*'|\".*\")$", _pip("config", "list")))

    def setting(name: str) -> str | None:
        values = (listed.get(f"{section}.{name}") for section in _SECTIONS)
        return next((ast.literal_eval(value) for value in values if value), None)

    if not (index := setting("index-url")):
        default = re.search(r"(?s)--index-url <url>.*?\(default (\S+)\)", _pip("download", "-h"))
        if not default:
            raise SetupError("pip does not say which index it uses. Set PIP_INDEX_URL.")
        index = default[1]
    return httpx.URL(index), setting("cert")


def _pip(*arguments: str) -> str:
    # A venv made by uv has no pip, but the Python under it usually has.
    for python in (sys.executable, os.path.realpath(sys.executable)):
        done = subprocess.run(
            [python, "-m", "pip", *arguments],
            env=os.environ | {"COLUMNS": "1000"},
            capture_output=True,
            text=True,
            check=False,
        )
        if not done.returncode:
            return done.stdout
    raise SetupError(f"pip is needed to find the index: {done.stderr.strip()}. Or use --data.")


def _get(client: httpx.Client, url: httpx.URL) -> httpx.Response:
    response = client.get(url, headers={"Accept": "text/html, */*;q=0.1"})
    if not response.is_success:
        raise httpx.HTTPError(f"it answered {response.status_code}")  # the address may hold a token
    return response
