import ast
import re
from importlib.util import resolve_name

from helpers import ROOT


def test_imports_point_one_way():
    """The order is that of the table in the architecture page."""
    table = (ROOT / "docs/architecture.md").read_text().split("| Part | Job |")[1].split("\n\n")[0]
    order = [name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    source = ROOT / "src"
    for path in source.glob("onnx_coverage/**/*.py"):
        package, part = ".".join(path.relative_to(source).parts[:-1]), path.relative_to(source).with_suffix("").parts[1]
        for node in ast.walk(ast.parse(path.read_text())) if not part.startswith("__") else ():
            if isinstance(node, ast.ImportFrom) and node.level:
                target = resolve_name("." * node.level + (node.module or ""), package).split(".")[1:2]
                for used in target or [alias.name for alias in node.names if alias.name != "__version__"]:
                    assert order.index(used) <= order.index(part), f"{path} imports {used}"
