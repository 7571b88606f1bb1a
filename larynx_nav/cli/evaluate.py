import argparse
import json
from pathlib import Path
from typing import Any

from larynx_nav.cli import options
from larynx_nav.cli.tables import table
from larynx_nav.files import write_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="as for 'train'")
    parser.add_argument("--out", type=Path, default=Path("runs/evaluation"))
    parser.add_argument(
        "--stress", action="store_true", help="also each roll, scale and degradation"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    options.add_scope(parser)
    options.add_detector(parser)


def _counts(result: dict[str, Any]) -> dict[str, Any]:
    def share(part: str, whole: str) -> str | None:
        return f"{result[part]}/{result[whole]}" if result[whole] else None

    return {
        "on_target": share("on_target", "open"),
        "wrong_place": result["wrong_place"],
        "shut_boxed": share("shut_boxed", "shut"),
        "false_locks": share("false_locks", "absent"),
        **{key: result[key] for key in ("dice", "iou", "error_deg_median", "error_deg_p95")},
    }


def _tables(results: dict[str, Any]) -> str:
    tables = [table("data", {name: _counts(result) for name, result in results.items()})]
    for name, result in results.items():
        if result["classes"]:
            tables.append(table(name, result["classes"]))
        if "stress" in result:
            tables.append(table(name, {case: _counts(r) for case, r in result["stress"].items()}))
    return "\n".join(tables)


def run(arguments: argparse.Namespace) -> None:
    from larynx_nav.datasets.loading import load
    from larynx_nav.evaluation.evaluate import evaluate
    from larynx_nav.frames.stills import write_image

    sets = {str(path): load(path, "val") for path in arguments.data}
    detector, results = options.detector(arguments), {}
    for number, (name, data) in enumerate(sets.items(), 1):
        results[name], sheet = evaluate(detector, data, arguments.stress)
        write_image(arguments.out / f"worst_{number}_{Path(name).stem}.png", sheet)
    as_json, as_text = json.dumps({"version": 1, "data": results}, indent=2), _tables(results)
    write_bytes(arguments.out / "results.json", as_json.encode())
    write_bytes(arguments.out / "results.md", as_text.encode())
    print(as_json if arguments.json else as_text)
