"""Writes the parameter table of a Tensile checkout.

Usage: import_table.py CHECKOUT BUILT_IN_TABLE OUTPUT

The summaries come from the built-in table. So does each part that cannot be read from the checkout,
and a line is printed for it.
"""

from __future__ import annotations

import gc
import importlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

Json = Any

PACKAGE_PLACES = [
    "",
    "Tensile",
    "tensilelite/Tensile",
    "tensilelite/tensilelite",
    "tensilelite",
    "projects/hipblaslt/tensilelite/Tensile",
    "projects/hipblaslt/tensilelite/tensilelite",
    "shared/tensile/Tensile",
]
MODULES = [
    "Common.ValidParameters",
    "Common.GlobalParameters",
    "Common.Architectures",
    "Common.DataType",
    "Common",
    "SolutionStructs.Problem",
    "TensileInstructions.DataType",
    "DataType",
    "CustomKernels",
]
# Tensile imports these, but its tables do not depend on them and they are often not installed.
DISPENSABLE = {
    "filelock",
    "joblib",
    "msgpack",
    "numpy",
    "origami",
    "orjson",
    "packaging",
    "rich",
    "rocisa",
    "rocm_sdk",
    "simplejson",
    "ujson",
    "yaml",
}
# Fewer evenly spaced numbers than this are listed one by one.
SHORTEST_RANGE = 8
# Tensile writes this in place of a list when a parameter takes any value.
ANY_VALUE = -1
MIXED_INPUT_TYPES = {"F8B8": "F8 B8", "B8F8": "B8 F8", "F8B8N": "F8N B8N", "B8F8N": "B8N F8N"}


