import io
import zipfile

import pytest
from checklists import checklist_of, places

READ = 'd <- read.csv("data/soil.csv")\n'


def zipped(*names):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in names:
            archive.writestr(name, "x\n")
    return packed.getvalue()


def statuses(folder, files):
    return {each.name: each.status for each in checklist_of(folder, files).absent}


NOT_ABSENT = {
    "another folder and case": {"a.R": READ, "raw/Soil.CSV": ""},
    "in a zip": {"a.R": READ, "all.zip": zipped("x/soil.csv")},
    "compressed": {"a.R": READ, "soil.csv.gz": ""},
    "spaces replaced": {"a.R": 'read.csv("wet soil.csv")', "wet_soil.csv": ""},
    "written elsewhere": {"a.R": READ, "b.py": 'd.to_csv(out / "soil.csv")'},
    "written through a variable": {"a.R": READ, "b.R": 'f <- "soil.csv"\nwrite.csv(d, file = f)'},
    "written in a loop": {"a.R": 'readRDS("fit_2.rds")\nsaveRDS(m, paste0("fit_", i, ".rds"))'},
    "written by Stata": {"a.R": 'read_dta("soil.dta")', "b.do": 'save "$out/soil", replace'},
    "written by an option": {"a.do": "statsby, saving(soil, replace): reg y x\nuse soil"},
    "opened to write": {"a.py": 'with open("log.txt", "w") as f:\n    pass'},
    "an address": {"a.R": 'read.csv("https://example.org/soil.csv")'},
    "an address in parts": {"a.py": 'b = "http://example.org/"\npd.read_csv(b + "soil.csv")'},
    "an address from settings": {
        "a.py": 'import conf\npd.read_csv(f"{conf.BASE}/soil.csv")',
        "conf.py": 'BASE = "s3://bucket"',
    },
    "an address in a macro": {"a.do": 'global b "http://example.org"\nuse "$b/soil.dta"'},
    "a library's file": {"a.R": 'read.csv(system.file("extdata", "soil.csv", package = "p"))'},
    "a member of a zip": {"a.py": 'pd.read_csv(z.open("soil.csv"))'},
    "a computed name": {"a.R": 'read.csv(paste0("soil", year, ".csv"))'},
    "a parameter": {"a.R": 'f <- "soil.csv"\ng <- function(f) read.csv(f)'},
    "the study's own reader": {"a.R": 'read_it <- function(x) get(x)\nread_it("soil.csv")'},
    "a comment": {"a.R": f"# {READ}x <- 1"},
    "Stata's comments": {"a.do": "* use a\n// use b\n/* one /* two */\nuse c */\n* so ///\nuse d"},
    "Stata's temporary files": {"a.do": "tempfile t\nsave `t'\nuse `t'\nsysuse auto"},
    "a function in the README": {"a.R": "1", "README.md": "We use read.csv and `write.dta()`."},
    "a link in the README": {"a.R": "1", "README.md": "See [b.R](https://example.org/b.R)."},
    "a name with spaces": {"Main soil model.R": "1", "README.md": "Run Main soil model.R."},
    "escaped Markdown": {"fit_all.R": "1", "README.md": r"Run **fit\_all.R**."},
    "an output in the README": {"a.R": "1", "README.md": "See figure1.pdf and table1.tex."},
}


@pytest.mark.parametrize("files", NOT_ABSENT.values(), ids=NOT_ABSENT)
def test_what_is_not_absent(tmp_path, files):
    assert statuses(tmp_path, files) == {}


UNSURE = {
    "switched off": {"a.R": f"if (FALSE) {{\n{READ}}}"},
    "tested for": {"a.py": 'if os.path.exists(p):\n    pd.read_csv("soil.csv")'},
    "tried": {"a.py": 'try:\n    pd.read_csv("soil.csv")\nexcept OSError:\n    pass'},
    "captured": {"a.do": "capture import delimited soil"},
    "an old script": {"a.R": "1", "old/b.R": READ},
    "given to a function": {"a.R": f'keep(d, "soil")\n{READ}'},
    "given to an ado file": {"a.R": READ, "b.do": "dump soil", "ado/dump.ado": ""},
    "given to a program": {"a.R": READ, "b.do": "program define dump\nend\nqui dump soil"},
    "made by a shell": {"a.R": READ, "run.sh": "sort a > data/soil.csv"},
    "any name in its folder": {"a.R": f'write.csv(d, paste0("data/", n, ".csv"))\n{READ}'},
    "an archive that is not listed": {"a.R": READ, "data.7z": ""},
    "an archive that is downloaded": {"a.R": f"unzip(fetched)\n{READ}"},
    "data in general": {"a.R": READ, "README": "The raw data cannot be shared."},
    "a link to an archive": {"a.R": READ, "README.md": "[Data](https://osf.io/abc)"},
    "a pointer": {"a.R": READ, "README.md": "For the raw data, see https://example.org/a"},
    "marked in a table": {"a.R": READ, "README.md": "| File | Provided |\n| soil.csv | No |"},
    "an unreadable README": {"a.R": READ, "README.doc": b"\xd0\xcf"},
    "made, by the README": {"a.R": "1", "README.md": "This creates soil.csv."},
    "misspelt in the README": {"a.R": "1", "soils.csv": "", "README.md": "It uses soil.csv."},
    "an example": {"a.R": "1", "README.md": "Give it a name, e.g. soil.csv."},
    "in another's README": {"a.R": "1", "README.md": "Hello.", "x/README": "See soil.csv."},
}


