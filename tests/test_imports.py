"""Imports point one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "kerasnli"
# Each may import only from those after it.
ORDER = [
    "__main__",
    "cli",
    "server",
    "tuning",
    "analysis",
    "training",
    "runs",
    "tasks",
    "serving",
    "models",
    "layers",
    "backbones",
    "engine",
    "data",
    "vectors",
    "corpora",
    "readers",
    "text",
    "storage",
    "config",
    "runtime",
    "outputs",
    "files",
    "constants",
    "errors",
    "__version__",
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("kerasnli."))


def test_no_module_imports_from_a_folder_above_its_own():
    edges = {
        (path.relative_to(PACKAGE), part)
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
    }
    assert (Path("runs/run.py"), "serving") in edges  # Even those inside a function are seen.
    upward = [
        (str(path), part)
        for path, part in edges
        if ORDER.index(part) < ORDER.index(path.parts[0].removesuffix(".py"))
    ]
    assert upward == [("config/run_config.py", "storage")]  # To inherit from a stored run.


def test_the_engine_has_no_keras_and_so_no_weights():
    assert not [path for path in PACKAGE.glob("engine/*.py") if "import keras" in path.read_text()]
