"""One suite for every source of data. Those that need a server run with `-m servers`."""

import os
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import servers
from conftest import COMMAND, EXAMPLES

import cistore
from cistore import InputError, SourceError
from cistore.data.coding.states import state_for

needs_servers = pytest.mark.servers
A, B, C = 'a "b". `c`', "${x} %s 天", "select"
STATES = ["it's", "\\d ${y}", "%(z)s;--"]
QUESTIONS = [
    cistore.Statement.of([A], [B]),
    cistore.Statement.of([A], [C], [B]),
    cistore.Statement.of([A], [C], context=[(B, STATES[0])]),
]
TYPES = {A: "text", B: "text", C: "float8", "size": "float8", "day": "date", "Freq": "int"}


def rows(seed=0, size=6_000):
    """A chain, with gaps, weights, a number, a date, and a state that only one row has."""
    generator = np.random.default_rng(seed)
    a = generator.integers(3, size=size)
    b = np.where(generator.random(size) < 0.6, a, generator.integers(3, size=size))
    frame = pd.DataFrame(
        {
            A: np.array(STATES, object)[a],
            B: np.array(STATES, object)[b],
            C: (generator.random(size) < 0.2 + 0.3 * b) * 1.0,
            "size": generator.normal(a).round(3),
            "day": (
                pd.Timestamp("2024-01-01")
                + pd.to_timedelta(generator.integers(400, size=size), "D")
            ).date,
        }
    ).mask(generator.random((size, 5)) < 0.05)
    frame.loc[17, A] = "rare"
    return frame.assign(Freq=generator.integers(1, 4, size=size))


@pytest.fixture(
    params=[
        "parquet",
        "csv",
        *(pytest.param(name, marks=needs_servers) for name in ("postgres", "spark", "connect")),
    ]
)
def put(request, monkeypatch):
    """Puts rows in the source, and gives the arguments by which `load` finds them."""
    monkeypatch.setattr("cistore.data.counting.drawing.SAMPLE_ROWS", 1_500)
    kind = request.param

    def put(frame):
        Path("parts").mkdir(exist_ok=True)
        for number, part in enumerate((frame[:2_000], frame[2_000:])):
            part.to_parquet(f"parts/{number}.parquet", index=False)
            part.to_csv(f"parts/{number}.csv", index=False, float_format="%g")
        if kind == "postgres":
            frame.to_csv("all.csv", index=False)
            servers.copy_to_postgres(
                address := request.getfixturevalue(kind), "My rows", Path("all.csv"), TYPES
            )
            return {"file": address, "table": '"My rows"'}
        if kind in ("parquet", "csv"):
            return {"file": f"parts/*.{kind}", "in_place": True}
        session, address = request.getfixturevalue("spark")
        table = session.read.parquet(*map(str, sorted(Path("parts").resolve().glob("*.parquet"))))
        table.createOrReplaceGlobalTempView("rows")
        return (
            {"file": table} if kind == "spark" else {"file": address, "table": "global_temp.rows"}
        )

    return put


def test_counts_statistics_and_tables_equal_those_in_memory(store, put, write):
    store.load(frame := rows(), "memory", weight="Freq")
    loaded = store.load(name="there", weight="Freq", **put(frame))
    assert (loaded.summary.source_rows, "sample of" in loaded.notes[-1]) == (len(frame), True)
    assert 1_300 < loaded.summary.data_rows < 1_700
    here, there = (store.test(name, QUESTIONS) for name in ("memory", "there"))
    for one, other in zip(here, there, strict=True):
        assert (one.rows, one.dropped, one.df, other.from_sample) == (
            other.rows,
            other.dropped,
            other.df,
            False,
        )
        assert (one.statistic, one.p) == pytest.approx((other.statistic, other.p))
    assert store.test("there", cistore.Statement.of(["size"], [B], [A]))[0].from_sample
    store.load(nx.DiGraph([(A, B), (B, C), (A, "size"), (C, "day")]), "dag")
    sql = """SELECT variable, parents::VARCHAR AS given, state, probability, observations
             FROM cpt_rows WHERE structure = '{}'
             AND variable NOT IN ('size', 'day') ORDER BY ALL"""
    for name in ("memory", "there"):
        store.learn(name, graph="dag")
    assert store.sql(sql.format("there")) == store.sql(sql.format("memory"))
    # Bins come from the sample, so their counts are checked against the rows.
    for name in ("size", "day"):
        states = store.show("there").states[name]
        bins = frame[name].dropna().map(lambda value, v=name, own=states: state_for(v, value, own))
        expected = frame["Freq"].groupby(bins).sum()
        snapshot = store._open("there")
        assert snapshot.data.source().table([name]).tolist() == expected[list(states)].tolist()


