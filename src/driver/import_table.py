"""Writes the parameter table of a Tensile checkout: import.py CHECKOUT BUILT_IN_TABLE OUTPUT

The built-in table lends its summaries, and whatever cannot be read from the checkout; each loan is printed.
"""
from __future__ import annotations

import gc
import importlib
import json
import sys
from collections import defaultdict
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Iterable, Sequence
from unittest.mock import MagicMock

Json = Any

PACKAGE_PLACES = ["", "Tensile", "tensilelite/Tensile", "tensilelite/tensilelite", "tensilelite",
                  "projects/hipblaslt/tensilelite/Tensile", "projects/hipblaslt/tensilelite/tensilelite",
                  "shared/tensile/Tensile"]
MODULES = ["Common.ValidParameters", "Common.GlobalParameters", "Common.Architectures", "Common.DataType", "Common",
           "SolutionStructs.Problem", "TensileInstructions.DataType", "DataType", "CustomKernels"]
# Imported by Tensile, often not installed, and without a part in the tables.
DISPENSABLE = {"rocisa", "joblib", "msgpack", "yaml", "rich", "numpy", "packaging", "simplejson", "ujson", "orjson",
               "filelock", "rocm_sdk", "origami"}


class StandIns:
    """Answers last, for dispensable modules that are not installed."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.split(".")[0] in DISPENSABLE else None

    def create_module(self, spec: ModuleSpec) -> MagicMock:
        return MagicMock(__path__=[], __spec__=spec, __name__=spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


class Checkout:
    def __init__(self, root: Path) -> None:
        places = (root / place for place in PACKAGE_PLACES)
        package = next((p for p in places if (p / "Common.py").is_file() or (p / "Common/ValidParameters.py").is_file()), None)
        if package is None:
            sys.exit(f"{root} holds no Tensile package: none with Common.py or Common/ValidParameters.py")
        sys.path.insert(0, str(package.parent))
        sys.meta_path.append(StandIns())
        self.package = package
        self.modules: list[ModuleType] = []
        self.failures: list[str] = []
        for name in MODULES:
            path = package.joinpath(*name.split("."))
            if path.with_suffix(".py").is_file() or path.is_dir():
                try:
                    self.modules.append(importlib.import_module(f"{package.name}.{name}"))
                except (Exception, SystemExit) as error:
                    self.failures.append(f"{name}: {type(error).__name__}: {error}")

    def get(self, *names: str) -> Any:
        """The first of these globals that any module has; a maker function is called."""
        for name in names:
            for module in self.modules:
                if name in vars(module):
                    return vars(module)[name]() if name.startswith("make") else vars(module)[name]
        return None


def plain(value: Any) -> Json:
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return value if value is None or isinstance(value, (bool, int, float, str)) else str(value)


def runs(numbers: Iterable[int]) -> tuple[list[int], list[Json]]:
    """Splits into lone numbers and evenly spaced runs."""
    rest, lone, found = sorted(set(numbers)), [], []
    while rest:
        length = min(2, len(rest))
        while length < len(rest) and rest[length] - rest[length - 1] == rest[1] - rest[0]:
            length += 1
        if length >= 8:
            found.append({"min": rest[0], "max": rest[length - 1], "step": rest[1] - rest[0]})
        else:
            length = 1
            lone.append(rest[0])
        rest = rest[length:]
    return lone, found


def products(rows: Iterable[Sequence[int]], width: int) -> list[tuple[tuple[int, ...], ...]]:
    """The same set as a union of Cartesian products, made by merging rows that differ in one place."""
    merged: Iterable[Sequence[Any]] = rows
    for place in reversed(range(width)):
        groups: dict[tuple[Any, ...], set[int]] = defaultdict(set)
        for row in merged:
            groups[(*row[:place], *row[place + 1:])].add(row[place])
        merged = [(*others[:place], tuple(sorted(items)), *others[place:]) for others, items in groups.items()]
    return sorted(merged)


def allowed(listed: Iterable[Any]) -> Json:
    # There can be millions of matrix instructions, so rows take the short way.
    rows: dict[int, list[Sequence[int]]] = defaultdict(list)
    values = []
    for value in listed:
        if type(value) in (list, tuple) and set(map(type, value)) == {int}:
            rows[len(value)].append(value)
        else:
            values.append(plain(value))
    lone, ranges = runs(value for value in values if type(value) is int)
    floats = sorted({value for value in values if type(value) is float})
    result: Json = {"ranges": ranges}
    if len(floats) >= 8 and floats == [i / 100 for i in range(round(floats[0] * 100), round(floats[-1] * 100) + 1)]:
        result["hundredths"] = {"min": round(floats[0] * 100), "max": round(floats[-1] * 100), "step": 1}
        floats = []
    result["values"] = lone + floats + [value for value in values if type(value) not in (int, float)]
    result["tuples"] = [[allowed(place) for place in product] for width in sorted(rows)
                        for product in products(rows[width], width)]
    return {key: part for key, part in result.items() if part}


def summary(ours: Json, name: str) -> Json:
    return {"summary": ours[name]["summary"]} if name in ours else {}


def parameters(checkout: Checkout, ours: Json) -> Json:
    valid = checkout.get("validParameters")
    if not isinstance(valid, dict):
        sys.exit("validParameters was not found in the checkout" + "".join(f"\n  {line}" for line in checkout.failures))
    defaults = checkout.get("defaultSolution") or {}
    table = {}
    # The loader merges the matrix keys in, after it has taken the types from the first table.
    for name, listed in {**valid, **(checkout.get("newMIValidParameters") or {})}.items():
        entry = summary(ours, name)
        if listed != -1:
            entry["allowed"] = allowed(listed)
        if valid.get(name, -1) != -1:
            entry["types"] = sorted({"list" if issubclass(kind, tuple) else kind.__name__ for kind in set(map(type, valid[name]))})
        if name in defaults:
            entry["default"] = plain(defaults[name])
        table[name] = entry
    return table


def typed_by_default(defaults: Json, ours: Json) -> Json:
    table = {}
    for name, default in defaults.items():
        entry = {"types": [type(plain(default)).__name__], "default": plain(default), **summary(ours, name)}
        if ours.get(name, {}).get("types") == ["datatype"] or "DataType" in name and not isinstance(default, list):
            entry = {**ours.get(name, {}), "types": ["datatype"]}
        elif ours.get(name, {}).get("required"):
            entry = {**ours[name], "default": plain(default)}
        table[name] = entry
    return table


def problem_type(checkout: Checkout, ours: Json) -> Json:
    defaults = checkout.get("_defaultProblemType", "defaultProblemType")
    if not defaults:
        return None
    # Keys without a default, which the constructor reads all the same.
    sources = [*checkout.package.glob("SolutionStructs.py"), *checkout.package.glob("SolutionStructs/Problem.py")]
    code = "".join(path.read_text(errors="replace") for path in sources)
    also_read = {name: entry for name, entry in ours.items() if name not in defaults and f'"{name}" in config' in code}
    also_read.update({name: {} for name in ["ActivationType"] if f'"{name}"' in code})
    return {**also_read, **typed_by_default(defaults, ours)}


def data_types(checkout: Checkout) -> Json:
    properties = getattr(checkout.get("DataType"), "properties", None)
    if not isinstance(properties, list) or not all(isinstance(entry.get("enum"), str) for entry in properties):
        return None
    return [{"char": entry["char"], "name": entry["enum"], "bits": round(entry["reg"] * 32)} for entry in properties]


def gemm_types(checkout: Checkout) -> Json:
    mixed = {"F8B8": "F8 B8", "B8F8": "B8 F8", "F8B8N": "F8N B8N", "B8F8N": "B8N F8N"}
    rows = checkout.get("_validGEMMTypes", "validGEMMTypes")
    return rows and [" ".join(row if len(row) == 4 else [mixed.get(row[0], f"{row[0]} {row[0]}"), *row[1:]]) for row in rows]


def matrix(checkout: Checkout) -> Json:
    def by_type(shapes: Json) -> Json:
        # Older tables have one char for both operands.
        is_paired = "HH" in (shapes or {})
        key = lambda char: char if is_paired or char in ("B1k", "F8B8", "B8F8") else char * 2
        return {key(char): plain(rows) for char, rows in (shapes or {}).items() if not char.startswith("_")}

    dense = by_type(checkout.get("makeValidMFMA", "validMFMA"))
    return dense and {"mfma": dense, "smfma": by_type(checkout.get("makeValidSMFMA", "validSMFMA")),
                      "wmma": plain(checkout.get("makeValidWMMA", "validWMMA") or []),
                      "swmmac": plain(checkout.get("makeValidSWMMAC", "validSWMMAC") or [])}


def targets(checkout: Checkout) -> Json:
    listed = checkout.get("SUPPORTED_ISA") or (checkout.get("globalParameters") or {}).get("SupportedISA")
    return listed and [f"gfx{major}{minor}{step:x}" for major, minor, step in listed]


def main(root: str, built_in: str, output: str) -> None:
    gc.disable()  # It would walk the millions of rows again and again.
    checkout = Checkout(Path(root).resolve())
    ours = json.loads(Path(built_in).read_text())
    support = checkout.get("defaultInternalSupportParams")
    table = {
        "format": 1,
        "source": f"imported from {checkout.package}",
        "exact_types": (checkout.package / "Common/TypeValidationErrors.py").is_file(),
        "unchecked_keys": [key for key in ours["unchecked_keys"] if support or key != "InternalSupportParams"],
        "parameters": parameters(checkout, ours["parameters"]),
        "support_params": typed_by_default(support or {}, ours["support_params"]),
    }
    read = {"problem_type": problem_type(checkout, ours["problem_type"]), "data_types": data_types(checkout),
            "gemm_types": gemm_types(checkout), "matrix": matrix(checkout), "targets": targets(checkout)}
    for part, value in read.items():
        table[part] = value or ours[part]
        if not value:
            print(f"wavebench: {part} could not be read from the checkout, so the built-in table's is used")
    for failure in checkout.failures:
        print(f"wavebench: could not import {failure}")
    names = checkout.get("_METADATA_NAME_TO_SEMANTIC")
    if names:
        activation = dict.fromkeys(checkout.get("_ACTIVATION_ARG_INDEX") or [], "ActivationArg")
        table["launch"] = {**ours["launch"], "argument_names": {**names, **activation}}
        table["unchecked_keys"] += ["Source", "Version", "Features"]
    Path(output).write_text(json.dumps(table, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
