"""Puts the top-level settings files into the package. All else is in pyproject.toml."""

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithProperties(build_py):
    def run(self):
        super().run()
        if not self.editable_mode:
            self.copy_tree("properties", f"{self.build_lib}/recbole_ggcf/properties")
            self.copy_file("hyper.test", f"{self.build_lib}/recbole_ggcf")


setup(cmdclass={"build_py": BuildWithProperties})
