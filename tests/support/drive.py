"""`sayou drive serve`, as a process on loopback."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import httpx

from sayou_core.sync.sql import keys
from sayou_core.sync.sql.database import Database
from sayou_core.system import settings

SAYOU = Path(sys.executable).with_name("sayou")


@dataclass
class Drive:
    url: str
    env: dict
    process: subprocess.Popen

    @property
    def home(self):
        return Path(self.env["SAYOU_HOME"])

    def key(self, org, user="ada", role="writer"):
        with patch.dict(os.environ, self.env), closing(Database(settings.load())) as database:
            return keys.create(database, org, user, role)[1]

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False
        )


@contextmanager
def serving(home, *flags, **env):
    env = {"HOME": str(home), "SAYOU_HOME": str(home), **env}
    command = [SAYOU, "drive", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Drive(process.stdout.readline().split()[-1], env, process)
        finally:
            process.kill()
