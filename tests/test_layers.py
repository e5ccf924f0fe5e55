"""Imports point one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    "errors arrays bundled spans codes folding schemas settings ticker entity_types entities batch",
    "text sources",
    "ontology model",
    "rules corrections own_steps",
    "tabulate fingerprints",
    "extractor",
    "tables",
    "job",
    "incremental contract",
    "stages exports privacy training",
    "notebooks study",
    "cli __main__",
]
LAYER_OF = {name: number for number, names in enumerate(LAYERS) for name in names.split()}


def imports():
    """For each module, those of medner that it imports, inside functions too."""
    files = [
        file for file in (ROOT / "medner").rglob("*.py") if file != ROOT / "medner/__init__.py"
    ]
    modules = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in files
    }
    graph = {}
    for module, file in modules.items():
        graph[module] = set()
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                inner = {f"{node.module}.{alias.name}" for alias in node.names} & modules.keys()
                graph[module] |= inner or {node.module} & modules.keys()
    return graph


def part(module):
    return module.split(".")[1]


def test_no_module_imports_from_a_layer_above_its_own():
    upward = [
        (module, other)
        for module, others in imports().items()
        for other in others
        if LAYER_OF[part(other)] > LAYER_OF[part(module)]
    ]
    assert upward == []


def test_neither_modules_nor_packages_form_a_ring():
    modules, packages = imports(), {}
    for module, others in modules.items():
        packages.setdefault(part(module), set()).update({*map(part, others)} - {part(module)})
    for graph in (modules, packages):
        assert {*TopologicalSorter(graph).static_order()} == graph.keys()


def test_only_the_stages_import_beam():
    users = {
        file.relative_to(ROOT).parts[1]
        for file in (ROOT / "medner").rglob("*.py")
        if "import apache_beam" in (source := file.read_text("utf-8"))
        or "from apache_beam" in source
    }
    assert users == {"stages"}
