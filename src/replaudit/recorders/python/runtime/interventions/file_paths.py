"""Send the study's reads and writes to the files that its paths stand for."""

from __future__ import annotations

import glob
import os
import re
import sys
from functools import partial
from importlib import import_module
from pathlib import Path, PurePath
from types import CodeType
from typing import Any, Callable, Iterator

from ...lineage.calls import Call
from ...recording import places
from ...recording.data_kinds import pd
from .. import path_search, shipped_files
from ..hooks.sites import call_as_study
from ..mending import ANY, answer, log, mends, refuse, replace
from . import dataverse

PATH_KEYWORDS = (
    *("file", "filename", "fname", "path", "name", "filepath", "filepath_or_buffer", "io", "fp"),
    *("path_or_buf", "path_or_buffer", "buf", "excel_writer", "filename_path", "file_name"),
    *("top", "pathname", "src", "source", "dst_path", "database", "dir", "location"),
)
TABLE_WRITERS = (
    "to_csv to_excel to_stata to_parquet to_feather to_json to_hdf to_orc to_pickle to_latex "
    "to_html to_markdown to_string"
)
_ARRAY_WRITERS = "save savez savez_compressed savetxt save_npz savemat"
_READING_WORDS = {"Read", "Imread", "Load", "Open", "Import", "From", "Scan"}
_WRITING_WORDS = {"Write", "Imwrite", "Save", "Export", "Dump", "To"}
_MOST_REMEMBERED = 10_000
_no_paths: set[tuple[str, str]] = set()
"""Texts that were sought in vain, each with the function that was given it."""
_Finder = Callable[[str], "str | None"]


def _shown(path: str) -> str:
    return "the study's folder" if path == places.ROOT else places.relative(path)


def _existing(find: _Finder, asked: str) -> str | None:
    if (own := path_search.unmounted(asked)) != asked and os.path.lexists(own):
        return own
    found = None if path_search.is_local(asked) else find(asked)
    if found:
        log(f"{asked} is not on this machine, so {_shown(found)} was used.")
    return found


def _folder(asked: str) -> str | None:
    """The study's top stands for a folder of another machine, or for Kaggle's `../input`."""
    is_abroad = path_search.is_absolute(asked) and not asked.startswith(places.ROOT + os.sep)
    return path_search.find_folder(asked) or (
        places.ROOT if is_abroad or asked.startswith("../input") else None
    )


def _new(asked: str) -> str:
    asked = path_search.unmounted(asked)
    target = path_search.destination(asked)
    if target != asked:
        log(f"What the study writes to {asked} went to {_shown(target)}.")
    parent = os.path.dirname(target.rstrip("/"))
    if parent and not path_search.is_url(target) and not os.path.lexists(parent):
        os.makedirs(parent, exist_ok=True)
        log(f"The missing folder {_shown(parent)} was made.")
    # Some libraries open their files in C, where no audit hook sees it.
    if not os.path.isabs(places.relative(target)):
        shipped_files.back_up(os.path.realpath(target))
    return target


def _redirect(call: Call, position: int, find: _Finder) -> str | None:
    """Replace the path among a call's arguments. Returns the new one, if it changed."""
    holder: Any = call.args if position < len(call.args) else call.kwargs
    key = position if holder is call.args else next((k for k in PATH_KEYWORDS if k in holder), None)
    if key is None or not isinstance(holder[key], (str, PurePath)):
        return None
    asked = str(holder[key])
    try:
        found = find(asked)
    except path_search.AmbiguousPathError as error:
        refuse(call, FileNotFoundError(str(error)))
        return None
    except (OSError, ValueError):
        return None  # The call itself says what is wrong with the path.
    if found is None or found == asked:
        return None
    holder[key] = Path(found) if isinstance(holder[key], PurePath) else found
    if call.is_method and key == 0:
        call.function = getattr(holder[key], call.name)
    return found


def _read(asked: str) -> str | None:
    found = _existing(path_search.find_file, asked)
    stands_in = found and dataverse.is_tab(found) and not dataverse.is_tab(asked)
    return dataverse.stand_in(asked, found) if found and stands_in else found


