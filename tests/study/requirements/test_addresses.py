import json

import pytest

from replaudit.study.folder import open_study
from replaudit.study.requirements.addresses import Address, addresses


def found(root, files):
    for name, text in {"run.R": "1", **files}.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    languages = addresses(open_study(root)).values()
    return {name: address.place for each in languages for name, address in each.items()}


def lock(**package):
    return json.dumps({"Packages": {"tool": {"Version": "1.0", **package}}})


@pytest.mark.parametrize(
    "files",
    [
        {"a.R": "install.packages('tool'); read.csv('data/tool'); pak::pak('tool@1.0')"},
        {"README.md": "The code is at https://github.com/ann/tool."},
        {"renv.lock": lock(Source="Bioconductor")},
        {"renv.lock": '{"Packages": [1]}'},
        {"a.R": "install_github('ann/tool')", "pkg/DESCRIPTION": "Package: tool\nVersion: 1.0"},
    ],
)
def test_no_address(tmp_path, files):
    assert found(tmp_path, files) == {}


@pytest.mark.parametrize(
    ("file", "text", "place"),
    [
        ("a.R", "# devtools::install_github('ann/Tool@v.0.2')", "github.com/ann/Tool"),
        ("a.R", 'pak::pak(c("dplyr",\n "tool=gitlab::ann/kit"))', "gitlab.com/ann/kit"),
        ("a.R", "install_git('https://git.example.org/ann/tool.git')", "git.example.org/ann/tool"),
        ("a.R", "install.packages('C:/x/tool_1.2.zip', repos = NULL)", "the file tool_1.2.zip"),
        ("README.md", '`remotes::install_bitbucket("ann/tool")`', "bitbucket.org/ann/tool"),
        (
            "DESCRIPTION",
            "Package: own\r\nRemotes:\r\n  github::ann/tool#4\r\n",
            "github.com/ann/tool",
        ),
        (
            "renv.lock",
            lock(Source="GitHub", RemoteUsername="ann", RemoteRepo="kit"),
            "github.com/ann/kit",
        ),
        ("renv.lock", lock(Source="Local"), "a copy of the authors' own"),
        (
            "requirements.txt",
            "git+https://me:sesame@github.com/ann/Tool.git@a1",
            "github.com/ann/Tool",
        ),
        ("requirements.txt", "tool @ git+ssh://git@github.com/ann/kit", "github.com/ann/kit"),
    ],
)
def test_each_way_to_say_where_a_package_comes_from(tmp_path, file, text, place):
    assert found(tmp_path, {file: text}) == {"tool": place}


@pytest.mark.parametrize(
    ("owner", "links", "maintainer", "is_same"),
    [
        ("ann", "https://github.com/joanna/tool", "Joanna Smith <j@example.org>", False),
        ("ann", "https://github.com/Ann/tool/issues", "", True),
        ("jsmith42", "", "Joanna Smith <j@example.org>", True),
        ("river-lab", "https://riverlab.example.org", "", True),
        ("cran", "", "", True),
    ],
)
def test_a_public_package_is_known_by_its_links_or_its_people(owner, links, maintainer, is_same):
    assert Address("", "", owner).is_home_of("1.0", links, maintainer) == is_same