def test_a_number_that_marks_a_gap_is_missing_outside_the_sample_too(store, put):
    frame = rows().assign(Freq=1)
    frame.loc[[5, 2_500], "size"], frame.loc[7, "size"] = -999.0, 1e-120
    store.load(name="there", missing=["-999"], weight="Freq", **put(frame))
    counts = store._open("there").data.source().table(["size"])
    assert counts.sum() == frame["size"].count() - 2
    assert store.show("there").states["size"][0].startswith("[-3.")


def test_counts_of_a_changed_source_are_not_mixed_with_old_ones(store, put):
    store.load(name="there", weight="Freq", **put(frame := rows()))
    store.test("there", QUESTIONS[0])
    # The number of rows and every margin stay the same.
    changed = put(frame.assign(**{C: np.roll(frame[C], 1)}))
    store._cache.frames["there"] = changed["file"]
    with pytest.raises(SourceError, match="has changed"):
        store.test("there", QUESTIONS[1])
    assert len(store.sql("FROM ci_tests")) == 1


@pytest.fixture
def files(monkeypatch):
    monkeypatch.setattr("cistore.data.counting.drawing.SAMPLE_ROWS", 1_500)
    return lambda frame: frame.to_parquet("rows.parquet", index=False)


def test_with_the_source_gone_only_a_new_count_fails_and_says_how_to_reconnect(files):
    files(rows()[[A, B, C, "day"]])
    with cistore.open("s.duckdb") as store:
        learned = store.analyze("rows.parquet", in_place=True).graph
    Path("rows.parquet").rename("moved.parquet")
    with cistore.open("s.duckdb") as store:
        assert store.implies("rows", QUESTIONS[1]).answer == "implied"
        assert store.infer("rows", C).rows
        store.export("rows", "r.html")
        question = cistore.Statement.of([A], ["day"], [B, C])
        with pytest.raises(SourceError, match="To reconnect, load"):
            store.test("rows", question, method="g")
        assert store.load("moved.parquet", "rows", in_place=True).unchanged
        assert store.test("rows", question, method="g")[0].rows > 4_000
        assert store.show("rows").graph == learned


def test_an_arc_too_weak_for_the_sample_is_found_in_all_rows(store, files):
    a, b, noise = np.random.default_rng(0).random((3, 200_000))
    files(pd.DataFrame({"a": a < 0.5, "b": b < np.where(a < 0.5, 0.485, 0.515), "c": noise < 0.5}))
    assert [*map(set, store.analyze("rows.parquet", in_place=True).graph.edges)] == [{"a", "b"}]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:hush@localhost/db",
        "postgresql://localhost/db?pass%77ord=hush",
        "sc://localhost/;token=hush",
        "sc://localhost/;x-api-key=hush",
        "postgresql://me@server:hush@localhost/db",
        "jdbc:postgresql://localhost/db?password=hush",
        "mysql://me:hush@localhost/db",
    ],
)
def test_a_secret_in_an_address_is_neither_kept_nor_printed(cli, address):
    run = cli("load", address, "--table", "t")
    assert (run.status, "hush" in run.out + run.err, list(Path().iterdir())) == (2, False, [])


@needs_servers
def test_postgres_is_only_read(store, postgres):
    import psycopg

    with psycopg.connect(postgres) as connection:
        connection.execute(
            "CREATE SEQUENCE s;"
            "CREATE VIEW writing AS SELECT nextval('s') AS n FROM generate_series(1, 9)"
        )
    with pytest.raises(SourceError, match="read-only"):
        store.load(postgres, table="writing")
    with pytest.raises(InputError, match="as in SQL"):
        store.load(postgres, "t", table="pg_sleep(1)")


