"""What Python code imports: the study's own files, and distributions."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from ast_grep_py import SgNode
from packaging.utils import canonicalize_name

from replaudit.languages.statement import Statement

# Modules whose distribution has another name. None marks those that no index provides.
_DISTRIBUTIONS: dict[str, str | None] = {
    "Bio": "biopython",
    "PIL": "pillow",
    "attr": "attrs",
    "bayes_opt": "bayesian-optimization",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "distutils": "setuptools",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "google": None,
    "imblearn": "imbalanced-learn",
    "imp": None,
    "mpl_toolkits": "matplotlib",
    "pkg_resources": "setuptools",
    "pylab": "matplotlib",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "sksurv": "scikit-survival",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
# What a library imports only when a certain function or attribute is used.
_UNSEEN = {
    "ExcelFile": ("openpyxl", "xlrd"),
    "ExcelWriter": ("openpyxl", "xlsxwriter"),
    "as_frame": ("pandas",),
    "boxplot": ("matplotlib",),
    "corr": ("scipy",),
    "hist": ("matplotlib",),
    "interpolate": ("scipy",),
    "plot": ("matplotlib",),
    "read_excel": ("openpyxl", "xlrd"),
    "read_feather": ("pyarrow",),
    "read_hdf": ("tables",),
    "read_html": ("lxml",),
    "read_parquet": ("pyarrow",),
    "read_spss": ("pyreadstat",),
    "style": ("jinja2",),
    "to_excel": ("openpyxl",),
    "to_feather": ("pyarrow",),
    "to_hdf": ("tables",),
    "to_latex": ("jinja2",),
    "to_markdown": ("tabulate",),
    "to_parquet": ("pyarrow",),
}
_NAME = re.compile(r"[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?")
_PIP = re.compile(
    r"\s*get_ipython\(\)\.\w+\(.*?\bpip3?(?:', ['\"]| +)install ([^#&|;]*?)(?:[#&|;]| \d?>|.\)$)"
)
_WANTED = re.compile(r"([A-Za-z](?:[\w-]*[A-Za-z0-9])?)(?:\[[\w,-]*\])?(?:[=<>~!]=?[\w.*,<>=]+)?")
_VALUED = ("-r", "-e", "-c", "-f", "-i", "-t", "--target", "--no-binary", "--upgrade-strategy")
_RENAMED = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}


def modules(root: SgNode) -> list[str]:
    """Dotted names, with `from a import b` as `a.b`, since `b` may be a module."""
    found = []
    for node in root.find_all(
        any=[{"kind": "import_statement"}, {"kind": "import_from_statement"}]
    ):
        names = [(name.field("name") or name).text() for name in node.field_children("name")]
        if module := node.field("module_name"):
            stem = module.text() if module.text().endswith(".") else f"{module.text()}."
            names = [stem + name for name in names or ["*"]]
        found += names
    for node in root.find_all(pattern="importlib.import_module($NAME)"):
        if (name := node["NAME"]).kind() == "string":
            found.append(name.text().strip("\"'"))
    return found


def own_files(module: str, importer: str, code: Collection[str]) -> set[str]:
    """The study's files that an import runs. Scripts extend `sys.path`, so any folder may serve."""
    parts = module.lstrip(".").split(".")
    tails = [
        "/".join(parts[:end]) + ending
        for end in range(1, len(parts) + 1)
        for ending in (".py", "/__init__.py")
    ]
    dots = len(module) - len(module.lstrip("."))
    beside = posixpath.join(posixpath.dirname(importer), *[".."] * (dots - 1))
    for folder in (beside, ""):
        paths = {posixpath.normpath(posixpath.join(folder, tail)) for tail in tails}
        if found := {path for path in paths if path in code and path != importer}:
            return found
    if dots or parts[0] in sys.stdlib_module_names:
        return set()
    endings = tuple(f"/{tail}" for tail in tails)
    return {file for file in code if file.endswith(endings) and file != importer}


def imported(modules: Iterable[str], importer: str, code: Collection[str]) -> set[str]:
    """The distributions of those modules that are not the study's own."""
    foreign = (module for module in modules if not own_files(module, importer, code))
    return set(filter(None, map(distribution_of, foreign)))


def implied(lines: Sequence[str], statements: Iterable[Statement]) -> set[str]:
    """The distributions that a file needs, and does not import."""
    words = (word for statement in statements for word in statement.words)
    used = {word.text for word in words if word.kind in ("call", "name", "keyword")}
    return set(_installed(lines)).union(*(_UNSEEN[name] for name in used & _UNSEEN.keys()))


def namesakes(modules: Iterable[str], code: Collection[str]) -> set[str]:
    """Distributions that would hide a folder of the study's, from which modules are imported."""
    tops = {
        top
        for module in modules
        if (top := module.partition(".")[0])
        and any(top in file.split("/")[:-1] for file in own_files(module, "", code))
    }
    return {name for name in map(distribution_of, tops) if name}


def _installed(lines: Sequence[str]) -> Iterator[str]:
    """What a notebook asks pip for by name. Addresses, files and other indexes are passed over."""
    for line in lines:
        if command := _PIP.match(line):
            words = [word.strip("\"'\\") for word in command[1].split()]
            for before, word in pairwise(["", *words]):
                if before not in _VALUED and (wanted := _WANTED.fullmatch(word)):
                    yield _RENAMED.get(name := canonicalize_name(wanted[1]), name)


def distribution_of(module: str) -> str | None:
    top = module.partition(".")[0]
    if top in _DISTRIBUTIONS:
        return _DISTRIBUTIONS[top]
    if top in sys.stdlib_module_names or not _NAME.fullmatch(top):
        return None
    return top.lower().replace("_", "-")
