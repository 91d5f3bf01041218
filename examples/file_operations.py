"""Copy, move, glob and grep. Links follow a move."""

import asyncio

from sayou import Workspace


async def main() -> None:
    async with Workspace(database_url="sqlite://") as ws:
        await ws.write("drafts/plan.md", "# Plan\nTODO: price the annual tier\n")
        await ws.write("index.md", "Start with [[plan]].\n")
        await ws.copy("drafts/plan.md", "templates/blank-plan.md")
        await ws.move("drafts/plan.md", "archive/roadmap.md")

        print([file["path"] for file in (await ws.glob("*/*.md"))["files"]])
        for file in (await ws.grep("todo", path_pattern="archive/**"))["results"]:
            print(file["path"], "has a TODO on line", file["matches"][0]["line_number"])
        (link,) = (await ws.links("index.md"))["outgoing"]
        print("index.md still links to", link["target_path"])


if __name__ == "__main__":
    asyncio.run(main())
