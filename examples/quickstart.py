"""Write two notes, then find and quote them."""

import asyncio

from sayou import Workspace

DECISION = """---
type: decision
tags: [infra]
---
# Job queue

We chose Redis for queues: we already run it, and jobs are safe to repeat.
"""


async def main() -> None:
    # A throwaway store. Without `database_url` this would be your own memory.
    async with Workspace(database_url="sqlite://") as ws:
        await ws.write("decisions/queue.md", DECISION)
        await ws.write("guides/release.md", "Releases go out on Tuesdays.")

        for hit in (await ws.search(filters={"tags": "infra"}))["results"]:
            print("tagged infra:", hit["path"])
        print((await ws.recall("why did we pick Redis?", token_budget=200))["context"])


if __name__ == "__main__":
    asyncio.run(main())
