"""Fails a run at each of its side effects, in each way. No row may be lost, and the job must still end."""

import os
import random
from contextlib import closing, suppress
from functools import cache
from itertools import zip_longest

import pytest

from frostline.aws.clients import Clients
from tests.support.injection import WAYS, Died, Injector
from tests.support.outcomes import assert_finished, assert_none_lost, small_orders
from tests.support.world import World

pytestmark = pytest.mark.one_server

# The route and the exporter act in different steps, so two pairs have every effect of all four.
ROUTES = ["exchange-aurora", "copy-direct"]
SEED = os.environ.get("FROSTLINE_TEST_SEED", "1")
_clients = cache(Clients)
_effects = {}


@pytest.fixture(autouse=True)
def password(mysql_server, monkeypatch):
    monkeypatch.setenv("FROSTLINE_DB_PASSWORD", mysql_server.password)


def survive(server, route, injector):
    detach, exporter = route.split("-")
    options = {"aurora": exporter == "aurora", "clients": _clients()}
    with closing(World(server)) as world:
        rows = small_orders(world, detach=detach)
        world.database["concurrency"] = 1  # so that effects come in one order
        # A catalog of its own, so that each run has the same calls to make.
        catalog = {"database": world.work, "enabled": not injector.way or "UpdateCatalog" in injector.targets}
        world.raw_config = lambda: World.raw_config(world) | {"catalog": catalog}
        runner, checked = world.runner(**options), []

        def before_retry(seconds):
            if len(injector.struck) > len(checked):
                with injector.paused():
                    checked.append(assert_none_lost(world, rows))

        runner.on_enter, runner.sleep = injector.on_enter, before_retry
        result = None
        with injector.installed(), suppress(Died):
            result = runner.run({})
        if not (result and result.succeeded):
            # The steps that tend finished archives report a fault and carry on. All others are retried.
            errors = (
                [one for one in result.output["findings"] if one["severity"] == "error"] if result else []
            )
            assert {error.get("step") for error in errors} <= {"ExpireArchives", "UpdateCatalog"}, errors
            assert_none_lost(world, rows)
            world.archive_all(**options)
        assert_finished(world, rows)
        world.sql("INSERT INTO orders (day) VALUES (CURRENT_DATE)")
        assert world.ids()[-1] > rows[-1][0], "an archived id was handed out again"
        assert world.rds is None or len(world.rds.tasks) == 1, "each export is billed for the whole cluster"


def runs(server, route, way):
    """Each run's targets. A death ends its run, and other faults are retried, so a run takes one in each state."""
    if route not in _effects:
        survive(server, route, recorder := Injector())
        _effects[route] = recorder.effects
    by_state = {
        state: [(state, place) for place, effect in enumerate(effects) if WAYS[way](effect)]
        for state, effects in _effects[route].items()
    }
    # The stand-in's task moves on each time it is asked for, so a retried start leaves fewer polls to strike.
    by_state["StartExport"] += by_state.pop("PollExport")
    if way == "death":
        return [dict([target]) for targets in by_state.values() for target in targets]
    return [dict(filter(None, targets)) for targets in zip_longest(*by_state.values())]


def strike(server, route, way, planned):
    failures = []
    for targets in planned:
        injector = Injector(way, targets)
        try:
            survive(server, route, injector)
            assert len(injector.struck) == len(targets), "the run never came to one of these effects"
        except Exception as error:
            failures.append(f"{targets}, struck {list(map(str, injector.struck))}: {error!r}")
            print(failures[-1], flush=True)
    assert not failures, f"{len(failures)} of {len(planned)} runs failed, first: {failures[0]}"


@pytest.mark.sweep
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("way", list(reversed(WAYS)))
def test_every_fault(mysql_server, route, way, capsys):
    planned = runs(mysql_server, route, way)
    with capsys.disabled():
        print(f"\n{route}, {way}: {sum(map(len, planned))} faults in {len(planned)} runs")
    strike(mysql_server, route, way, planned)


@pytest.mark.parametrize("size", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("way", WAYS)
def test_a_sample_of_faults(mysql_server, route, way, size):
    chance = random.Random(f"{SEED} {route} {way} {size}")
    strike(mysql_server, route, way, chance.sample(runs(mysql_server, route, way), size))


def test_the_harness_sees_the_effects_that_matter(mysql_server):
    runs(mysql_server, "exchange-aurora", "error")

    assert {
        "ExchangePartition: mysql ALTER TABLE EXCHANGE PARTITION",
        "StartExport: rds start_export_task",
        "CollectFiles: s3 CopyObject",
        "Restore: mysql LOAD DATA LOCAL INFILE",
        "Restore: mysql COMMIT",
        "LockObjects: s3 PutObjectRetention",
        "DropTables: mysql ALTER TABLE DROP PARTITION",
    } <= {str(effect) for effects in _effects["exchange-aurora"].values() for effect in effects}
