"""What was done to make tests/data/stores/format-1, and how to read everything back from it.

The files were written once, by `python -m tests.promises.format1`, and are never written again.
"""

import json
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sayou_core.sync import bundle, conflicts
from sayou_core.sync.engine import Exchange
from sayou_core.sync.sql import keys
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.remote import DatabaseRemote as Log
from sayou_core.system import projects
from sayou_core.system.settings import Settings
from sayou_core.workspace import anchors as anchoring
from sayou_core.workspace import graph as links
from sayou_core.workspace import kv as keyvalues
from sayou_core.workspace import purge as purging
from sayou_core.workspace import records
from sayou_core.workspace import tags as tagging
from sayou_core.workspace import write as writing
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ProjectDir as Place

FOLDER = Path(__file__).parents[1] / "data/stores/format-1"
PLAN = "".join(
    f"Step {number} of the plan, which is long enough for deltas.\n" for number in range(9)
)


@operation
def everything(ws):
    """All that a user could get out of it, in a form that no copy's numbering affects."""
    history = ws.history
    changes = history.select("SELECT * FROM changes ORDER BY id")
    return {
        "changes": {
            c.id: [c.kind, c.key, c.author, c.time, c.content and history.read(c).decode("latin-1")]
            for c in changes
        },
        "files": {head.key: head.id for head in history.all_current()},
        "values": keyvalues.list_items(ws)["items"],
        "links": [[k["source_path"], k["target_path"], k["context"]] for k in links.everything(ws)],
        "tags": [each["tag"] for each in tagging.expand(ws, ["k8s"], 1, 0.1, 5)],
        "conflicts": [conflict["path"] for conflict in conflicts.unresolved(ws)],
        "anchored": records.provenance(ws, "cart.md")["files"],
    }


def _work(ours, theirs, sync, checkout):
    (checkout / "cart.py").write_text("CENTS = 100\n")
    place = Place.at("shop", str(checkout))
    anchoring.write(ours, "cart.md", "---\nfiles: [cart.py]\n---\nPrices are cents.\n", place)
    witness = records.Caller(place, "owner", "cli")
    first = records.remember(ours, "Queues run on Redis", witness, files=["cart.py"])
    records.remember(ours, "Queues run on NATS", witness, supersedes=first["id"])
    for path, data in (("draft.md", PLAN), ("draft.md", f"{PLAN}Ship in March.\n")):
        writing.write(ours, path, data)
    writing.move(ours, "draft.md", "plans/été 東京.md")
    writing.copy(ours, "plans/été 東京.md", "con?.md")
    writing.write(ours, "logo.png", bytes(range(256)))
    writing.write(ours, "windows.txt", "Zoë\r\n".encode("utf-16"), content_type="text/plain")
    for path in ("deleted.md", "purged.md", "leak.md"):
        writing.write(ours, path, f"{path} holds a-leaked-text")
    writing.delete(ours, "deleted.md")
    keyvalues.put(ours, "limits", {"rate": [1, 2.5]}, ttl_seconds=100 * 365 * 86_400)
    links.add(ours, "cart.md", "logo.png", context="its logo")
    tagging.link(ours, "k8s", "kubernetes", "SAME_AS")
    sync(ours, theirs)
    purging.purge(ours, path="purged.md")
    purging.purge(ours, text="a-leaked-text")
    writing.write(ours, "con?.md", "April", replace="March")
    writing.write(theirs, "con?.md", "May", replace="March")
    sync(theirs, ours, theirs)


def make(scratch):
    ours, theirs = (Workspace(Settings(str(scratch / name), user_id=name)) for name in "ab")
    with ours, theirs, closing(Database(Settings(str(FOLDER)))) as database:
        log = Log(database, "acme", "default", "a")
        log.url = "https://drive.example.com"

        def sync(*copies):
            for ws in copies:
                ws.run(lambda ws=ws: Exchange(ws, log).run())

        _work(ours, theirs, sync, scratch)
        bundle.export(ours, str(FOLDER / "notes.bundle"))
        expected = everything(ours) | {"key": keys.create(database, "acme", "a", "admin")[1]}
    shutil.copy(os.path.join(ours.folder, "history.db"), FOLDER)
    projects.Registry(str(FOLDER)).set_paused("shop", True)
    shutil.rmtree(FOLDER / "state")
    (FOLDER / "drive/drive.db.lock").unlink()
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    FOLDER.mkdir()
    with tempfile.TemporaryDirectory() as name:
        make(Path(name))
