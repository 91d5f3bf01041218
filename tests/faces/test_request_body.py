import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from sayou_core.system import request_body

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client():
    async def echo(request):
        return Response(await request_body.bounded(request, 4, "Send less.").body())

    transport = httpx.ASGITransport(Starlette(routes=[Route("/", echo, methods=["POST"])]))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as made:
        yield made


@pytest.mark.parametrize(
    ("size", "headers", "status", "text", "bytes_read"),
    [
        (4, {}, 200, "xxxx", 4),
        (4, {"content-length": "4"}, 200, "xxxx", 4),
        (99, {}, 413, "Send less.", 5),
        (5, {"content-length": "5"}, 413, "Send less.", 0),
    ],
)
async def test_a_body_is_read_no_further_than_the_limit(
    client, size, headers, status, text, bytes_read
):
    sent = []

    async def body():
        for _ in range(size):
            sent.append(b"x")
            yield b"x"

    response = await client.post("/", content=body(), headers=headers)
    assert (response.status_code, response.text, len(sent)) == (status, text, bytes_read)
