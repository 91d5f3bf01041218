"""The library's operations as REST. Each answers with the keys that the library returns."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel

from sayou_core.api.dependencies import Json, Readable, Writable
from sayou_core.text.decode import MARKDOWN
from sayou_core.text.links import REFERENCE
from sayou_core.workspace import (
    chunks,
    embeddings,
    folders,
    graph,
    kv,
    metadata,
    overview,
    read,
    search,
    versions,
    write,
)

router = APIRouter(prefix="/workspaces/{slug}")


class Writing(BaseModel):
    content: str
    source: str | None = None
    content_type: str = MARKDOWN
    append: bool = False
    replace: str | None = None
    expected_version: int | None = None


class Destination(BaseModel):
    destination: str


class Value(BaseModel):
    value: Any
    ttl_seconds: int | None = None


class Ends(BaseModel):
    source_path: str
    target_path: str
    link_type: str = REFERENCE


class Link(Ends):
    context: str | None = None


@router.get("/files")
def list_files(ws: Readable, path: str = "/", recursive: bool = False) -> Json:
    return dict(folders.list_folder(ws, path, recursive=recursive))


@router.get("/files/{path:path}", name="read")
def read_route(
    ws: Readable, path: str, token_budget: int = 4000, version: int | None = None
) -> Json:
    return dict(read.read(ws, path, token_budget=token_budget, version=version))


@router.put("/files/{path:path}", name="write")
def write_route(ws: Writable, path: str, body: Writing) -> Json:
    """An omitted `content_type` is taken from the extension, or is Markdown if that is unknown."""
    return dict(write.write(ws, path, **body.model_dump(exclude_unset=True)))


@router.delete("/files/{path:path}")
def delete(ws: Writable, path: str) -> Json:
    return dict(write.delete(ws, path))


@router.post("/move/{path:path}")
def move(ws: Writable, path: str, body: Destination) -> Json:
    return dict(write.move(ws, path, body.destination))


@router.post("/copy/{path:path}")
def copy(ws: Writable, path: str, body: Destination) -> Json:
    return dict(write.copy(ws, path, body.destination))


@router.get("/history/{path:path}")
def history(ws: Readable, path: str, limit: int = 20) -> Json:
    return dict(versions.history(ws, path, limit=limit))


@router.get("/diff/{path:path}")
def diff(ws: Readable, path: str, version_a: int, version_b: int) -> Json:
    return dict(versions.diff(ws, path, version_a, version_b))


@router.get("/search", name="search")
def search_route(ws: Readable, query: str | None = None, limit: int = 20) -> Json:
    return dict(search.search(ws, query=query, limit=limit))


@router.get("/recall")
def recall(ws: Readable, query: str, token_budget: int = 1000, project: str | None = None) -> Json:
    return dict(search.recall(ws, query, token_budget=token_budget, project=project))


@router.get("/search-chunks")
def search_chunks(
    ws: Readable, query: str, path_pattern: str | None = None, limit: int = 20
) -> Json:
    return dict(chunks.search(ws, query, path_pattern=path_pattern, limit=limit))


@router.get("/semantic-search")
def semantic_search(ws: Readable, query: str, top_k: int = 10) -> Json:
    return dict(search.semantic_search(ws, query, top_k))


@router.get("/chunks/{path:path}")
def read_chunks(ws: Readable, path: str, chunk_index: int | None = None) -> Json:
    if chunk_index is None:
        return dict(chunks.outline(ws, path))
    return dict(chunks.read(ws, path, chunk_index))


@router.get("/links/{path:path}")
def read_links(ws: Readable, path: str) -> Json:
    return dict(graph.links(ws, path))


@router.post("/links")
def add_link(ws: Writable, link: Link) -> Json:
    return dict(graph.add(ws, link.source_path, link.target_path, link.link_type, link.context))


@router.delete("/links")
def remove_link(ws: Writable, link: Annotated[Ends, Query()]) -> Json:
    return dict(graph.remove(ws, link.source_path, link.target_path, link.link_type))


@router.get("/traverse/{path:path}")
def traverse(ws: Readable, path: str, depth: int = 1) -> Json:
    return dict(graph.traverse(ws, path, depth=depth))


@router.get("/graph", name="graph")
def graph_route(ws: Readable) -> Json:
    return dict(graph.graph(ws))


@router.get("/schema")
@router.post("/schema/refresh")
def schema(ws: Readable) -> Json:
    return dict(overview.schema(ws))


@router.get("/kv")
def list_values(ws: Readable, prefix: str | None = None) -> Json:
    return dict(kv.list_items(ws, prefix=prefix))


@router.get("/kv/{key:path}")
def get_value(ws: Readable, key: str) -> Json:
    return dict(kv.get(ws, key))


@router.put("/kv/{key:path}")
def set_value(ws: Writable, key: str, body: Value) -> Json:
    return dict(kv.put(ws, key, body.value, ttl_seconds=body.ttl_seconds))


@router.delete("/kv/{key:path}")
def delete_value(ws: Writable, key: str) -> Json:
    return dict(kv.delete(ws, key))


@router.post("/generate-metadata/{path:path}")
def generate_metadata(ws: Writable, path: str) -> Json:
    return metadata.generate_metadata(ws, path)


@router.post("/bulk-metadata")
def bulk_metadata(ws: Writable, path_pattern: str | None = None) -> Json:
    return metadata.generate_all_metadata(ws, path_pattern=path_pattern)


@router.post("/reindex-embeddings")
def reindex_embeddings(ws: Writable) -> Json:
    return embeddings.embed_all(ws)
