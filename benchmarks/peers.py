"""The peers, tuned for bulk work. Each returns its seconds by part, once its output has been checked."""

import shutil
import subprocess
from contextlib import suppress

from benchmarks.site import LANES, SCHEMA, Site, require, timed

_LOAD_TRIES = 3


class _Deadlock(Exception):
    pass


def _run(*command: object) -> None:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if done.returncode and "Deadlock found" in done.stderr:
        raise _Deadlock(command[0])
    require(done.returncode == 0, f"{command[0]} ran: {done.stderr[-500:]}")


def _dsn(site: Site) -> str:
    server = site.server
    return f"h={server.host},P={server.port},u={server.user},p={server.password}"


def dump_load_checksum(site: Site, name: str, rows: int) -> dict[str, float]:
    """mydumper, myloader, then pt-table-checksum on both copies. Nothing is deleted or uploaded."""
    server, folder = site.server, site.scratch / "dump"
    login = ["-h", server.host, "-P", server.port, "-u", server.user, "-p", server.password, "-t", LANES]

    def checksum() -> None:
        for schema in (SCHEMA, "bench_copy"):
            _run(
                *("pt-table-checksum", _dsn(site), f"--databases={schema}", f"--tables={name}"),
                *("--replicate=bench_work.checksums", "--recursion-method=none", "--no-check-binlog-format"),
                *("--chunk-size=100000", "--no-check-plan", "--no-version-check", "--quiet"),
            )

    def load_seconds() -> float:
        """myloader's two threads sometimes deadlock. Only the try that works is timed."""
        for _ in range(_LOAD_TRIES):
            site.sql("DROP DATABASE IF EXISTS bench_copy")
            with suppress(_Deadlock):
                return timed(lambda: _run("myloader", *login, "-d", folder, "-B", "bench_copy"))
        raise SystemExit(f"Check failed: myloader deadlocked {_LOAD_TRIES} times")

    dump = ["mydumper", *login, "-B", SCHEMA, "-T", name, "-o", folder, "--rows", 100_000, "--no-locks"]
    seconds = {
        "mydumper": timed(lambda: _run(*dump)),
        "myloader": load_seconds(),
        "pt-table-checksum": timed(checksum),
    }
    sums = site.sql(
        "SELECT SUM(this_cnt), GROUP_CONCAT(this_crc ORDER BY chunk) FROM bench_work.checksums GROUP BY db"
    )
    require(
        len(sums) == 2 and sums[0] == sums[1] and sums[0][0] == rows, "the dump's copy has equal checksums"
    )
    site.sql("DROP DATABASE bench_copy", "DROP DATABASE bench_work")
    shutil.rmtree(folder)
    return seconds


def pt_archiver(site: Site, name: str, rows: int) -> float:
    """Writes a file and deletes the rows. It verifies nothing."""
    path = site.scratch / "archived.tsv"
    seconds = timed(
        lambda: _run(
            *("pt-archiver", f"--source={_dsn(site)},D={SCHEMA},t={name}", f"--file={path}", "--where=1=1"),
            *("--limit=10000", "--commit-each", "--bulk-delete", "--buffer"),
            *("--no-check-charset", "--no-version-check"),
        )
    )
    # Its file does not keep binary values, so only the number of lines can be checked.
    with path.open("rb") as file:
        lines = sum(1 for _ in file)
    require(lines >= rows and site.count(f"{SCHEMA}.{name}") == 0, "pt-archiver moved every row")
    path.unlink()
    return seconds
