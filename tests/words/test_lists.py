import pytest

from replaudit.words.lists import holds, languages, pattern, spelt

ENGLISH = languages()["english"]


def test_every_language_has_every_list():
    assert [name for name, lists in languages().items() if lists.keys() != ENGLISH.keys()] == []


@pytest.mark.parametrize("name", ENGLISH)
def test_no_list_matches_everything(name):
    assert not pattern(name).search("zebra quartz")


def test_accents_case_and_placeholders_do_not_count():
    assert spelt("Prédiction_horsÉchantillon (%5.2f, {auc})\\n") == "prediction hors echantillon"


def test_a_short_abbreviation_is_one_word():
    assert spelt("LaP adjP yTest") == "lap adj p y test"


def test_only_whole_words_are_found():
    assert holds("n_folds", "fold")
    assert not holds("output_folder", "fold")
