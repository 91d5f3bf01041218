"""Edit a note, look back over it, and undo a deletion."""

import asyncio

from sayou import Workspace


async def main() -> None:
    async with Workspace(database_url="sqlite://") as ws:
        await ws.write("plan.md", "# Plan\nShip in March.\n")
        await ws.write("plan.md", "April", replace="March")
        print((await ws.diff("plan.md", 1, 2))["diff"])

        await ws.delete("plan.md")
        await ws.restore("plan.md", version=1)
        for version in (await ws.history("plan.md"))["versions"]:
            old = await ws.read("plan.md", version=version["version_number"])
            print(f"v{old['version_number']}:", old["content"].splitlines()[-1])


if __name__ == "__main__":
    asyncio.run(main())