@pytest.mark.parametrize("files", UNSURE.values(), ids=UNSURE)
def test_a_doubt_is_no_accusation(tmp_path, files):
    assert statuses(tmp_path, files) == {"soil.csv": "unsure"}


@pytest.mark.parametrize(
    ("readme", "status"),
    [
        ("`soil.csv` is confidential.", "restricted"),
        ("We use soil.csv. It is available upon request.", "restricted"),
        ("These are proprietary:\n\n- soil.csv\n- rain.csv", "restricted"),
        ("The folder data/ holds restricted records.", "restricted"),
        ("Die Datei soil.csv ist vertraulich.", "restricted"),
        ("Download soil.csv from the agency.", "download"),
        ("soil.csv: https://example.org/get", "download"),
    ],
)
def test_the_readme_accounts_for_a_file(tmp_path, readme, status):
    found = checklist_of(tmp_path, {"a.R": READ, "README.md": readme}).absent[0]
    assert (found.name, found.status, places([found.explained])) == (
        "soil.csv",
        status,
        ["README.md:1"],
    )


@pytest.mark.parametrize(
    "before", ["download.file(u, 'data/soil.csv')\n", "# Download this from the agency\n"]
)
def test_the_code_accounts_for_a_file(tmp_path, before):
    assert statuses(tmp_path, {"a.R": before + READ}) == {"soil.csv": "download"}


def test_what_dataverse_left_out_or_converted(tmp_path):
    manifest = (
        "a.R (type/x-r-syntax) 90 bytes.\r\n"
        "wet soil.tab (text/tab-separated-values)  skipped because the total size of the download "
        "bundle exceeded the limit of 100 bytes.\r\n"
        "tax.csv IS RESTRICTED AND CANNOT BE DOWNLOADED\r\n"
    )
    code = 'read_dta("wet soil.dta")\nread_dta("rain.dta")\nread.csv("wind.csv")'
    assert statuses(tmp_path, {"a.R": code, "rain.tab": "", "MANIFEST.TXT": manifest}) == {
        "wet soil.dta": "left-out",
        "rain.dta": "converted",
        "wind.csv": "lacking",
        "tax.csv": "left-out",
    }


def test_a_long_download_may_have_stopped_before_the_file(tmp_path):
    manifest = "".join(f"fit{n}.R (type/x-r-syntax) 9 bytes.\n" for n in range(12))
    files = {"a.R": f'{READ}read.csv("clay.csv")', "MANIFEST.TXT": manifest}
    assert statuses(tmp_path, files) == {"soil.csv": "unsure", "clay.csv": "lacking"}


def test_code_that_was_left_out_may_have_made_the_file(tmp_path):
    manifest = "make.R (type/x-r-syntax)  skipped because the total size was too large."
    assert statuses(tmp_path, {"a.R": READ, "MANIFEST (2).TXT": manifest})["soil.csv"] == "unsure"


@pytest.mark.parametrize(
    ("file", "code", "name", "line"),
    [
        ("a.R", '# "x\n\nd <- readr::read_csv(\n  file = here("d", "soil.csv"))', "soil.csv", 3),
        ("a.R", 'f <- file.path(root, "soil.rds")\nprint(f)\nreadRDS(f)', "soil.rds", 3),
        ("a.R", 'if (FALSE) {\n1\n}\nload("C:\\\\me\\\\soil.RData")', "soil.RData", 4),
        ("a.R", 'd <- "soil.csv" |> read.csv()', "soil.csv", 1),
        ("a.R", 'source("code/tools.R")', "tools.R", 1),
        ("a.Rmd", "Text\n\n```{r}\nread.csv('soil.csv')\n```", "soil.csv", 4),
        (
            "a.py",
            '"""soil.csv"""\nd = pd.read_csv(ROOT / "soil.csv").dropna()',
            "soil.csv",
            2,
        ),
        ("a.py", 'try:\n    x\nexcept E:\n    y\nnp.load(f"{d}/soil.npy")', "soil.npy", 5),
        ("a.do", 'qui use y x using ///\n "$d/soil" if x, clear', "soil.dta", 1),
        ("a.do", "#delimit ;\n* note;\nmerge 1:1 id\n using soil;", "soil.dta", 3),
        ("a.m", "% load('x.mat')\nload('soil.mat');", "soil.mat", 2),
        ("a.jl", 'CSV.read("soil.csv", DataFrame)', "soil.csv", 1),
        ("a.sas", 'proc import datafile="soil.csv" out=d;', "soil.csv", 1),
    ],
)
def test_a_plain_read_of_a_file_that_is_lacking(tmp_path, file, code, name, line):
    (found,) = checklist_of(tmp_path, {file: code}).lacking
    assert (found.name, places(found.named)) == (name, [f"{file}:{line}"])


