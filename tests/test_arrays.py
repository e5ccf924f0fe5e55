import os

from numba.core import event

from medner.arrays import _FirstCompilation, forget_outdated_kernels, kernel


def test_a_kernel_is_forgotten_when_a_file_that_it_builds_on_has_changed(tmp_path):
    package = tmp_path / "package"
    (package / "__pycache__").mkdir(parents=True)
    oldest_first = {
        "user.py": "from package.middle import ONE",
        "middle.py": "from package.base import ONE",
        "apart.py": "",
        "__pycache__/user.loop-1.nbi": "",
        "__pycache__/apart.loop-1.nbi": "",
        "base.py": "ONE = 1",
    }
    for modified, (name, content) in enumerate(oldest_first.items(), 1):
        (package / name).write_text(content)
        os.utime(package / name, (modified, modified))
    forget_outdated_kernels(package)
    assert [path.name for path in package.rglob("*.nbi")] == ["apart.loop-1.nbi"]


def test_a_kernel_works_and_says_so_where_nothing_can_be_cached(monkeypatch, caplog):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])

    def double(number):
        return 2 * number

    double.__module__ = "medner.arrays"
    with event.install_listener("numba:compile", _FirstCompilation()), caplog.at_level("INFO"):
        assert kernel(double)(21) == 42
    assert "NUMBA_CACHE_DIR" in caplog.text
