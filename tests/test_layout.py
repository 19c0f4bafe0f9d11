import ast
import subprocess
import sys
from pathlib import Path

import fastroc

PACKAGE = Path(fastroc.__file__).parent
LAYERS = ["_app", "_plot", "_stats", "_engine", "_input", "_kernels"]


def test_imports_point_down_the_layers():
    for path in PACKAGE.glob("_*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("fastroc._"):
                # The app uses the public API.
                allowed = [layer] if layer == "_app" else LAYERS[LAYERS.index(layer) :]
                assert node.module.split(".")[1] in [
                    *allowed,
                    "_docs",
                    "_errors",
                    "_extras",
                    "_text",
                ], path.name


def test_importing_loads_nothing_heavy():
    code = "import sys, fastroc; assert not {'numba', 'numpy', 'scipy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
