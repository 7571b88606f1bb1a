import argparse
import json
from pathlib import Path
from typing import Any

from larynx_nav.cli import labelled, options
from larynx_nav.cli.tables import table
from larynx_nav.files import write_bytes

Results = dict[str, Any]  # by data set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser)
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


def _glottis_tables(results: Results) -> str:
    tables = [table("data", {name: _counts(result) for name, result in results.items()})]
    for name, result in results.items():
        if result["classes"]:
            tables.append(table(name, result["classes"]))
        if "stress" in result:
            tables.append(table(name, {case: _counts(r) for case, r in result["stress"].items()}))
    return "\n".join(tables)


def _network(arguments: argparse.Namespace) -> tuple[Results, str]:
    from larynx_nav.aga.meter import AngleMeter
    from larynx_nav.evaluation.aga import evaluate_angle
    from larynx_nav.evaluation.evaluate import evaluate
    from larynx_nav.frames.stills import write_image

    (task, sets), results = labelled.sets(arguments, held_out=True), {}
    score: Any = evaluate_angle if task == "aga" else evaluate
    model = (
        AngleMeter(arguments.backend, arguments.threads, arguments.model, arguments.scope)
        if task == "aga"
        else options.detector(arguments)
    )
    for number, data in enumerate(sets, 1):
        results[str(data.path)], sheet = score(model, data, arguments.stress)
        write_image(arguments.out / f"worst_{number}_{data.path.stem}.png", sheet)
    return results, table("data", results) if task == "aga" else _glottis_tables(results)


def _vessels(arguments: argparse.Namespace) -> tuple[Results, str]:
    from larynx_nav.evaluation.vessels import cross_validate, measure, score_model

    labels = labelled.table(arguments)
    measured = measure(labels)
    result = score_model(measured, arguments.model) if arguments.model else cross_validate(measured)
    about = [f"{key}: {value}" for key, value in result.items() if key != "protocols"]
    tables = [table(name, rows) for name, rows in result["protocols"].items()]
    return {str(labels.path): result}, "\n".join([*about, "", *tables])


def run(arguments: argparse.Namespace) -> None:
    results, as_text = (_vessels if labelled.is_for_vessels(arguments) else _network)(arguments)
    as_json = json.dumps({"version": 1, "data": results}, indent=2)
    write_bytes(arguments.out / "results.json", as_json.encode())
    write_bytes(arguments.out / "results.md", as_text.encode())
    print(as_json if arguments.json else as_text)
