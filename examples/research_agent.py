"""The loop of a research agent: look in memory first, save what is new, cite it."""

import asyncio

from sayou import Workspace

# Stands for the web, or a model.
SOURCES = {
    "Postgres": "Postgres allows many writers at once, and needs a server.",
    "SQLite": "SQLite allows one writer at a time, and needs no server.",
}


async def research(ws: Workspace, topic: str) -> str:
    """The path of a finding on `topic`, looked up only if there is none yet."""
    if known := (await ws.search(filters={"type": "finding", "topic": topic}))["results"]:
        print(f"{topic}: already known")
        return known[0]["path"]
    print(f"{topic}: looking it up")
    note = f"---\ntype: finding\ntopic: {topic}\n---\n{SOURCES[topic]}\n"
    return (await ws.write(f"research/{topic.lower()}.md", note))["path"]


async def main() -> None:
    async with Workspace(database_url="sqlite://", source="researcher") as ws:
        paths = {await research(ws, topic) for topic in ("SQLite", "Postgres", "SQLite")}
        evidence = await ws.recall("how many writers at once?", token_budget=200)
        sources = ", ".join(f"[[{path}]]" for path in sorted(paths))
        await ws.write("reports/database.md", f"{evidence['context']}\n\nSources: {sources}\n")
        for link in (await ws.links("reports/database.md"))["outgoing"]:
            print("The report cites", link["target_path"])


if __name__ == "__main__":
    asyncio.run(main())
