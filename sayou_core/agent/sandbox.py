"""Code runs in an E2B sandbox, one per conversation, and nowhere else."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import e2b
import httpx
from e2b_code_interpreter import AsyncSandbox, Execution, OutputMessage

from sayou_core.agent.settings import PREFIX, Settings
from sayou_core.errors import ProviderError
from sayou_core.text.tokens import clip_middle, one_line

RUN_SECONDS = 120
# The most characters that one run may print. The SDK holds them all in memory.
MAX_PRINTED = 5_000_000
_SHOWN = 8000
_FAILURES = (e2b.SandboxException, e2b.ServiceBusyException, httpx.HTTPError, OSError, ValueError)


@dataclass
class _Lease:
    """One conversation's sandbox, and the lock that makes its runs take turns."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    sandbox: asyncio.Task[AsyncSandbox] | None = None
    idle_timer: asyncio.TimerHandle | None = None


class Sandboxes:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.e2b_api_key
        self._idle_seconds = settings.sandbox_idle_seconds
        # E2B closes the sandbox after this long, even if this process has been killed.
        self._lifetime = round(self._idle_seconds) + RUN_SECONDS + 30
        # The values are weak, so a lease disappears once no run and no idle timer refers to it.
        self._leases: WeakValueDictionary[str, _Lease] = WeakValueDictionary()
        self._closing: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        for lease in list(self._leases.values()):
            self._end(lease)
        await asyncio.gather(*self._closing)

    def close(self, conversation: str) -> None:
        if lease := self._leases.get(conversation):
            self._end(lease)

    async def run(self, conversation: str, language: str, code: str) -> dict[str, str]:
        """Run code in the conversation's sandbox. Its runs execute one at a time, in order."""
        lease = self._leases.setdefault(conversation, _Lease())
        async with lease.lock:
            if lease.idle_timer:
                lease.idle_timer.cancel()
            try:
                execution = await self._execute(lease, language, code)
            except BaseException:
                # Closing the sandbox is the only sure way to stop code that may still be running.
                self._end(lease)
                raise
            loop = asyncio.get_running_loop()
            lease.idle_timer = loop.call_later(self._idle_seconds, self._end, lease)
        return _report(execution)

    async def _execute(self, lease: _Lease, language: str, code: str) -> Execution:
        printed = 0

        def count(output: OutputMessage) -> None:
            nonlocal printed
            if (printed := printed + len(output.line)) > MAX_PRINTED:
                raise _lost(f"The code printed over {MAX_PRINTED:,} characters.")

        try:
            sandbox = await self._sandbox(lease)
            # The SDK times out only when there is no output, so it would never stop a printing
            # loop.
            async with asyncio.timeout(RUN_SECONDS):
                return await sandbox.run_code(code, language, on_stdout=count, on_stderr=count)
        except TimeoutError as error:
            raise _lost(f"The code ran for over {RUN_SECONDS} seconds.") from error
        except e2b.AuthenticationException as error:
            raise ProviderError(f"E2B refused the key. Check {PREFIX}E2B_API_KEY.") from error
        except _FAILURES as error:
            cause = one_line(str(error), 300) or type(error).__name__
            raise _lost(f"The sandbox failed ({cause}).") from error

    async def _sandbox(self, lease: _Lease) -> AsyncSandbox:
        if lease.sandbox:
            sandbox = await lease.sandbox
            await sandbox.set_timeout(self._lifetime)
            return sandbox
        # With E2B_DEBUG set, the SDK would otherwise send the code to this machine.
        creation = AsyncSandbox.create(timeout=self._lifetime, api_key=self._key, debug=False)
        lease.sandbox = asyncio.create_task(creation)
        # Creation must finish even if the request is cancelled, because closing a sandbox needs its
        # id.
        return await asyncio.shield(lease.sandbox)

    def _end(self, lease: _Lease) -> None:
        if lease.idle_timer:
            lease.idle_timer.cancel()
        if lease.sandbox:
            closing = asyncio.create_task(_kill(lease.sandbox))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
        lease.sandbox = lease.idle_timer = None


async def _kill(creation: asyncio.Task[AsyncSandbox]) -> None:
    await asyncio.wait([creation])
    if creation.exception():
        return
    try:
        await creation.result().kill(request_timeout=10)
    except (*_FAILURES, e2b.AuthenticationException) as error:
        logging.getLogger(__name__).warning("A sandbox is left to expire: %s", error)


def _lost(cause: str) -> ProviderError:
    return ProviderError(f"{cause} The next run starts a new sandbox, with no files or variables.")


def _report(execution: Execution) -> dict[str, str]:
    error = execution.error
    parts = {
        "stdout": "".join(execution.logs.stdout),
        "stderr": "".join(execution.logs.stderr),
        "value": "\n".join(result.text or "(not text)" for result in execution.results),
        "error": f"{error.name}: {error.value}\n{error.traceback}" if error else "",
    }
    return {"stdout": ""} | {k: clip_middle(text, _SHOWN) for k, text in parts.items() if text}
