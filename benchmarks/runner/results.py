"""A run's folder: a JSON file for each question and adapter, rewritten after each step."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from benchmarks.download import digest
from benchmarks.errors import SetupError
from benchmarks.samb import Question

Record = dict[str, Any]


class Results:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        """Refuses a folder of other settings, whose figures could not be set beside these."""
        self.folder = folder
        before = self._read(folder / "run.json")
        if not before:
            if folder.exists() and any(folder.iterdir()):
                raise SetupError(
                    f"{folder} holds no run, and is not empty. Name another with --out."
                )
            self.write("run.json", settings)
            # The records quote the data set, which is not ours to commit.
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        elif changed := [key for key in before | settings if before.get(key) != settings.get(key)]:
            raise SetupError(
                f"The run in {folder} differs in {', '.join(changed)}. Name another with --out."
            )

    def load(self, group: str, question: Question, basis: str) -> Record:
        """What was done for this question, unless it was on data other than `basis`."""
        fingerprint = digest(f"{basis}{question!r}".encode())[:16]
        record = self._read(self.folder / group / f"{question.id}.json")
        if record.get("fingerprint") == fingerprint:
            return record
        return {
            "id": question.id,
            "type": question.type,
            "question": question.text,
            "reference": question.answer,
            "fingerprint": fingerprint,
        }

    def save(self, group: str, record: Record) -> None:
        self.write(f"{group}/{record['id']}.json", record)

    def write(self, name: str, value: object) -> None:
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        draft.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")
        draft.replace(path)

    def _read(self, path: Path) -> Record:
        try:
            return dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            raise SetupError(f"{path} is damaged. Delete it, and run again.") from None
