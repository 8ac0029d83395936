"""InnoDB's own note of a partition's last commit. Unlike a trigger, it also sees replicated row events."""

from typing import Self

from pydantic import BaseModel

from frostline.core.names import TableName
from frostline.mysql import status
from frostline.mysql.schema import about
from frostline.mysql.session import Session, literal

# The clock and the uptime are whole seconds, read one after the other.
_START_JITTER = 2


class LastWrite(BaseModel):
    at: int | None
    """Kept in memory only. MySQL also forgets it at an ALTER, or when it closes the table."""
    server_started: int

    @classmethod
    def read(cls, db: Session, table: TableName, partition: str) -> Self:
        at = db.value(
            "SELECT UNIX_TIMESTAMP(update_time) FROM information_schema.partitions "
            f"WHERE {about(table)} AND partition_name = {literal(partition)}"
        )
        return cls(at=at, server_started=status.started_at(db))

    def is_still(self, earlier: Self) -> bool:
        """False after a write, and after a restart or a failover, which would hide one."""
        same_server = abs(self.server_started - earlier.server_started) <= _START_JITTER
        return same_server and self.at in (None, earlier.at)
