"""Formats that are not read, so that each can be named, with what to do instead."""

from cistore.errors import InputError
from cistore.files import Source

_AS_NETWORK = "Save it as BIF, Hugin's .net or GeNIe's .xdsl."
_AS_GRAPH = "Save it as DOT, or as a CSV file with the columns from and to."
_AS_DATA = "Save the table as CSV or Parquet."
_UNPACK = "Unpack it first: only gzip is read."

_OF_R = (".rds", ".rda", ".rdata")
# Each with its suffixes, and the bytes that it starts with where those are telling.
_FORMATS = (
    ("a Netica network", ".dne .dnet .neta", b"// ~->[DNET", _AS_NETWORK),
    ("a network in Microsoft's DSC or XBN", ".dsc .xbn", b"", _AS_NETWORK),
    ("a network in GeNIe's older format", ".dsl", b"", _AS_NETWORK),
    ("a Hugin knowledge base", ".hkb", b"", _AS_NETWORK),
    ("a network of OpenMarkov, BayesiaLab or aGrUM", ".pgmx .xbl .o3prm", b"", _AS_NETWORK),
    ("a graph in GraphML, GML or GEXF", ".graphml .gml .gexf", b"", _AS_GRAPH),
    ("JSON", ".json .jsonl .ndjson", b"", _AS_DATA),
    ("a Python pickle", ".pkl .pickle .joblib", b"", "Load it in Python, and pass the object."),
    ("an Arrow or Feather file", ".feather .arrow", b"ARROW1", _AS_DATA),
    ("an HDF5, MATLAB or NumPy file", ".h5 .hdf5 .mat .npy .npz", b"\x89HDF", _AS_DATA),
    ("a SAS file", ".sas7bdat .xpt", b"", _AS_DATA),
    ("a file of Apple's Numbers", ".numbers", b"", "Export the sheet to Excel or CSV."),
    ("a database", ".sqlite .sqlite3 .duckdb .mdb .accdb", b"SQLite format", _AS_DATA),
    ("a document", ".pdf .docx .doc .pptx .odt .html .htm", b"%PDF-", _AS_DATA),
    ("a picture", ".png .jpg .jpeg .gif .svg", b"\x89PNG", _AS_GRAPH),
    ("an archive", ".zip .tar .bz2 .xz .zst .7z", b"\xfd7zXZ", _UNPACK),
)
# These are read, but only under their own suffixes.
_MISNAMED = (
    (b"PAR1", "Parquet", (".parquet", ".pq")),
    (b"PK\x03\x04", "a workbook or a zip archive", (".xlsx", ".xlsm", ".xlsb", ".ods", ".xls")),
    (b"\xd0\xcf\x11\xe0", "an older Excel workbook", (".xls", ".xlsx")),
    (b"\x1f\x8b", "gzip", (".gz", *_OF_R)),
)


def refuse_foreign(source: Source, suffix: str) -> None:
    """Name the format, if its suffix or its first bytes are those of one that is not read."""
    start = source.first_bytes(16)
    for name, suffixes, signature, advice in _FORMATS:
        # R packs its own files with xz.
        has_signature = signature and start.startswith(signature) and suffix not in _OF_R
        if suffix in suffixes.split() or has_signature:
            raise InputError(f"this is {name}, which cistore does not read. {advice}")
    for signature, name, own in _MISNAMED:
        if start.startswith(signature) and suffix not in own:
            raise InputError(f"this is {name}, under another name. Make its name end in {own[0]}.")
