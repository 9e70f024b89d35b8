"""Builds the client-only distribution from the service's own source files."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILES = ("client/*.py", "client/py.typed", "core/schema/*.py", "core/errors.py", "core/settings.py", "core/py.typed")
# It can check in its own process, and so belongs to the whole distribution.
LEFT_OUT = "mcp_server.py"


class Gather(BuildHookInterface):
    def initialize(self, version, build_data):
        in_sdist = Path(self.root, "upheld")
        root = in_sdist if in_sdist.is_dir() else Path(self.root).parents[1]
        for path in (path for pattern in FILES for path in root.glob(pattern) if path.name != LEFT_OUT):
            build_data["force_include"][str(path)] = f"upheld/{path.relative_to(root).as_posix()}"
