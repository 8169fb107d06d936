"""PostgreSQL and Spark on this machine, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def postgres():
    """The address of a new server. It refuses to run as root, so then it runs as postgres."""
    folders = os.pathsep.join(
        [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    )
    program, port = shutil.which("pg_ctl", path=folders), free_port()
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments: str) -> None:
            command = [program, "-s", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        control("init", "-o", "-U postgres -A trust -E UTF8 --locale=C --no-sync")
        control("start", "-l", f"{folder}/log", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")


def copy_to_postgres(address: str, name: str, file: Path, types: dict[str, str]) -> None:
    import psycopg
    from psycopg.sql import SQL, Identifier

    columns = SQL(", ").join(
        SQL("{} {}").format(Identifier(v), SQL(kind)) for v, kind in types.items()
    )
    with psycopg.connect(address) as connection, connection.cursor() as cursor:
        cursor.execute(
            SQL("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} ({1})").format(
                Identifier(name), columns
            )
        )
        with cursor.copy(
            SQL("COPY {} FROM STDIN (FORMAT csv, HEADER)").format(Identifier(name))
        ) as copy:
            copy.write(file.read_bytes())


@contextmanager
def spark(master: str = "local[2]", python: str = sys.executable):
    """A session, and the address of its Spark Connect server. Executors run `python`."""
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=python, SPARK_SCALA_VERSION="2.13")
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": folder,
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
        }
        session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
        session.sparkContext.setLogLevel("ERROR")
        try:
            yield session, f"sc://127.0.0.1:{port}"
        finally:
            session.stop()
