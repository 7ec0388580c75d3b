"""Give annotators and guesses their own tables, and gather picks, prepared picks and leases in one"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

TEXT, WHOLE, REAL, FLAG = sa.Text(), sa.BigInteger(), sa.Double(), sa.Boolean()


def upgrade() -> None:
    add_annotators()
    split_votes()
    rebuild_labels()
    gather_assignments()
    keep_majority()
    create("replacements", ["graph_id", "node"], node=TEXT, version=WHOLE, at=REAL)
    op.drop_table("vote_counts")
    op.add_column("label_revisions", sa.Column("unweighed", WHOLE, server_default="0", nullable=False))
    op.add_column("label_queues", sa.Column("prepared_version", WHOLE, server_default="0", nullable=False))
    op.execute("UPDATE label_queues SET prepared_from = '', prepared_after = 0")


def create(table, key, /, *constraints, optional=(), **columns):
    """A table whose rows belong to a graph."""
    columns = {"graph_id": TEXT, "workspace": TEXT, **columns}
    op.create_table(
        table,
        *(
            kind if isinstance(kind, sa.Column) else sa.Column(name, kind, nullable=name in optional)
            for name, kind in columns.items()
        ),
        sa.ForeignKeyConstraint(["graph_id"], ["graphs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint(*key),
        *constraints,
    )


def index(table, *columns):
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)


def set_aside(table):
    """Drop a table, and keep its rows in `earlier`."""
    op.execute(f"CREATE TABLE earlier AS SELECT * FROM {table}")
    op.drop_table(table)


def add_annotators():
    create("annotators", ["graph_id", "name"], name=TEXT, kind=TEXT, created_at=REAL)
    op.add_column("invitations", sa.Column("kind", TEXT, server_default="person", nullable=False))
    op.execute(
        "INSERT INTO annotators (graph_id, workspace, name, kind, created_at) "
        "SELECT graph_id, workspace, annotator, 'person', min(at) FROM ("
        "SELECT graph_id, workspace, annotator, updated_at AS at FROM votes WHERE source = 'person' "
        "UNION ALL SELECT graph_id, workspace, annotator, created_at FROM invitations "
        "UNION ALL SELECT graph_id, workspace, annotator, until FROM leases"
        ") AS named GROUP BY graph_id, workspace, annotator"
    )
    # A name is now a person's or a model's. Where it was both, the model gets one of its own.
    connection = op.get_bind()
    taken = {*map(tuple, connection.execute(sa.text("SELECT graph_id, name FROM annotators")))}
    models = connection.execute(
        sa.text(
            "SELECT graph_id, workspace, annotator, min(updated_at) FROM votes WHERE source = 'model' "
            "GROUP BY graph_id, workspace, annotator"
        )
    ).all()
    models_own = {(graph, name) for graph, _, name, _ in models}
    for graph, workspace, old, at in models:
        new = old
        while new == "anonymous" or (graph, new) in taken or (new != old and (graph, new) in models_own):
            new += " (model)"
        taken.add((graph, new))
        given = {"graph": graph, "workspace": workspace, "old": old, "new": new, "at": at}
        for table in ("votes", "history") if new != old else ():
            theirs = "graph_id = :graph AND annotator = :old AND source = 'model'"
            connection.execute(sa.text(f"UPDATE {table} SET annotator = :new WHERE {theirs}"), given)
        connection.execute(
            sa.text("INSERT INTO annotators VALUES (:graph, :workspace, :new, 'model', :at)"), given
        )


def split_votes():
    """A ruling joins the key, so that it can stand beside its author's ordinary vote."""
    set_aside("votes")
    both = {
        "node": TEXT,
        "annotator": TEXT,
        "status": TEXT,
        "label": TEXT,
        "holdout": FLAG,
        "updated_at": REAL,
    }
    own = {"annotation_id": WHOLE, "final": FLAG, "task_id": WHOLE, "project_id": WHOLE}
    key = ["graph_id", "node", "annotator"]
    create(
        "votes", [*key, "annotation_id", "final"], optional=["label", "task_id", "project_id"], **both, **own
    )
    create("guesses", key, optional=["label", "confidence"], **both, confidence=REAL)
    for table, source, columns in (("votes", "person", both | own), ("guesses", "model", both)):
        names = ", ".join(["graph_id", "workspace", *columns])
        op.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM earlier WHERE source = '{source}'")
        op.add_column(table, sa.Column("outdated", FLAG, server_default=sa.false(), nullable=False))
        index(table, "graph_id", "annotator", "node")
    op.drop_table("earlier")


