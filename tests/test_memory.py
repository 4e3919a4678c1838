"""The estimate of a fit's memory, and the memory limits of cgroups."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from sklearn_textsel.auto import estimate_fit_memory, get_available_memory

SYSTEM_BYTES = 10_000
V2_MOUNT = "30 24 0:26 / {root}/v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1_MOUNTS = """37 36 0:33 / {root}/cpu rw - cgroup cgroup rw,cpu,cpuacct
40 36 0:36 / {root}/v1 rw - cgroup cgroup rw,memory"""
V1_UNLIMITED = "9223372036854771712\n"
# Each case has /proc/self/cgroup, /proc/self/mountinfo, the cgroups' files, and the expected bytes.
CGROUP_CASES = {
    "v2_systemd_unit": (
        "0::/system.slice/train.service",
        V2_MOUNT,
        {"v2/system.slice/memory.max": "max\n", "v2/system.slice/train.service/memory.max": "3000\n"},
        3000,
    ),
    "v2_ancestor_with_usage": (
        "0::/a/b",
        V2_MOUNT,
        {
            "v2/a/b/memory.max": "3000\n",
            "v2/a/memory.max": "4000\n",
            "v2/a/memory.stat": "anon 1500\nfile 2400\nshmem 100\n",
        },
        2400,
    ),
    "v2_memory_high": ("0::/a", V2_MOUNT, {"v2/a/memory.max": "max\n", "v2/a/memory.high": "700\n"}, 700),
    "v2_usage_above_limit": ("0::/a", V2_MOUNT, {"v2/a/memory.high": "700\n", "v2/a/memory.stat": "anon 800\n"}, 0),
    "v2_container": ("0::/", V2_MOUNT, {"v2/memory.max": "2000\n"}, 2000),
    "v2_sibling": ("0::/a", V2_MOUNT, {"v2/b/memory.max": "2000\n"}, SYSTEM_BYTES),
    "v2_outside_namespace": ("0::/../a", V2_MOUNT, {"v2/memory.max": "2000\n"}, SYSTEM_BYTES),
    "v2_escaped_mount_point": ("0::/a:b", V2_MOUNT.replace("v2", r"v\0402"), {"v 2/a:b/memory.max": "900\n"}, 900),
    "v1_hybrid": (
        "5:cpu,cpuacct:/other\n4:memory:/a/b\n0::/a/b",
        f"{V1_MOUNTS}\n{V2_MOUNT}",
        {
            "v1/other/memory.limit_in_bytes": "1\n",
            "v1/a/b/memory.limit_in_bytes": V1_UNLIMITED,
            "v1/a/memory.limit_in_bytes": "5000\n",
            "v1/a/memory.stat": "rss 0\ntotal_cache 3000\ntotal_rss 1000\n",
        },
        4000,
    ),
    "v1_unlimited": ("4:memory:/", V1_MOUNTS, {"v1/memory.limit_in_bytes": V1_UNLIMITED}, SYSTEM_BYTES),
    "v1_mounted_subtree": (
        "4:memory:/docker/abc/job",
        "40 36 0:36 /docker/abc {root}/v1 ro - cgroup cgroup rw,memory",
        {"v1/memory.limit_in_bytes": "5000\n", "v1/job/memory.limit_in_bytes": "600\n"},
        600,
    ),
}


@pytest.fixture
def proc_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=SYSTEM_BYTES))
    monkeypatch.setattr("sklearn_textsel.auto._memory._PROC_DIRECTORY", tmp_path)
    return tmp_path


@pytest.mark.skipif(sys.platform == "win32", reason="The cases contain POSIX paths.")
@pytest.mark.parametrize(("cgroup", "mountinfo", "files", "expected"), CGROUP_CASES.values(), ids=CGROUP_CASES)
def test_available_memory_respects_cgroup_limits(proc_directory, cgroup, mountinfo, files, expected):
    mountinfo = f"22 1 8:1 / / rw - ext4 /dev/sda1 rw\n{mountinfo.format(root=proc_directory)}\n"
    for name, content in (files | {"cgroup": f"{cgroup}\n", "mountinfo": mountinfo}).items():
        (proc_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (proc_directory / name).write_text(content)
    assert get_available_memory() == expected


def test_available_memory_without_cgroups_is_the_system_value(proc_directory):
    assert get_available_memory() == SYSTEM_BYTES


PEAK_MEMORY_SCRIPT = """
import random, re, sys
from pathlib import Path
from sklearn_textsel import TextClassifier

def read_status_bytes(key):
    return 1024 * int(re.search(key + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1])

row_count, text_length, class_count = map(int, sys.argv[1:])
generator, characters = random.Random(0), [chr(0x4E00 + index) for index in range(3000)]
texts = ["".join(generator.choices(characters, k=text_length)) for _ in range(row_count)]
initial_bytes = read_status_bytes("VmRSS")
TextClassifier().fit(texts, [index % class_count for index in range(row_count)])
print(read_status_bytes("VmHWM") - initial_bytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The peak is read from /proc.")
def test_estimate_bounds_the_measured_peak_of_a_fit_with_many_classes():
    row_count, text_length, class_count = 2000, 30, 1000
    command = [sys.executable, "-c", PEAK_MEMORY_SCRIPT, str(row_count), str(text_length), str(class_count)]
    peak_bytes = int(subprocess.run(command, capture_output=True, check=True, timeout=600).stdout)
    assert estimate_fit_memory(row_count * text_length, row_count, 2) < peak_bytes
    assert peak_bytes < estimate_fit_memory(row_count * text_length, row_count, class_count) < 6 * peak_bytes
