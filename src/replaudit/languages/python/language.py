"""Python behind the interface of a language.

Its recorder is `recorders/python`, and it is installed by `sandbox/environments/python`.
"""

from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path

from packaging.utils import canonicalize_name

from replaudit.languages.language import RECORDERS, Errors, Interpret, Language, Lines, Parsed, Scan
from replaudit.languages.python import cells, imports, statements, syntax

_RECORDER = RECORDERS / "python" / "launch.py"
_SERVE = (
    "import runpy, sys\nrunpy.run_path(sys.argv[1])['load']('replay.server').serve(*sys.argv[2:])"
)
_COMMANDS = ("python", "python3", "ipython", *(f"python3.{minor}" for minor in range(5, 16)))
_LAST_YEARS = {
    "2.7": 2018,
    "3.5": 2017,
    "3.6": 2019,
    "3.7": 2020,
    "3.8": 2021,
    "3.9": 2022,
    "3.10": 2023,
    "3.11": 2024,
    "3.12": 2025,
}
_STILL_WORKED = {
    r"sklearn\.externals|sklearn\.\w+\.\w+'|'ix'|as_matrix|'normed'": date(2019, 12, 31),
    r"plot_(confusion_matrix|roc_curve)|load_boston|'normalize'|get_feature_names'"
    r"|numpy' has no attribute '(float|int|bool|object)'|positional argument": date(2021, 6, 30),
    r"'append'|'iteritems'|convert .*to (numeric|float)|agg function|package style"
    r"|Cannot subset columns": date(2022, 8, 31),
    r"'sparse'|'squared'|base_estimator|np\.(NaN|Inf)|Invalid frequency": date(2023, 6, 30),
    r"KeyError: -?\d|Invalid value .* for dtype|ChainedAssignment"
    r"|specify both 'axis'": date(2025, 6, 30),
}
_ERRORS = Errors(
    missing_package=r"(?:No module named|Missing optional dependency) \W(\w+)(?![\w.])"
    r"|`Import (\w+)` failed",
    no_memory=r"MemoryError",
    no_network=r"URLError|ConnectionError|ConnectError|NLTK Downloader|Max retries exceeded",
    no_facility=r"TclError|ExecutableNotFound|CUDA|Failed to process string with tex|[Kk]aleido",
    undefined=r"NameError: name '(\w+)' is not defined",
    no_file=r"FileNotFoundError",
    changed_api=r"cannot import name|No module named \W\w+\.|module \S+ has no attribute"
    r"|object has no (attribute|property)|unexpected keyword argument|positional arguments? but"
    r"|InvalidParameterError|is not a valid package style|dtype size changed|Invalid frequency"
    r"|numeric_only|[Cc]ould not convert .*to (numeric|float)|agg function failed"
    r"|Invalid value .* for dtype|Cannot perform reduction|does not support (operation|reduction)"
    r"|Cannot subset columns with|[Cc]annot (specify|pass|use) both|^KeyError: (0|-?1)$",
    still_worked=_STILL_WORKED,
    out_of_reach=r"sklearn\.(cross_validation|grid_search)|Missing parentheses in call to",
    follows=r"^NameError: name|CalledProcessError",
    timeless=r"\b(Syntax|Indentation|Tab|Key)Error: ",
    own_check=r"(^|:)\s*(raise|assert)\b",
    outside={
        "arguments": "argv",
        "environment": "environ|getenv",
        "machine": "cpu_count|version_info|__version__",
        "program": "subprocess|Popen|check_call|check_output",
    },
)


def _scan(lines: Lines) -> Scan:
    root = syntax.parse(lines)
    return Scan(syntax.tokens(root), syntax.only_defines(root), imports.modules(root))


def _parse(
    sources: Mapping[str, Lines], running: Collection[str], interpret: Interpret
) -> dict[str, Parsed]:
    parsed, namesakes = {}, set()
    for file, lines in sources.items():
        root = syntax.parse(lines)
        found, modules = statements.statements(root), imports.modules(root)
        needed = imports.imported(modules, file, sources) | imports.implied(lines, found)
        parsed[file] = Parsed(found, needed)
        namesakes |= imports.namesakes(modules, sources)
    return {file: Parsed(found, needed - namesakes) for file, (found, needed) in parsed.items()}


PYTHON = Language(
    name="Python",
    ending=".py",
    scan=_scan,
    parse=_parse,
    own_files=imports.own_files,
    plain_cell=cells.plain,
    inline_code=r"(?<!`)`\{python\} +([^`]+)`",
    plain_inline=cells.inline,
    package_of=imports.distribution_of,
    listed_name=canonicalize_name,
    last_days={version: date(year, 12, 31) for version, year in _LAST_YEARS.items()},
    option="python",
    oldest=(3, 8),
    recorder=_RECORDER,
    stand_ins=dict.fromkeys(_COMMANDS, "python.sh"),
    shell_command=r"[^#]*\bpython[\d.]*\s+(-c|- |<)",
    errors=_ERRORS,
    replay=("-c", _SERVE, _RECORDER),
    saved_endings=(".pkl", ".pickle", ".joblib"),
    unpack=(Path(__file__).with_name("unpack.py"),),
    unpack_packages=frozenset({"joblib", "numpy", "pandas"}),
)
