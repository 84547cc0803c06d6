"""The build step that setup.cfg cannot declare: adding files from outside the package."""

import shutil
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent.resolve()


class BuildWithExtraFiles(build_py):
    """Builds the package, and adds the start-up files and the files of `semdeap examples`."""

    def run(self) -> None:
        """Run the standard build, then copy the extra files."""
        super().run()
        if self.editable_mode:
            # An editable build discards `build_lib`, and `semdeap examples` then reads the source tree.
            self.copy_startup_files(Path(self.get_finalized_command("install").install_lib))
        else:
            self.copy_startup_files(Path(self.build_lib))
            self.copy_example_files(Path(self.build_lib, "semdeap", "bundled"))

    def copy_startup_files(self, directory: Path) -> None:
        """Copy the start-up files into `directory`, whose contents are installed at the top of site-packages."""
        for name in ("semdeap_scoop.py", "semdeap_scoop.start"):
            shutil.copyfile(ROOT / "startup" / name, directory / name)

    def copy_example_files(self, directory: Path) -> None:
        """Replace the contents of `directory` with the files of `semdeap examples`."""
        sys.path.insert(0, str(ROOT))
        from semdeap.cli.examples import list_example_files

        shutil.rmtree(directory, ignore_errors=True)
        for path in list_example_files(ROOT):
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / path, directory / path)


setup(cmdclass={"build_py": BuildWithExtraFiles})
