"""Keep settings as JSON values, and one that expires."""

import asyncio

from sayou import Workspace


async def main() -> None:
    async with Workspace(database_url="sqlite://") as ws:
        await ws.kv_set("config.editor", {"indent": 4, "format_on_save": True})
        await ws.kv_set("config.language", "en")
        for item in (await ws.kv_list(prefix="config."))["items"]:
            print(item["key"], "=", item["value"])

        await ws.kv_set("cache.rates", [1.08, 0.85], ttl_seconds=1)
        await asyncio.sleep(1.1)
        print("found after it expired:", (await ws.kv_get("cache.rates"))["found"])


if __name__ == "__main__":
    asyncio.run(main())
