import json
import shlex
from types import SimpleNamespace

import pytest

from fastroc import _extras


def hinted():
    with pytest.raises(ImportError) as failure, _extras.needs_extra("app", "This"):
        raise ModuleNotFoundError(name="typer")
    return shlex.split(str(failure.value).partition("with: ")[2])[-1]


def test_the_hint_names_where_this_copy_came_from(monkeypatch, tmp_path):
    def installed_from(**origin):
        found = SimpleNamespace(read_text=lambda _: json.dumps(origin))
        monkeypatch.setattr("importlib.metadata.distribution", lambda _: found)
        return hinted()

    monkeypatch.setattr(_extras, "__file__", str(tmp_path / "fastroc" / "_extras.py"))
    git = {"url": "https://example.org/fastroc", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert installed_from(**git) == "fastroc-stats[app] @ git+https://example.org/fastroc@abc"
    assert installed_from(url=tmp_path.as_uri()) == f"fastroc-stats[app] @ {tmp_path.as_uri()}"
    assert installed_from(url=(tmp_path / "gone").as_uri()) == "PATH_TO_A_CLONE[app]"
    (tmp_path / "pyproject.toml").touch()
    assert hinted() == f"{tmp_path}[app]"