# Owners, functions, the position of the path (a receiver is 0), and how it is found.
_PATHS: tuple[tuple[str, str, int, _Finder], ...] = (
    ("pandas", "read_fwf read_sas read_parquet read_feather read_json read_hdf read_orc", 0, _read),
    ("pandas", "read_xml read_pickle read_html ExcelFile", 0, _read),
    ("numpy scipy joblib torch", "load fromfile load_npz loadmat", 0, _read),
    ("pyreadstat", "read_sas7bdat read_xport", 0, _read),
    ("polars pyarrow geopandas", "read_csv read_parquet read_table read_file scan_csv", 0, _read),
    ("polars", "read_excel read_ipc read_json read_ndjson scan_parquet scan_ipc", 0, _read),
    ("polars", "write_csv write_parquet write_excel write_ipc sink_csv sink_parquet", 1, _new),
    ("openpyxl xlrd matplotlib", "load_workbook open_workbook imread", 0, _read),
    ("pathlib", "read_text read_bytes", 0, _read),
    ("genericpath runpy", "getsize run_path", 0, _read),
    ("genericpath posix nt pathlib", "exists isfile isdir is_file is_dir", 0,
     partial(_existing, path_search.find_evident)),
    ("posix nt os pathlib", "listdir scandir walk iterdir glob rglob", 0,
     partial(_existing, _folder)),
    ("frame series", TABLE_WRITERS, 1, _new),
    ("pandas", "to_latex to_html to_excel", 1, _new),
    ("pandas", "ExcelWriter", 0, _new),
    ("numpy scipy", _ARRAY_WRITERS, 0, _new),
    ("joblib pyreadstat torch", "dump write_dta write_sav save", 1, _new),
    ("statsmodels openpyxl docx PIL", "save", 1, _new),
    ("pathlib", "write_text write_bytes touch", 0, _new),
    ("matplotlib", "PdfPages imsave", 0, _new),
    ("plotly", "write_html write_image", 1, _new),
    ("posix os shutil pathlib", "remove unlink rmdir rmtree", 0, path_search.unmounted),
    ("sqlite3 _sqlite3 joblib", "connect Memory", 0, path_search.unmounted),
    ("tempfile", "mkdtemp mkstemp TemporaryDirectory NamedTemporaryFile", 2, path_search.unmounted),
)  # fmt: skip


for _owners, _names, _position, _find in _PATHS:
    mends(_owners, _names)(partial(_redirect, position=_position, find=_find))


def _working_folder(asked: str) -> str:
    if found := path_search.find_folder(asked):
        return found
    if not path_search.is_foreign(asked):
        return os.getcwd()
    code = places.study_frame().f_code
    return path_search.fitting_folder(places.file_of(code) or "", _texts(code))


def _texts(code: CodeType) -> Iterator[str]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _texts(constant)
        elif isinstance(constant, str):
            yield constant


@mends(ANY, ANY)
def other_library(call: Call) -> None:
    """Python's own modules, and methods of data, mostly take such text as text."""
    module = sys.modules.get(call.owner)
    if "-packages" not in (getattr(module, "__file__", None) or ""):
        return
    words = set(re.findall("[A-Z]?[a-z]+", call.name.replace("_", " ").title()))

    def find(asked: str) -> str | None:
        if not path_search.may_be_path(asked) or (asked, call.name) in _no_paths:
            return None
        is_foreign = path_search.is_foreign(asked)
        if words & _WRITING_WORDS:
            found = _new(asked) if is_foreign else None
        else:
            # Any function but a reader may be about to write a relative path.
            is_sought = is_foreign or words & _READING_WORDS
            found = _existing(path_search.find_namesake, asked) if is_sought else None
        if found is None and len(_no_paths) < _MOST_REMEMBERED:
            _no_paths.add((asked, call.name))
        return found

    _redirect(call, int(call.is_method), find)


@mends("posix nt", "chdir")
def change_folder(call: Call) -> None:
    asked = str(call.subject)
    is_foreign = path_search.is_absolute(asked) and path_search.is_foreign(asked)
    found = _redirect(call, 0, partial(_existing, _working_folder))
    if found and is_foreign:
        path_search.entered[asked] = found


@mends("matplotlib seaborn", "savefig")
def save_figure(call: Call) -> None:
    _redirect(call, int(call.is_method), _new)