class MockModules(MetaPathFinder, Loader):
    """Supplies a mock for each dispensable module that no other finder has."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.split(".")[0] not in DISPENSABLE:
            return None
        return ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> MagicMock:
        return MagicMock(__path__=[], __spec__=spec, __name__=spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def find_package(root: Path) -> Path:
    for place in PACKAGE_PLACES:
        package = root / place
        if (package / "Common.py").is_file() or (package / "Common/ValidParameters.py").is_file():
            return package
    sys.exit(f"{root} holds no Tensile package: none with Common.py or Common/ValidParameters.py")


class Checkout:
    def __init__(self, root: Path) -> None:
        self.package = find_package(root)
        self.modules: list[ModuleType] = []
        self.failures: list[str] = []
        sys.path.insert(0, str(self.package.parent))
        sys.meta_path.append(MockModules())
        for name in MODULES:
            self.import_if_present(name)

    def import_if_present(self, name: str) -> None:
        path = self.package.joinpath(*name.split("."))
        if not path.with_suffix(".py").is_file() and not path.is_dir():
            return
        try:
            self.modules.append(importlib.import_module(f"{self.package.name}.{name}"))
        except (Exception, SystemExit) as error:  # noqa: BLE001
            # The checkout's code may fail in any way, and the other modules may still do.
            self.failures.append(f"{name}: {type(error).__name__}: {error}")

    def get(self, *names: str) -> Any:
        """Returns the first of these globals that a module has. A `make` function is called."""
        for name in names:
            for module in self.modules:
                if name in vars(module):
                    value = vars(module)[name]
                    return value() if name.startswith("make") else value
        return None


def as_json(value: Any) -> Json:
    if isinstance(value, (list, tuple, range)):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    return str(value)


def split_into_ranges(numbers: Iterable[int]) -> tuple[list[int], list[Json]]:
    """Returns the numbers that are in no evenly spaced range, and the ranges."""
    rest = sorted(set(numbers))
    lone = []
    ranges = []
    while len(rest) >= SHORTEST_RANGE:
        step = rest[1] - rest[0]
        length = 2
        while length < len(rest) and rest[length] - rest[length - 1] == step:
            length += 1
        if length >= SHORTEST_RANGE:
            ranges.append({"min": rest[0], "max": rest[length - 1], "step": step})
            del rest[:length]
        else:
            lone.append(rest.pop(0))
    return lone + rest, ranges


def as_range_of_hundredths(floats: list[float]) -> Json:
    """Returns None unless the sorted floats are all the hundredths between two of them."""
    if len(floats) < SHORTEST_RANGE:
        return None
    least = round(floats[0] * 100)
    most = round(floats[-1] * 100)
    if floats != [number / 100 for number in range(least, most + 1)]:
        return None
    return {"min": least, "max": most, "step": 1}


def as_products(rows: Iterable[Sequence[int]], width: int) -> list[Sequence[Any]]:
    """Returns the same set as a union of Cartesian products, by merging one column at a time."""
    merged: Iterable[Sequence[Any]] = rows
    for column in reversed(range(width)):
        values_by_rest: dict[tuple[Any, ...], set[int]] = defaultdict(set)
        for row in merged:
            rest = (*row[:column], *row[column + 1 :])
            values_by_rest[rest].add(row[column])
        merged = [
            (*rest[:column], tuple(sorted(values)), *rest[column:])
            for rest, values in values_by_rest.items()
        ]
    return sorted(merged, key=tuple)


def allowed_values(listed: Iterable[Any]) -> Json:
    integers = []
    floats = set()
    others = []
    rows_by_width: dict[int, list[Sequence[int]]] = defaultdict(list)
    # The types are compared exactly, since a bool is an instance of int.
    for value in listed:
        if type(value) in (list, tuple) and set(map(type, value)) == {int}:
            rows_by_width[len(value)].append(value)
        elif type(value) is int:
            integers.append(value)
        elif type(value) is float:
            floats.add(value)
        else:
            others.append(as_json(value))

    lone_integers, ranges = split_into_ranges(integers)
    hundredths = as_range_of_hundredths(sorted(floats))
    lone_floats = [] if hundredths else sorted(floats)
    tuples = []
    for width, rows in sorted(rows_by_width.items()):
        for product in as_products(rows, width):
            tuples.append([allowed_values(column) for column in product])
    parts = {
        "ranges": ranges,
        "hundredths": hundredths,
        "values": [*lone_integers, *lone_floats, *others],
        "tuples": tuples,
    }
    return {key: part for key, part in parts.items() if part}


def summary_of(name: str, built_in: Json) -> Json:
    return {"summary": built_in[name]["summary"]} if name in built_in else {}


def type_names(values: Iterable[Any]) -> list[str]:
    kinds = set(map(type, values))
    return sorted({"list" if issubclass(kind, tuple) else kind.__name__ for kind in kinds})


def read_parameters(checkout: Checkout, built_in: Json) -> Json:
    valid = checkout.get("validParameters")
    if not isinstance(valid, dict):
        lines = ["validParameters was not found in the checkout", *checkout.failures]
        sys.exit("\n  ".join(lines))
    defaults = checkout.get("defaultSolution") or {}
    # Tensile's loader adds the matrix keys only after it has taken the types from the first table.
    with_matrix_keys = {**valid, **(checkout.get("newMIValidParameters") or {})}
    table = {}
    for name, listed in with_matrix_keys.items():
        entry = summary_of(name, built_in)
        if listed != ANY_VALUE:
            entry["allowed"] = allowed_values(listed)
        if valid.get(name, ANY_VALUE) != ANY_VALUE:
            entry["types"] = type_names(valid[name])
        if name in defaults:
            entry["default"] = as_json(defaults[name])
        table[name] = entry
    return table


def entries_from_defaults(defaults: Json, built_in: Json) -> Json:
    """Describes keys of which Tensile states only a default, whose type they then take."""
    table = {}
    for name, default in defaults.items():
        known = built_in.get(name, {})
        is_named_data_type = "DataType" in name and not isinstance(default, list)
        if is_named_data_type or known.get("types") == ["datatype"]:
            table[name] = {**known, "types": ["datatype"]}
        elif known.get("required"):
            table[name] = {**known, "default": as_json(default)}
        else:
            types = [type(as_json(default)).__name__]
            table[name] = {
                "types": types,
                "default": as_json(default),
                **summary_of(name, built_in),
            }
    return table


def read_problem_type(checkout: Checkout, built_in: Json) -> Json:
    defaults = checkout.get("_defaultProblemType", "defaultProblemType")
    if not defaults:
        return None
    code = ""
    for file in ["SolutionStructs.py", "SolutionStructs/Problem.py"]:
        path = checkout.package / file
        if path.is_file():
            code += path.read_text(errors="replace")
    # The constructor also reads some keys that have no default.
    table = {}
    for name, entry in built_in.items():
        if name not in defaults and f'"{name}" in config' in code:
            table[name] = entry
    if '"ActivationType"' in code:
        table["ActivationType"] = {}
    table.update(entries_from_defaults(defaults, built_in))
    return table


def read_data_types(checkout: Checkout) -> Json:
    properties = getattr(checkout.get("DataType"), "properties", None)
    if not isinstance(properties, list):
        return None
    data_types = []
    for entry in properties:
        # Later versions take the names from a compiled module, for which we have only a mock.
        if not isinstance(entry.get("enum"), str):
            return None
        bits = round(entry["reg"] * 32)
        data_types.append({"char": entry["char"], "name": entry["enum"], "bits": bits})
    return data_types


def read_gemm_types(checkout: Checkout) -> Json:
    gemm_types = []
    for row in checkout.get("_validGEMMTypes", "validGEMMTypes") or []:
        words = list(row)
        # Older rows have one type for both inputs.
        if len(words) < 4:
            words[0] = MIXED_INPUT_TYPES.get(row[0], f"{row[0]} {row[0]}")
        gemm_types.append(" ".join(words))
    return gemm_types


def shapes_by_input_types(shapes: Json) -> Json:
    # Older tables have one letter for both inputs.
    names_both_inputs = "HH" in shapes
    table = {}
    for key, rows in shapes.items():
        if key.startswith("_"):
            continue
        is_complete = names_both_inputs or key in ("B1k", "F8B8", "B8F8")
        table[key if is_complete else key * 2] = as_json(rows)
    return table


def read_matrix_shapes(checkout: Checkout) -> Json:
    mfma = shapes_by_input_types(checkout.get("makeValidMFMA", "validMFMA") or {})
    if not mfma:
        return None
    return {
        "mfma": mfma,
        "smfma": shapes_by_input_types(checkout.get("makeValidSMFMA", "validSMFMA") or {}),
        "wmma": as_json(checkout.get("makeValidWMMA", "validWMMA") or []),
        "swmmac": as_json(checkout.get("makeValidSWMMAC", "validSWMMAC") or []),
    }


def read_targets(checkout: Checkout) -> Json:
    global_parameters = checkout.get("globalParameters") or {}
    versions = checkout.get("SUPPORTED_ISA") or global_parameters.get("SupportedISA") or []
    return [f"gfx{major}{minor}{step:x}" for major, minor, step in versions]


def add_argument_names(table: Json, checkout: Checkout, built_in: Json) -> None:
    """Only the later hosts launch a kernel by the names of its arguments."""
    names = checkout.get("_METADATA_NAME_TO_SEMANTIC")
    if not names:
        return
    activation = dict.fromkeys(checkout.get("_ACTIVATION_ARG_INDEX") or [], "ActivationArg")
    table["launch"] = {**built_in["launch"], "argument_names": {**names, **activation}}
    table["unchecked_keys"] += ["Source", "Version", "Features"]


def read_table(checkout: Checkout, built_in: Json) -> Json:
    support_defaults = checkout.get("defaultInternalSupportParams") or {}
    unchecked_keys = list(built_in["unchecked_keys"])
    if not support_defaults:
        unchecked_keys.remove("InternalSupportParams")
    table = {
        "format": 1,
        "source": f"imported from {checkout.package}",
        "exact_types": (checkout.package / "Common/TypeValidationErrors.py").is_file(),
        "unchecked_keys": unchecked_keys,
        "parameters": read_parameters(checkout, built_in["parameters"]),
        "support_params": entries_from_defaults(support_defaults, built_in["support_params"]),
    }
    optional_parts = {
        "problem_type": read_problem_type(checkout, built_in["problem_type"]),
        "data_types": read_data_types(checkout),
        "gemm_types": read_gemm_types(checkout),
        "matrix": read_matrix_shapes(checkout),
        "targets": read_targets(checkout),
    }
    for name, part in optional_parts.items():
        table[name] = part or built_in[name]
        if not part:
            print(
                f"wavebench: {name} could not be read from the checkout, "
                "so the built-in table's is used"
            )
    add_argument_names(table, checkout, built_in)
    return table


def main(root: str, built_in_table: str, output: str) -> None:
    # There are millions of matrix instructions, and the collector would walk them again and again.
    gc.disable()
    checkout = Checkout(Path(root).resolve())
    table = read_table(checkout, json.loads(Path(built_in_table).read_text()))
    for failure in checkout.failures:
        print(f"wavebench: could not import {failure}")
    Path(output).write_text(json.dumps(table, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