def rebuild_labels():
    """They are tallied again afterwards, since the rules for `unlabelable` and for ties have changed."""
    set_aside("labels")
    consensus = {"status": TEXT, "label": TEXT, "holdout": FLAG, "final": FLAG, "guess": TEXT}
    create(
        "labels", ["graph_id", "node"], optional=["label", "guess"], node=TEXT, revision=WHOLE, **consensus
    )
    op.execute(
        "INSERT INTO labels (graph_id, workspace, node, revision, status, label, holdout, final) "
        "SELECT graph_id, workspace, node, revision, status, label, holdout, basis = 'final' FROM earlier "
        "WHERE basis != 'model'"
    )
    op.drop_table("earlier")
    op.create_index("ix_labels_consensus", "labels", ["graph_id", *consensus, "node"])
    index("labels", "graph_id", "revision")


def gather_assignments():
    """Prepared picks are left behind. They are made again when they are next needed."""
    optional = {
        "holder": TEXT,
        "until": REAL,
        "seconds": REAL,
        "reason": TEXT,
        "label": TEXT,
        "confidence": REAL,
    }
    create(
        "assignments",
        ["id"],
        sa.ForeignKeyConstraint(["recommendation_id"], ["recommendations.id"], ondelete="CASCADE"),
        optional=[*optional, "recommendation_id"],
        id=WHOLE.with_variant(sa.Integer(), "sqlite"),
        created_at=REAL,
        **dict.fromkeys(["node", "kind", "purpose", "recommendation_id"], TEXT),
        tab=sa.Column("tab", TEXT, server_default="", nullable=False),
        restricted=sa.Column("restricted", FLAG, server_default=sa.false(), nullable=False),
        **optional,
    )
    into = "INSERT INTO assignments (graph_id, workspace, node, kind, created_at, purpose, holder, until"
    op.execute(
        f"{into}, recommendation_id, restricted) "
        "SELECT picks.graph_id, picks.workspace, node, 'pick', created_at, "
        "CASE WHEN strategy IN ('acceptance', 'review') THEN strategy "
        "WHEN picks.audit THEN 'audit' ELSE 'label' END, "
        "holder, held_until, recommendation_id, restricted "
        "FROM picks JOIN recommendations ON recommendations.id = recommendation_id"
    )
    connection = op.get_bind()
    for graph, settings in connection.execute(
        sa.text("SELECT graph_id, CAST(settings AS TEXT) FROM label_queues")
    ).all():
        leases = (
            f"{into}, seconds, reason, label, confidence) "
            "SELECT graph_id, workspace, node, 'lease', until - :seconds, "
            "CASE WHEN reason IN ('conflict', 'review') THEN reason ELSE 'label' END, "
            "annotator, until, :seconds, reason, label, confidence "
            "FROM leases WHERE graph_id = :graph ORDER BY rank"
        )
        connection.execute(sa.text(leases), {"graph": graph, "seconds": float(json.loads(settings)["lease"])})
    for columns in (["node"], ["until"], ["holder", "until"], ["kind", "purpose", "id"]):
        index("assignments", "graph_id", *columns)
    index("assignments", "recommendation_id")
    for table in ("picks", "leases", "prepared_picks"):
        op.drop_table(table)


def keep_majority():
    """New graphs weigh their annotators by default. Those that exist keep the rule that made their labels."""
    op.add_column("class_lists", sa.Column("stamp", TEXT, server_default="-", nullable=False))
    op.execute("UPDATE class_lists SET weights = '{}'")
    majority = json.dumps({"consensus": "majority"}).replace(":", r"\:")
    op.execute(
        f"INSERT INTO class_lists (graph_id, workspace, classes, weights) "
        f"SELECT id, workspace, '{majority}', '{{}}' "
        "FROM graphs WHERE id NOT IN (SELECT graph_id FROM class_lists)"
    )