@needs_servers
@pytest.mark.parametrize("ending", ["Ctrl-C", "a lost connection"])
def test_a_query_that_is_cut_short_stops_and_leaves_no_store(postgres, ending):
    import psycopg

    running = "FROM pg_stat_activity WHERE state = 'active' AND wait_event = 'PgSleep'"
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute("CREATE OR REPLACE VIEW slow AS SELECT 1 AS a FROM pg_sleep(60)")
        process = subprocess.Popen(
            [*COMMAND, "load", postgres, "--table", "slow"], stderr=subprocess.PIPE
        )
        while process.poll() is None and not connection.execute(f"SELECT 1 {running}").fetchall():
            time.sleep(0.05)
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            connection.execute(f"SELECT pg_terminate_backend(pid) {running}")
        message = process.communicate()[1].decode()
        assert (process.returncode, "Traceback" in message) == (
            130 if ending == "Ctrl-C" else 2,
            False,
        )
        assert connection.execute(f"SELECT 1 {running}").fetchall() == []
    assert list(Path().iterdir()) == []


@needs_servers
def test_the_command_analyses_a_table_of_spark_connect_and_ends(spark):
    session, address = spark
    session.read.csv(str(EXAMPLES / "commute.csv"), header=True).createGlobalTempView("trips")
    command = [*COMMAND, "analyze", address, "--table", "global_temp.trips"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert "network of 6 arcs from 4,000 cases" in run.stdout, run.stderr


@needs_servers
def test_ctrl_c_cancels_the_job_of_spark(store, spark):
    session, _ = spark
    jobs = session.sparkContext.statusTracker().getActiveJobsIds

    def interrupt():
        while not jobs():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        store.load(session.range(10**13).where("hash(id) % 7 = 0"), "endless")
    assert any(not jobs() or time.sleep(0.1) for _ in range(200))


def test_an_open_store_counts_again_after_it_has_learned(store, files):
    store.load(EXAMPLES / "commute.bif", "truth")
    store.sample("truth", "rows.parquet", rows=20_000)
    store.load("rows.parquet", in_place=True)
    store.learn("rows")
    every = "late _||_ day | distance, mode, traffic, weather"
    assert store.test("rows", every)[0].rows == 20_000


def test_a_change_before_the_first_count_is_noticed(store, files):
    frame = pd.DataFrame({"a": np.arange(6_000) % 2, "b": np.arange(6_000) // 2 % 2})
    files(frame)
    store.load("rows.parquet", in_place=True)
    frame.loc[17, "b"] ^= 1
    files(frame)
    with pytest.raises(SourceError, match="has changed"):
        store.test("rows", "a _||_ b")
    with pytest.raises(SourceError, match="has changed"):
        store.load("rows.parquet", in_place=True)


def test_other_numbers_in_the_same_bins_do_not_reconnect(store, files):
    files(frame := pd.DataFrame({"v": np.arange(6_000) / 7, "b": np.arange(6_000) % 2}))
    store.load("rows.parquet", in_place=True)
    files(frame.assign(v=frame["v"].where(frame["v"] < 800, frame["v"] * 100)))
    with pytest.raises(SourceError, match="has changed"):
        store.load("rows.parquet", in_place=True)


def test_the_same_rows_in_another_order_give_the_same_sample(store, put):
    frame = rows().drop(columns="Freq")
    frame = pd.concat([frame[:3_000], *[frame[:3]] * 1_000]).assign(Freq=1)
    store.load(name="there", weight="Freq", **put(frame))
    sample = store.sql("FROM raw_data('there')")
    # Three rows make up half of the source, and so of the sample, and not all of it or none.
    assert sorted(Counter(map(str, sample)).values())[-3:] == pytest.approx([250] * 3, abs=2)
    shuffled = put(frame.sample(frac=1, random_state=0))
    assert store.load(name="there", weight="Freq", **shuffled).unchanged
    assert store.sql("FROM raw_data('there')") == sample


def test_nothing_is_implied_on_the_strength_of_the_sample(files):
    z, x, y, w = np.random.default_rng(0).normal(size=(4, 150_000))
    files(pd.DataFrame({"z": z, "x": z + x, "y": z + y, "w": w + 0.03 * z}))
    with cistore.open("s.duckdb") as there:
        assert len(there.analyze("rows.parquet", in_place=True).graph.edges) == 2
        weak, given = there.implies("rows", "w _||_ z", "x _||_ y | z")
    assert (weak.answer, weak.test.rows) == ("unknown", 150_000)
    assert (given.answer, "only on the sample" in given.notes[0]) == ("unknown", True)


def test_with_the_source_gone_implies_answers(store, files):
    store.load(EXAMPLES / "commute.bif", "truth")
    store.sample("truth", "rows.parquet", rows=20_000)
    with cistore.open("s.duckdb") as there:
        there.analyze("rows.parquet", in_place=True)
        there.load("rows.parquet", "typed", in_place=True)
        there.add("typed", "day _||_ weather")
        Path("rows.parquet").unlink()
        uncounted = "late _||_ day, distance, weather | mode, traffic"
        answers = there.implies("rows", "day _||_ weather", "day _||_ late", uncounted)
        assert [one.answer for one in answers] == ["implied", "not implied", "unknown"]
        assert there.implies("typed", "day _||_ weather").answer == "implied"
        assert there.closure("rows").undecided


def test_a_folder_is_read_with_its_keys_and_without_its_markers(store):
    frame = pd.read_csv(EXAMPLES / "commute.csv")
    for day, part in frame.groupby("day"):
        (folder := Path(f"late=maybe/out/day={day}/mode=car")).mkdir(parents=True)
        part.drop(columns="day").to_parquet(folder / "part-0.parquet", index=False)
        (folder / ".part-0.parquet.crc").write_text("crc")
    Path("late=maybe/out/_SUCCESS").touch()
    store.load(frame, "copy")
    for place in ("late=maybe/out", "late=maybe/out/**"):
        store.load(place, "there", in_place=True, replace=True)
        assert store.show("there").states == store.show("copy").states
        here, there = (store.test(name, "day _||_ traffic")[0] for name in ("copy", "there"))
        assert there.statistic == pytest.approx(here.statistic)


@needs_servers
def test_postgres_keeps_enums_and_ignores_collations_and_other_databases(store, postgres):
    import psycopg

    with psycopg.connect(postgres) as connection:
        connection.execute(
            """CREATE TYPE size AS ENUM ('small', 'medium', 'large', 'huge');
               CREATE COLLATION blind
                   (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
               CREATE TABLE typed AS SELECT
                   (ARRAY['large', 'small', 'medium'])[1 + n % 3]::size AS size,
                   (ARRAY['Aa', 'AA'])[1 + n % 2] COLLATE blind AS gene,
                   (n * 12.34)::numeric::money AS price
               FROM generate_series(1, 400) AS n;
               CREATE VIEW endless AS SELECT n % 2 AS a,
                   CASE WHEN n = 7 THEN 'infinity' ELSE date '2020-01-01' + n END AS day
               FROM generate_series(1, 400) AS n"""
        )
    store.load(postgres, table="postgres.public.typed", exact_states=True)
    states = store.show("typed").states
    assert (states["size"], states["gene"]) == (("small", "medium", "large", "huge"), ("AA", "Aa"))
    assert store._open("typed").data.source().table(["price"]).tolist() == [100] * 4
    with pytest.raises(InputError, match=r'day should hold numbers or dates, but has "infinity"'):
        store.load(postgres, table="endless")
    with pytest.raises(SourceError, match="cross-database"):
        store.load(postgres, "other", table="other.public.typed")


@needs_servers
def test_spark_counts_instants_in_utc_and_names_the_cause_of_an_error(store, spark):
    session, _ = spark
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    seconds = 1_700_000_000 + 60 * np.arange(400)
    frame = session.range(400).selectExpr("id % 2 AS a", "timestamp_seconds(1.7E9 + 60 * id) AS t")
    store.load(pd.DataFrame({"a": seconds // 60 % 2, "t": pd.to_datetime(seconds, unit="s")}), "c")
    store.load(frame, "there")
    session.conf.unset("spark.sql.session.timeZone")
    assert store.show("there").states == store.show("c").states

    def fail(rows):
        raise ValueError("the sensor is offline")
        yield

    with pytest.raises(SourceError, match="the sensor is offline"):
        store.load(frame.mapInArrow(fail, "a long, b long"), "broken")


def test_padded_numbers_are_counted(store, write):
    write("rows.csv", "a, x\n" + "".join(f"{i % 2}, {i / 7}\n" for i in range(200)))
    store.load("rows.csv", in_place=True)
    assert store.test("rows", "a _||_ x", method="g")[0].rows == 200


@pytest.mark.parametrize("target", ["rows.parquet", "rows2.parquet"])
def test_the_sample_is_not_written_among_the_files_that_it_came_from(store, files, target):
    files(rows())
    store.load("rows*.parquet", "rows", in_place=True, weight="Freq")
    with pytest.raises(InputError, match="only a sample"):
        store.export("rows", target, replace=True)
    assert len(pd.read_parquet("rows.parquet")) == len(rows())