def test_a_reason_for_one_file_does_not_excuse_another(tmp_path):
    files = {
        "a.R": f'{READ}read.csv("tax.csv")',
        "README.md": "tax.csv is confidential.\n\nRun a.R, and then tabs.R to make the tables.",
    }
    assert statuses(tmp_path, files) == {
        "soil.csv": "lacking",
        "tax.csv": "restricted",
        "tabs.R": "lacking",
    }


def test_a_restricted_sample_and_a_library_s_source_excuse_nothing(tmp_path):
    files = {"a.R": READ, "README": "soil.csv is restricted to clay.", "lib_1.2-3.tar.gz": ""}
    assert statuses(tmp_path, files) == {"soil.csv": "lacking"}


def test_a_readme_that_says_all_data_are_included_excuses_none(tmp_path):
    readme = "The data were downloaded in May.\n\nAll data are included."
    assert statuses(tmp_path, {"a.R": READ, "README.md": readme}) == {"soil.csv": "lacking"}


def test_sections_about_the_code_of_others(tmp_path):
    readme = "# Ours\nRun fit.R and tabs.R.\n# Theirs\none.sas, two.sas, six.sas\n# More\nten.sas"
    found = checklist_of(tmp_path, {"fit.R": "1", "README.md": readme})
    assert ([each.name for each in found.lacking], len(found.absent)) == (["tabs.R"], 5)


@pytest.mark.parametrize(
    ("name", "status"), [("private_schools", "lacking"), ("raw_confidential", "restricted")]
)
def test_a_folder_may_be_named_for_data_that_cannot_be_shared(tmp_path, name, status):
    assert statuses(tmp_path, {"a.R": READ.replace("data", name)}) == {"soil.csv": status}


def test_a_file_that_only_an_earlier_version_reads_is_not_asked_for(tmp_path):
    fit = "d <- na.omit(d)\nm <- lm(y ~ x, d)\nsummary(m)\n"
    files = {"fit_old.R": READ + fit, "fit.R": "d <- cars\n" + fit}
    assert statuses(tmp_path, files) == {"soil.csv": "unsure"}


def test_a_manifest_may_have_spaces_that_do_not_break(tmp_path):
    manifest = "soil.csv IS RESTRICTED AND CANNOT BE DOWNLOADED".replace(" ", "\xa0")
    assert statuses(tmp_path, {"a.R": READ, "MANIFEST.TXT": manifest}) == {"soil.csv": "left-out"}


@pytest.mark.parametrize(
    ("script", "status"), [("fit_anonymized.R", "lacking"), ("01_deidentify.R", "restricted")]
)
def test_what_an_anonymising_script_reads_is_not_for_the_public(tmp_path, script, status):
    assert statuses(tmp_path, {script: READ}) == {"soil.csv": status}


def test_the_branch_of_a_drawn_tree_is_no_part_of_a_name(tmp_path):
    files = {"a.R": READ, "README.md": "-- data\n   |__soil.csv\n   |--clay.csv\n"}
    assert statuses(tmp_path, files).keys() == {"soil.csv", "clay.csv"}


def test_a_file_that_is_opened_into_a_variable(tmp_path):
    code = 'f = open("soil.csv")\nrows = csv.reader(f)\ng = open("log.txt", "w")\nopen("log.txt")'
    assert statuses(tmp_path, {"a.py": code}) == {"soil.csv": "lacking"}


def test_a_prerequisite_that_no_rule_makes(tmp_path):
    rules = "all: fit.rds\nfit.rds: a.R data/soil.csv\n\tRscript a.R\nold.pdf: old.csv\n"
    assert statuses(tmp_path, {"Makefile": rules, "a.R": "1"}) == {"soil.csv": "lacking"}


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("The data files are in .gitignore.", "unsure"),
        (".gitignore excludes the data files.", "unsure"),
        ("- .gitignore: names the files that git leaves alone", "lacking"),
    ],
)
def test_a_readme_that_only_lists_git_s_own_file_explains_nothing(tmp_path, text, status):
    assert statuses(tmp_path, {"a.R": READ, "README.md": text}) == {"soil.csv": status}
