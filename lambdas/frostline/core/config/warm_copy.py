"""A table's `warm_copy`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from frostline.core.config.base import Length, Lower, Name, OneOrMany
from frostline.core.config.database import Endpoint
from frostline.core.units import Span

Interval = Literal["hour", "day", "week", "month"]
_CLICKHOUSE_PORTS = {"verify": 8443, "disabled": 8123}


class WarmCopy(Endpoint):
    host: str = Field(min_length=1)
    """The copy's server. A reader will do."""
    kind: Annotated[Literal["mysql", "clickhouse"], Lower] = "mysql"
    """ClickHouse is reached over its HTTP interface, by default on port 8443, or 8123 without TLS."""
    table: Name
    """database.table, in the copy."""
    interval: Annotated[Interval, Lower] = "day"
    """How much is compared: the last such interval that ended at least `max_lag` ago."""
    max_lag: Length = Span(1, "hour")
    """How far the copy's newest key may be behind the table's."""
    key_columns: Annotated[tuple[str, ...], OneOrMany] = ()
    """What tells rows apart. Left out, the table's primary key."""
    final: bool = False
    """ClickHouse only: read with FINAL, for a copy that keeps versions of a row until they merge."""

    @model_validator(mode="wrap")
    @classmethod
    def _usual_port(cls, data: Any, validate: Any) -> Any:
        copy = validate(data)
        if copy.kind == "clickhouse" and "port" not in copy.model_fields_set:
            return copy.model_copy(update={"port": _CLICKHOUSE_PORTS[copy.tls]})
        return copy

    @model_validator(mode="after")
    def _fits_the_kind(self) -> Self:
        if self.kind == "clickhouse" and self.iam_auth:
            raise ValueError("ClickHouse has no iam_auth; use secret_arn")
        if self.kind == "mysql" and self.final:
            raise ValueError("final has no use without kind: clickhouse; remove it")
        return self
