"""What the supervisor runs as a worker. The arguments are its queues."""

import sys

from labelcover import logs
from labelcover.jobs import worker
from labelcover.settings import Settings
from labelcover.supervisor import stop_with_supervisor

if __name__ == "__main__":
    logs.configure()
    stop_with_supervisor()
    worker.run(Settings.from_env(), sys.argv[1:])
