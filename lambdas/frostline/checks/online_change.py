"""An exchange fires no triggers and logs no rows, so a shadow table would bring the rows back."""

from collections.abc import Iterator

from frostline.checks.subject import Subject
from frostline.core.errors import Finding, Refusal
from frostline.core.names import TableName
from frostline.mysql import schema
from frostline.mysql.session import Session


def refusal(db: Session, table: TableName) -> Refusal | None:
    signs = schema.online_change(db, table)
    message = f"An online schema change is at work on the table: found {', '.join(signs)}."
    fix = "Run again when it has finished. If it was given up, drop what it left."
    return Refusal("online-schema-change", message, fix) if signs else None


def require_none(db: Session, table: TableName) -> None:
    if found := refusal(db, table):
        raise found


def check(subject: Subject) -> Iterator[Finding]:
    if subject.due and (found := refusal(subject.site.db, subject.layout.name)):
        yield found.finding()
