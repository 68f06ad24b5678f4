import os
import subprocess
import sys
from pathlib import Path

from e2e.installed import installed

PROJECT = Path(__file__).parents[2]


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """Windows' Python under Wine, with MemFabric installed by pip in a folder whose name has a space."""

    def __init__(self, folder):
        self.folder = folder
        self.scripts = folder / "Ada Lovelace/Scripts"
        base = installed("windows")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(installed("wine")),
            "WINEPATH": f"{windows_path(base)};{windows_path(base / 'Library/bin')}",
            "WINEDEBUG": "-all",
        }

    def install(self):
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
            ["wine", *words],
            input=input.encode(),
            capture_output=True,
            env=self.env,
            cwd=PROJECT,
            timeout=900,
        )
        print((done.stdout + done.stderr).decode(errors="replace"))
        assert done.returncode == 0
        return done.stdout.decode(errors="replace")
