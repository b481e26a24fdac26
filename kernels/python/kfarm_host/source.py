"""Imports the user's files."""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from .failure import FOLDERS, ROOT, Failure, explain


def search_first(folders: Iterable[Path]) -> None:
    """The commit's own code must win over a copy that is installed."""
    resolved = [folder.resolve() for folder in folders]
    FOLDERS.extend(resolved)
    sys.path[:0] = map(str, resolved)


def load(source: str, overrides: Mapping[str, object]) -> ModuleType:
    """Imports a file, with its folder or its package on the path. Overrides replace what it assigns to its globals."""
    path = (ROOT / source).resolve()
    if not path.is_file():
        raise Failure("unbuilt", f"{source} does not exist")
    parts, top = [path.stem], path.parent
    while (top / "__init__.py").is_file():
        parts, top = [top.name, *parts], top.parent
    search_first([top])
    name = ".".join(parts)
    try:
        if parts[:-1]:
            importlib.import_module(".".join(parts[:-1]))
        while name in sys.modules:
            if sys.modules[name].__dict__.get("__file__") == str(path) and not overrides:
                return sys.modules[name]
            name += "_"
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        tree = overridden(ast.parse(path.read_bytes(), path), overrides)
        exec(compile(tree, path, "exec"), vars(module))  # noqa: S102
    except (Exception, SystemExit) as error:
        raise explain(error, "unbuilt") from error
    return module


def overridden(tree: ast.Module, overrides: Mapping[str, object]) -> ast.Module:
    """Sets a global again after each statement that assigns it, so that those derived from it follow."""
    statements, tree.body = tree.body, []
    for statement in statements:
        tree.body.append(statement)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            continue
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        for name in {node.id for node in names if isinstance(node.ctx, ast.Store)} & overrides.keys():
            tree.body += ast.parse(f"{name} = {overrides[name]!r}").body
    return tree


def find(module: ModuleType, source: str, entry: str) -> Any:
    found: Any = module
    for name in entry.split("."):
        if not hasattr(found, name):
            defined = [n for n, v in vars(module).items() if getattr(v, "__module__", None) == module.__name__]
            raise Failure("unbuilt", f"{source} has no {entry}; it defines {', '.join(defined) or 'nothing'}")
        found = getattr(found, name)
    return found
