"""Where data in place is, and the engine that counts it there."""

import re
from os import PathLike, fspath
from pathlib import Path

from cistore.data.counting.engine import Engine
from cistore.errors import InputError
from cistore.files import stem
from cistore.model.remote import Address
from cistore.passwords import is_connection_string
from cistore.usage import option

# The engine for each scheme of an address, and where each one's secret belongs.
_SCHEMES = {"postgresql": "postgres", "postgres": "postgres", "sc": "spark"}
_SECRETS = {"postgres": "PGPASSWORD or ~/.pgpass", "spark": "SPARK_CONNECT_AUTHENTICATE_TOKEN"}
_SCHEME = re.compile(r"([a-z][a-z0-9+:]+)://", re.IGNORECASE)
_PASSWORD = re.compile(r"://.*:.*@")
_PARAMETER = re.compile(r"[?&;]([^=?&;]*)=")
# Any other parameter may be a secret: Spark Connect sends those that it does not know as headers.
_HARMLESS = re.compile(
    "host|hostaddr|port|dbname|user|service|passfile|connect_timeout|application_name|"
    "ssl(mode|cert|key|rootcert)|target_session_attrs|use_ssl|user_id|user_agent|session_id"
)


def address_of(
    origin: object, table: str | None, in_place: bool, delimiter: str | None
) -> Address | None:
    """None for what is to be copied into the store."""
    place = fspath(origin) if isinstance(origin, str | PathLike) else None
    if place and (scheme := _SCHEME.match(place.strip())):
        return _of_a_server(place.strip(), scheme[1].lower(), table)
    if place and is_connection_string(place):
        raise InputError(
            "write the connection as an address, such as postgresql://me@host/clinic. A password "
            f"goes in {_SECRETS['postgres']}."
        )
    if table is not None:
        raise InputError(f"{option('table')} goes with a postgresql:// or sc:// address.")
    if type(origin).__module__.startswith("pyspark.sql"):
        return Address("spark", "")
    if in_place and place is None:
        raise InputError(f"{option('in_place', True)} is for files. A frame is in memory already.")
    return (
        Address("files", str(Path(place).absolute()), None, delimiter)
        if in_place and place
        else None
    )


def _of_a_server(place: str, scheme: str, table: str | None) -> Address:
    """No message repeats an address that may have a secret in it."""
    engine = _SCHEMES.get(scheme)
    if engine is None:
        raise InputError(f"{scheme}:// is not read. An address starts with postgresql:// or sc://.")
    if _PASSWORD.search(place) or not all(map(_HARMLESS.fullmatch, _PARAMETER.findall(place))):
        raise InputError(
            "this address has a password, or a parameter that may be secret, and the store would "
            f"keep that. Leave it out. A secret goes in {_SECRETS[engine]}."
        )
    if not table:
        raise InputError(f"name the table to read with {option('table')}.")
    return Address(engine, place, table)


def default_name(address: Address) -> str | None:
    """The table's, the file's, or for a pattern its folder's."""
    if address.table:
        return address.table.rpartition(".")[2].strip('"`')
    plain = (part for part in reversed(Path(address.place).parts) if not set(part) & set("*?["))
    return next((stem(Path(part)) for part in plain), None)


def open_engine(address: Address, frame: object = None) -> Engine:
    """`frame` is the Spark DataFrame, where the address has no place. Only the engine that is
    needed is imported."""
    if address.engine == "postgres":
        from cistore.data.counting.postgres import Postgres

        return Postgres(address)
    if address.engine == "spark":
        from cistore.data.counting.spark import Spark

        return Spark(address, None if address.place else frame)
    from cistore.data.counting.files import Files

    return Files(address)
