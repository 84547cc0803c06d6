import sys

import pytest


@pytest.fixture
def restore_imports(monkeypatch):
    """Undo the changes that loading plugin modules named `user_*` makes to `sys.path` and `sys.modules`."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith("user_")]:
        del sys.modules[name]
