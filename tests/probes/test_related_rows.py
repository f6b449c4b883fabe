import numpy as np
import pytest

from replaudit.probes import roles
from replaudit.probes.copies import record_keys
from replaudit.probes.neighbours import dependence
from replaudit.probes.samples import Column, Samples


def numbers(*columns):
    return [Column(f"c{k}", "number", np.array(each, float)) for k, each in enumerate(columns)]


def text(name, strings):
    levels, codes = np.unique(strings, return_inverse=True)
    return Column(name, "text", codes + 1.0, levels.tolist())


@pytest.mark.parametrize("seed", range(20))
def test_groups_and_times_that_are_mere_labels_do_not_matter(seed):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, 400))
    fitted = numbers(x - z + noise, x, z)
    assert dependence(fitted, np.arange(400) // 8 * 1.0) is None
    assert dependence(fitted, np.arange(400.0), reach=20) is None


def test_subjects_and_random_walks_give_their_outcome_away():
    rng = np.random.default_rng(0)
    subjects = np.repeat(rng.normal(size=(3, 50)), 8, axis=1) + rng.normal(0, 0.1, (3, 400))
    assert dependence(numbers(*subjects), np.arange(400) // 8 * 1.0).saved > 0.5
    walks = rng.normal(size=(4, 400)).cumsum(axis=1)
    assert dependence(numbers(*walks), np.arange(400.0), reach=20).saved > 0.5


def test_copies_count_only_where_rows_would_not_agree_by_chance():
    rng = np.random.default_rng(0)
    assert record_keys(numbers(*rng.integers(0, 4, (6, 500)))) is None
    records = np.tile(rng.normal(size=(3, 100)), 2)
    keys = record_keys(numbers(np.arange(200), *records))
    assert (len(set(keys)), keys[:100].tolist()) == (100, keys[100:].tolist())


def test_a_subject_is_known_by_its_name_or_by_the_settings():
    recordings = [f"voice_S{k // 6}_{k % 6}" for k in range(120)]
    columns = [text("name", recordings), text("litter", [str(k // 6) for k in range(120)])]
    [(name, keys)] = roles.subjects(columns, ())
    assert (name, len(set(keys))) == ("name", 20)
    assert [name for name, _ in roles.subjects(columns, ["litter"])] == ["name", "litter"]


def test_a_year_and_a_duration_are_no_time_line():
    rng = np.random.default_rng(0)
    columns = [
        Column("year", "number", rng.integers(1900, 2000, 200) * 1.0),
        Column("time", "number", rng.exponential(30, 200).round()),
        text("when", [f"{day}/{month}/2020" for month in range(1, 11) for day in range(1, 21)]),
    ]
    [(name, seconds)] = roles.times(columns, ())
    assert name == "when"
    assert (np.diff(seconds) > 0).all()


def test_a_sample_that_does_not_add_up_is_none(tmp_path):
    (tmp_path / "1.columns").write_text('[{"name": "a"}, {"name": "b"}]')
    np.arange(3.0).tofile(tmp_path / "1.values")
    assert Samples(tmp_path).columns(1) == ()
