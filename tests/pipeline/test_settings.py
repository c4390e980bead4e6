import pytest

from pipeline.settings import load_settings, profile_names
from tasks.base.errors import SettingsError


def loaded(folder, text):
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    return load_settings(str(folder / "mine.toml"))


def test_the_documented_profiles_load():
    assert profile_names() == [
        "accurate",
        "current",
        "default",
        "medline",
        "papers",
        "papers-lite",
        "quick",
        "starter",
    ]
    assert len({load_settings(name) for name in profile_names()}) == len(profile_names())


def test_a_file_changes_only_what_it_names(tmp_path):
    mine = loaded(tmp_path, '\ufeffextends = "papers-lite"\r\n[cnn]\r\nfilters = 7\r\n')
    base = load_settings("papers-lite")
    assert mine == base.model_copy(update={"cnn": base.cnn.model_copy(update={"filters": 7})})


def test_paths_start_from_the_files_folder_and_stay_out_of_the_model(tmp_path):
    text = 'corpus.test_ids = "ids.txt"\noutside = [{name = "mti", path = "mti.out"}]'
    mine = loaded(tmp_path, text)
    assert (mine.corpus.test_ids, mine.outside[0].path) == (
        tmp_path / "ids.txt",
        tmp_path / "mti.out",
    )
    assert mine.portable() == load_settings("default").portable()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "[linear.svm]\ncots = 2",
            "unknown key linear.svm.cots; the nearest valid one is linear.svm.cost",
        ),
        ("max_train = 5", "nearest valid one is corpus.max_train"),
        ("[featurs]\nstem = true", "nearest valid one is features"),
        ("cnn.dropout = 2", "cnn.dropout is 2, but should be less than 1"),
        (
            'systems = ["svn"]',
            "systems has 'svn', but no installed package declares that; choose among svm,",
        ),
        ('systems = ["svm"]', "default_system is 'mule', so systems must list it"),
        ('systems = ["cnn-rand", "mule"]', "needs a member for all headings"),
        ('outside = [{name = "svm", path = "x"}]', "a name that no other system has"),
        ('outside = [{name = "mti"}]', "outside.path: Field required"),
        ('extends = "fast"', "extends must be one of "),
        ("seed: 1", "line 1"),
    ],
)
def test_a_mistake_is_explained_in_one_line(tmp_path, text, words):
    with pytest.raises(SettingsError) as raised:
        loaded(tmp_path, text)
    assert words in str(raised.value)
    assert "mine.toml" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_an_unknown_profile_lists_the_known():
    with pytest.raises(SettingsError, match="papers-lite, quick"):
        load_settings("quik")
