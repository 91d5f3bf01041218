"""What the model can do. A tool is a class: its docstring and fields are what the model reads."""

from __future__ import annotations

import json
from abc import abstractmethod
from datetime import date
from typing import Annotated, Any, ClassVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

import sayou
from sayou_core.agent.chat import problems
from sayou_core.agent.sandbox import Sandboxes
from sayou_core.agent.web import Web
from sayou_core.text import frontmatter, paths

# The model may write only in this folder. A web page can mislead it, so it must not be able to
# change preferences/, which is injected into every session.
ARTIFACTS = "artifacts"
_READ_TOKENS = 4000
_MAX_LISTED = 200


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]
Texts = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Tool(BaseModel, extra="forbid"):
    name: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _null_means_omitted(cls, given: Any) -> Any:
        is_object = isinstance(given, dict)
        return {k: v for k, v in given.items() if v is not None} if is_object else given

    @abstractmethod
    async def run(self, toolbox: Toolbox) -> object:
        """Return a result that JSON can hold. A `SayouError` is shown to the model, to retry."""


class Search(Tool):
    """Find the best passages in the notes and in earlier conversations."""

    name = "workspace_search"
    query: Text

    async def run(self, toolbox: Toolbox) -> object:
        found = await toolbox.ws.recall(self.query, token_budget=2000)
        return {
            "passages": found["context"] or "None match.",
            "warnings": found.get("warnings", []),
        }


class Read(Tool):
    """Read a note. A long one gives its opening and outline; pass line_start to read on."""

    name = "workspace_read"
    path: Text
    line_start: int = Field(1, ge=1)

    async def run(self, toolbox: Toolbox) -> object:
        if self.line_start == 1:
            return await toolbox.ws.read(self.path, token_budget=_READ_TOKENS)
        first, last = self.line_start, self.line_start + _READ_TOKENS
        return await toolbox.ws.read_section(
            self.path, line_start=first, line_end=last, token_budget=_READ_TOKENS
        )


class List(Tool):
    """List the notes and subfolders of a folder."""

    name = "workspace_list"
    path: str = "/"

    async def run(self, toolbox: Toolbox) -> object:
        folder = await toolbox.ws.list(self.path)
        names = [f"{folder['path']}{name}/" for name in folder["subfolders"]]
        names += [file["path"] for file in folder["files"]]
        return {"entries": names[:_MAX_LISTED], "left_out": len(names[_MAX_LISTED:])}


class Write(Tool):
    """Save findings as a Markdown note under artifacts/. Every version is kept."""

    name = "workspace_write"
    path: Text = Field(description="Such as artifacts/queues.md")
    title: Text
    content: Text = Field(description="The whole note. Its frontmatter is written for you.")
    sources: Texts = Field(description="The URLs and note paths that it rests on")
    tags: Texts = []
    expected_version: int = Field(0, description="To replace a note, the version_number you read")

    async def run(self, toolbox: Toolbox) -> object:
        name = paths.file_path(self.path).removeprefix(f"{ARTIFACTS}/").removesuffix(".md")
        written = await toolbox.ws.write(
            f"{ARTIFACTS}/{name}.md", self._note(), expected_version=self.expected_version
        )
        toolbox.saved.append(written["path"])
        return written

    def _note(self) -> str:
        lines = self.content.split("\n")
        # A model that rewrites a note often includes the old frontmatter in the content.
        own = frontmatter.parse(lines)
        fields = {"type": "research", **own.fields, "title": self.title, "date": date.today()}
        fields["tags"] = self.tags or own.items("tags")
        fields["sources"] = self.sources or own.items("sources")
        header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
        body = "\n".join(lines[own.body_start :]).strip("\n")
        return f"---\n{header}---\n\n{body}\n"


class WebSearch(Tool):
    """Search the web, for what the workspace lacks."""

    name = "web_search"
    query: Text
    max_results: int = Field(5, ge=1, le=10)

    async def run(self, toolbox: Toolbox) -> object:
        assert toolbox.web
        return {"results": await toolbox.web.search(self.query, self.max_results)}


class Python(Tool):
    """Run Python in a remote sandbox. Variables and files last for this conversation."""

    name = "execute_python"
    code: Text

    async def run(self, toolbox: Toolbox) -> object:
        assert toolbox.sandboxes
        return await toolbox.sandboxes.run(toolbox.conversation, "python", self.code)


class Bash(Tool):
    """Run bash in the same sandbox. It cannot see the workspace or the user's machine."""

    name = "execute_bash"
    command: Text

    async def run(self, toolbox: Toolbox) -> object:
        assert toolbox.sandboxes
        return await toolbox.sandboxes.run(toolbox.conversation, "bash", self.command)


class Toolbox:
    """The tools available during one answer. A tool whose service has no key is left out."""

    def __init__(
        self, ws: sayou.Workspace, web: Web | None, sandboxes: Sandboxes | None, conversation: str
    ) -> None:
        self.ws, self.web, self.sandboxes, self.conversation = ws, web, sandboxes, conversation
        self.saved: list[str] = []
        offered: list[type[Tool]] = [Search, Read, List, Write]
        offered += [WebSearch] if web else []
        offered += [Python, Bash] if sandboxes else []
        self._tools = {tool.name: tool for tool in offered}
        self.names = list(self._tools)
        self.schemas = [_schema(tool) for tool in offered]

    async def run(self, name: str, arguments: str) -> str:
        """The result as JSON, with `error` if the call failed."""
        try:
            if name not in self._tools:
                raise sayou.InvalidInputError(f"No tool {name!r}. Use {', '.join(self.names)}.")
            result = await self._tools[name].model_validate_json(arguments or "{}").run(self)
        except ValidationError as error:
            result = {"error": f"Nothing was done. Correct the arguments: {problems(error)}"}
        except sayou.SayouError as error:
            result = {"error": str(error)}
        return json.dumps(result, ensure_ascii=False).encode(errors="replace").decode()


def _schema(tool: type[Tool]) -> dict[str, Any]:
    parameters = tool.model_json_schema()
    del parameters["title"]
    for field in parameters["properties"].values():
        del field["title"]
    function = {"name": tool.name, "description": parameters.pop("description")}
    return {"type": "function", "function": function | {"parameters": parameters}}
