import os

from medner.arrays import forget_outdated_kernels


def test_a_kernel_compiled_before_any_source_changed_is_forgotten(tmp_path):
    for modified, name in enumerate(["own.py", "old.nbi", "other.py", "new.nbi"], 1):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (modified, modified))
    forget_outdated_kernels(tmp_path)
    assert [path.name for path in tmp_path.glob("*.nbi")] == ["new.nbi"]
