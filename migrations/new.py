"""Draft the next migration from the changes to the tables.

python migrations/new.py "What it changes"
"""

import sys
import tempfile
from pathlib import Path

from alembic import command

from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.migrate import alembic_config, migrate
from labelcover.runtime.storage.store import Store

if __name__ == "__main__":
    number = len(list(Path(__file__).parent.glob("versions/*.py"))) + 1
    with tempfile.TemporaryDirectory() as folder:
        store, config = Store(Settings(data_dir=folder)), alembic_config()
        migrate(store)
        with store.engine.connect() as config.attributes["connection"]:
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
