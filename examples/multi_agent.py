"""Several agents on one note: appends never collide, and a stale rewrite is refused."""

import asyncio
import tempfile

from sayou import ConflictError, Workspace


async def report(url: str, agent: str, finding: str) -> None:
    async with Workspace(database_url=url, source=agent) as ws:
        await ws.write("review.md", f"- {finding}", append=True)


async def main(url: str) -> None:
    await asyncio.gather(
        report(url, "security", "The token is logged."),
        report(url, "performance", "The export makes one query per row."),
        report(url, "style", "Two helpers do the same thing."),
    )
    async with Workspace(database_url=url, source="editor") as ws:
        seen = await ws.read("review.md")
        await report(url, "security", "The session cookie never expires.")
        tidied = "\n".join(sorted(seen["content"].splitlines()))
        try:
            await ws.write("review.md", tidied, expected_version=seen["version_number"])
        except ConflictError as error:
            print("The editor was too late:", error)
        print([entry["agent_id"] for entry in (await ws.audit())["entries"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(f"sqlite:///{folder}/team.db"))
