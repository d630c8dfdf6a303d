import pytest

from fielddaemon_models.errors import ModelError
from fielddaemon_models.recipes import Recipe

SOUND = '[[step]]\nmethod = "savitzky-golay"\nwindow = 7\n\n[[step]]\nmethod = "kelm"\nC = 10\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_file_builds_its_steps_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "mine.toml"
    path.write_text(f"# 20 °C\n{SOUND}", encoding=encoding, newline="\r\n")
    smoothing, kelm = Recipe.load(str(path)).build()
    assert (smoothing.window, kelm.C) == (7, 10)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("window", "widow", "no setting widow: it has degree, derivative, window"),
        ("= 7", '= "wide"', "setting window is wrong"),
        ("= 10", "= -1", "setting C is wrong"),
        ("savitzky-golay", "magic", "unknown method 'magic'"),
        ('"kelm"\nC = 10', '"snv"', "needs one regressor"),
        ("[[step]]", "[[steps]]", "not steps"),
        ("= 7", "=", "not valid TOML"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, cause):
    path = tmp_path / "mine.toml"
    path.write_text(SOUND.replace(old, new))
    with pytest.raises(ModelError, match=cause):
        Recipe.load(str(path))
