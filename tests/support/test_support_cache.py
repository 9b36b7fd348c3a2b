"""The cache of built kernels, as caching.cpp shows it."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cu2cl.cache import locked

SEVEN = "__kernel void put(__global int *to) { *to = 7; }"
COLD, WARM = "source 7;", "binary 7;"

pytestmark = pytest.mark.skipif(
    "nvidia" in os.environ.get("OCL_ICD_FILENAMES", ""), reason="needs PoCL"
)


@pytest.fixture
def program(library):
    with locked(library.folder.parent) as root:
        if not (root / "caching").exists():
            library.link(root / "caching", Path(__file__).with_name("caching.cpp"))
    return root / "caching"


@pytest.fixture
def run(library, program, tmp_path):
    def output(source=SEVEN, **env):
        usual = {"CU2CL_CACHE_DIR": str(tmp_path), "CU2CL_KERNEL_CACHE_MB": ""}
        result = library.run(program, source, **{**usual, **env})
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return output


def entries(folder):
    return sorted(folder.glob("kernels/*"))


@pytest.mark.parametrize("driver", ["pocl", "other"])
def test_the_second_run_loads_a_binary_that_only_its_user_can_read(run, tmp_path, driver):
    assert [run(DRIVER=driver), run(DRIVER=driver)] == [COLD, WARM]
    (entry,) = entries(tmp_path)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry.parent, entry)] == [0o700, 0o600]


def test_the_key_has_source_options_device_driver_and_its_variables(run, tmp_path):
    run()
    assert run(SEVEN.replace("7", "8")) == "source 8;"
    assert run(CU2CL_MEMORY="buffers") == COLD
    assert run(DRIVER="renamed") == COLD
    assert run(DRIVER="newer") == COLD
    assert run(POCL_VECTORIZER_REMARKS="0") == COLD
    assert run(UNRELATED="1") == WARM


def test_a_damaged_or_foreign_entry_is_replaced(run, tmp_path):
    run(SEVEN.replace("7", "8"))
    (other,) = entries(tmp_path)
    foreign = other.read_bytes()
    other.unlink()
    run()
    (entry,) = entries(tmp_path)
    good = entry.read_bytes()
    flipped = good[:-100] + bytes([good[-100] ^ 1]) + good[-99:]
    for bad in (b"", good[:10], good[:-1], good + b"\0", flipped, b"?" + good[1:], foreign):
        entry.write_bytes(bad)
        assert run() == COLD
    entry.chmod(0o666)
    assert [run(), run()] == [COLD, WARM]


def test_a_binary_that_the_driver_refuses_or_strips_gives_way_to_the_source(run):
    assert [run(), run(DRIVER="refusing")] == [COLD, "binary source 7;"]
    assert [run(CU2CL_MEMORY="buffers") for _ in range(2)] == [COLD, WARM]
    assert run(CU2CL_MEMORY="buffers", DRIVER="nameless") == "binary source 7;"


@pytest.mark.parametrize("driver", ["crashing", "exiting", "slow"])
def test_pocl_is_asked_for_a_binary_once_and_without_risk(run, driver):
    assert [run(DRIVER=driver), run()] == [COLD, COLD]


def test_runs_at_the_same_time_leave_one_good_entry(run, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: run(), range(6))) <= {COLD, WARM}
    assert run() == WARM
    assert len(entries(tmp_path)) == 1


def test_equal_devices_share_an_entry(run):
    assert run(POCL_DEVICES="pthread pthread", CU2CL_DEVICE="portable") == COLD + WARM


def test_a_source_that_includes_a_file_is_not_kept(run, tmp_path):
    assert run(f"#if 0\n  # include <value.h>\n#endif\n{SEVEN}") == COLD
    assert not entries(tmp_path)


def test_the_cache_can_be_off_or_impossible(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(CU2CL_KERNEL_CACHE_MB="0") == COLD
    assert run(CU2CL_CACHE_DIR=str(tmp_path / "file")) == COLD
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


def test_the_default_folder_is_the_commands(run, tmp_path):
    run(CU2CL_CACHE_DIR="", XDG_CACHE_HOME=str(tmp_path / "new"), POCL_CACHE_DIR=str(tmp_path))
    assert entries(tmp_path / "new" / "cu2cl")


def test_the_entries_that_were_used_longest_ago_make_room(run, tmp_path):
    run()
    (used,) = entries(tmp_path)
    os.utime(used, (0, 0))
    names = ("notes", "built-old", "built-newer")
    for age, name in enumerate(names, 1):
        (used.parent / name).write_bytes(bytes(600_000))
        os.utime(used.parent / name, (age, age))
    assert run() == WARM
    run(DRIVER="newer", CU2CL_KERNEL_CACHE_MB="1")
    assert [(used.parent / name).exists() for name in names] == [True, False, True]
    assert used.exists()


def test_an_early_start_builds_before_main(run):
    assert [run(CU2CL_START="early"), run(CU2CL_START="")] == ["source main 7;", "main binary 7;"]


def test_nvidias_program_for_host_pointers_is_built_with_the_first(run):
    assert run(CU2CL_START="early", DRIVER="nvidia") == "source binary main "
