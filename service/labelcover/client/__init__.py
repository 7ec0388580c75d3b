"""A client of the service, with data frames in and out. It loads pandas only when it is asked for a frame."""

from labelcover.client.client import Client
from labelcover.client.connection import ServiceError
from labelcover.client.project import Project
from labelcover.client.run import Run

__all__ = ["Client", "Project", "Run", "ServiceError"]
