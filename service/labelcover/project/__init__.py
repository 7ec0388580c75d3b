"""A labelling project, with a folder for each subject: its tables, its rules and its use cases.

HTTP and jobs share the use cases. Their heavy steps go through `UnitOfWork.compute`.
"""

PRELOAD = f"{__name__}.preload"
"""The module that loads everything a child process needs."""

TASKS = {
    "recommendation": f"{__name__}.picks.recommendations:run_job",
    "item": f"{__name__}.batches.batches:run_job",
    "upload": f"{__name__}.intake.uploads:run_job",
    "upload_shard": f"{__name__}.intake.sharding:run_job",
    "import": f"{__name__}.transfer.importing:run_job",
    "run": f"{__name__}.runs.training:run_job",
    "scoring": f"{__name__}.runs.scoring:run_job",
    "scoring_shard": f"{__name__}.runs.scoring:run_shard",
    "llm": f"{__name__}.llm_runs.asking:run_job",
    "failure": f"{__name__}.votes.feed:announce_failure",
}
"""What each kind of job calls. They are names, so that only a job's own process has to load them."""
