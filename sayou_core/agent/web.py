"""Web search, through Tavily."""

from __future__ import annotations

import httpx
from tavily import AsyncTavilyClient, errors

from sayou_core.agent.settings import PREFIX, Settings
from sayou_core.errors import ProviderError
from sayou_core.text import fence
from sayou_core.text.tokens import clip, one_line

_FIELD_CHARS = 2000
# The SDK's errors have no common base class, and it lets those of httpx and json through.
_FAILURES = (
    errors.BadRequestError,
    errors.ForbiddenError,
    errors.TimeoutError,
    httpx.HTTPError,
    ValueError,
)


class Web:
    def __init__(self, settings: Settings) -> None:
        self._client = AsyncTavilyClient(
            settings.tavily_api_key, api_base_url=str(settings.tavily_base_url)
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def search(self, query: str, limit: int) -> list[dict[str, str]]:
        try:
            found = await self._client.search(query, max_results=limit, timeout=30)
        except errors.InvalidAPIKeyError as error:
            raise ProviderError(f"Tavily refused the key. Check {PREFIX}TAVILY_API_KEY.") from error
        except errors.UsageLimitExceededError as error:
            raise ProviderError("Tavily's rate limit is used up. Search again later.") from error
        except _FAILURES as error:
            cause = one_line(str(error), 300) or type(error).__name__
            raise ProviderError(f"The web search failed: {cause}") from error
        return [
            {
                field: fence.defuse(clip(page.get(field) or "", _FIELD_CHARS))
                for field in ("title", "url", "content")
            }
            for page in found["results"][:limit]
        ]
