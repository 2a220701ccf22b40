import pytest

from tfviz.ui.settings import Draft, Remembered, Settings


@pytest.mark.parametrize(
    "stored",
    [b"", b'{"theme": "dar', b'{"version": 2, "theme": "dark"}', b'{"train_count": 0}', b"\xff{"],
)
def test_damaged_or_newer_settings_give_the_defaults(tmp_path, stored):
    (tmp_path / "window.json").write_bytes(stored)
    assert Settings(tmp_path).kept == Remembered()


def test_two_windows_keep_each_other_s_drafts(tmp_path):
    first, second = Settings(tmp_path), Settings(tmp_path)
    first.keep_draft("a", Draft("", "1")).result()
    second.keep_draft("b", Draft("", "2")).result()
    first.keep_draft("a", None).result()
    assert Settings(tmp_path).drafts() == {"b": Draft("", "2")}
