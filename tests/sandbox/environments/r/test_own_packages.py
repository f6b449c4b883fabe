from auditing import write_study

from replaudit.sandbox.environments.r.own_packages import OwnPackages
from replaudit.study.folder import open_study


def test_a_package_that_is_loaded_in_place_needs_what_its_namespace_imports(tmp_path):
    files = {
        "DESCRIPTION": "Package: orchard\nVersion: 0.1\nImports: glue",
        "NAMESPACE": 'export(prune)\nimport(rlang)\nimportFrom("data.table", fread)',
        "run.R": "devtools::load_all()",
    }
    write_study(tmp_path, files)
    assert OwnPackages(open_study(tmp_path)).needed_in_place == {"glue", "rlang", "data.table"}
