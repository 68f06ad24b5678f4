import os
import shutil
import subprocess
import sys
from pathlib import Path

from e2e.installed import installed

PROJECT = Path(__file__).parents[2]


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """Windows' Python under Wine, with MemFabric installed by pip in a folder whose name has a space.

    Each file call is a round trip to Wine's server. So each of pytest's workers has a server of its own, on the
    processor that its programs run on, and no device manager to ask about volumes. That is four times as fast.
    """

    def __init__(self, folder):
        processors = sorted(os.sched_getaffinity(0))
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
        self.processor = processors[worker % len(processors)]
        self.folder = folder
        self.scripts = folder / "Ada Lovelace/Scripts"
        base = installed("windows")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "SYNC_SEEDS": "2:3",  # Each run of the state machine takes most of a minute here.
            "WINEPREFIX": str(folder / "wine"),
            "WINEPATH": f"{windows_path(base)};{windows_path(base / 'Library/bin')}",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "winedevice.exe=d",
        }

    def install(self):
        prefix = Path(self.env["WINEPREFIX"])  # A copy, as what a test leaves in AppData must not reach the next run.
        shutil.copytree(
            installed("wine"), prefix, symlinks=True, ignore=shutil.ignore_patterns("windows", "wineserver")
        )
        (prefix / "drive_c/windows").symlink_to(installed("wine/drive_c/windows"))
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", self.folder, PROJECT], check=True)
        environment = self.scripts.parent
        python = installed("windows/python.exe")
        self.run(python, "-m", "venv", "--without-pip", "--system-site-packages", environment)
        wheels = f"import site; site.addsitedir({windows_path(installed('wheels'))!r})\n"
        (environment / "Lib/site-packages/wheels.pth").write_text(wheels)
        pip = next(installed("windows/Lib/ensurepip/_bundled").glob("pip-*.whl")) / "pip"
        self.python(pip, "install", "--quiet", "--no-index", "--no-deps", next(self.folder.glob("*.whl")))

    def python(self, *arguments, **options):
        return self.run(self.scripts / "python.exe", *arguments, **options)

    def run(self, *command, input=""):
        words = [windows_path(word) if isinstance(word, Path) else word for word in command]
        done = subprocess.run(
            ["taskset", "--cpu-list", str(self.processor), "wine", *words],
            input=input.encode(),
            capture_output=True,
            env=self.env,
            cwd=PROJECT,
            timeout=900,
        )
        print((done.stdout + done.stderr).decode(errors="replace"))
        assert done.returncode == 0
        return done.stdout.decode(errors="replace")