@mends("os posix nt pathlib", "mkdir makedirs")
def make_folder(call: Call) -> None:
    def place(asked: str) -> str:
        asked = path_search.unmounted(asked)
        # The study's own call makes the parents of a local folder, if it asks for them.
        whole = call.name == "makedirs" or call.kwargs.get("parents")
        return asked if whole and path_search.destination(asked) == asked else _new(asked)

    found = _redirect(call, 0, place)
    if found and os.path.isdir(found):
        answer(call, None)


@mends("io builtins codecs gzip bz2 lzma pathlib zipfile tarfile", "open ZipFile")
def open_file(call: Call) -> None:
    if call.is_method and call.owner != "pathlib":
        return
    writes = set(str(call.argument(1, "mode", default="r")).partition(":")[0]) & set("wax")
    _redirect(call, 0, _new if writes else _read)


@mends("shutil", "copy copy2 copyfile move")
def copy_file(call: Call) -> None:
    if len(call.args) > 1:
        _redirect(call, 1, _new)
        _redirect(call, 0, _read)


def _redirect_table(call: Call) -> str | None:
    """The tab-separated text that Dataverse exports in the place of the table, if that is used."""
    asked = str(call.subject) if isinstance(call.subject, (str, PurePath)) else ""
    found = _redirect(call, 0, _read) or ""
    return found if dataverse.is_tab(found) and not dataverse.is_tab(asked) else None


@mends("numpy", "loadtxt genfromtxt")
def read_matrix(call: Call) -> None:
    if _redirect_table(call):
        call.kwargs["delimiter"] = "\t"


@mends("csv", "reader DictReader")
def read_rows(call: Call) -> None:
    if dataverse.is_tab(str(getattr(call.subject, "name", ""))):
        call.kwargs["delimiter"] = "\t"


@mends("pyreadstat", "read_dta read_sav read_por")
def read_with_metadata(call: Call) -> None:
    if found := _redirect_table(call):
        replace(call, _read_without_metadata, found)


def _read_without_metadata(path: str) -> tuple[Any, None]:
    return call_as_study(import_module("pandas").read_csv, path, sep="\t"), None


@mends("pandas", "read_csv read_table read_stata read_spss read_excel")
def read_table(call: Call) -> None:
    if found := _redirect_table(call):
        dropped = (*PATH_KEYWORDS, "sep", "delimiter", "delim_whitespace", "decimal", "quotechar")
        options = {name: value for name, value in call.kwargs.items() if name not in dropped}
        if call.name not in ("read_csv", "read_table"):
            shared = ("index_col", "usecols", "nrows", "chunksize", "dtype", "na_values")
            options = {name: options[name] for name in shared if name in options}
            options.setdefault("usecols", call.kwargs.get("columns"))
        replace(call, pd.read_csv, found, sep="\t", **options)


@mends("glob", "glob iglob")
def match_files(call: Call) -> None:
    pattern = call.subject
    if not isinstance(pattern, str) or not pattern.strip("./\\") or "root_dir" in call.kwargs:
        return
    folder = os.path.dirname(pattern)
    spelt_here = "\\" not in pattern and path_search.is_local(folder)
    if spelt_here or next(glob.iglob(pattern, recursive=True), None):
        return
    try:
        found = path_search.find_matches(pattern)
    except path_search.AmbiguousPathError as error:
        refuse(call, FileNotFoundError(str(error)))
        return
    if found:
        log(f"{pattern} matches nothing here, so {_shown(os.path.dirname(found[0]))} was searched.")
        answer(call, found if call.name == "glob" else iter(found))


@mends("list", "append insert")
def extend_module_path(call: Call) -> None:
    if call.subject is sys.path:
        _redirect(call, len(call.args) - 1, partial(_existing, _folder))


@mends("urllib", "urlopen urlretrieve")
def download(call: Call) -> None:
    def local(asked: str) -> str | None:
        found = _read(asked) if path_search.is_url(asked) else None
        return found and Path(found).as_uri()

    target = call.argument(1, "filename") if call.name == "urlretrieve" else None
    if _redirect(call, 0, local) and target and os.path.isfile(target):
        # Copying a file onto itself would empty it.
        answer(call, (target, None))
