"""Tenure turns MLIR's tensors into buffers.

`bufferize` returns the new module. `compile` also returns remarks, the memory report and a C header.
"""

import json
import operator
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack, cast

from . import _native
from ._diagnostics import CompileError, Diagnostic, Location
from ._host import HostModule, LiveModule

__all__ = [
    "Compilation",
    "CompileError",
    "Diagnostic",
    "LiveModule",
    "Location",
    "Options",
    "bufferize",
    "compile",
]
__version__ = _native.VERSION

ModuleT = TypeVar("ModuleT", bound=str | LiveModule)


class Options(TypedDict, total=False):
    """The keyword arguments of `bufferize`. `compile` documents them."""

    workspace: bool
    writable_arguments: Literal["all"] | Sequence[int]
    memory_limit: Literal["min"] | int | None
    pipeline: str | None
    models: Sequence[str | PathLike[str]]
    allow_unregistered_dialects: bool
    print_locations: bool
    mlir_version: Literal[22, 24] | None


@dataclass(frozen=True)
class Compilation(Generic[ModuleT]):
    """The result of `compile`."""

    module: ModuleT
    """The output, of the same kind as the input."""
    remarks: tuple[Diagnostic, ...]
    """The reason for each copy, if `explain` was set."""
    warnings: tuple[Diagnostic, ...]
    memory_report: dict[str, Any] | None
    """The JSON of `--memory-report`, if `memory_report` was set."""
    c_header: str | None
    """The text of `--emit-c-header`, if `c_header` was set."""
    statistics: Mapping[str, int]


def bufferize(module: ModuleT, **options: Unpack[Options]) -> ModuleT:
    """Returns the bufferized `module`, as `compile` does. Warnings go to the `warnings` module."""
    compilation = compile(module, **options)
    for warning in compilation.warnings:
        warnings.warn(str(warning), stacklevel=2)
    return compilation.module


def compile(
    module: ModuleT,
    *,
    workspace: bool = False,
    writable_arguments: Literal["all"] | Sequence[int] = (),
    memory_limit: Literal["min"] | int | None = None,
    pipeline: str | None = None,
    models: Sequence[str | PathLike[str]] = (),
    allow_unregistered_dialects: bool = False,
    print_locations: bool = False,
    mlir_version: Literal[22, 24] | None = None,
    explain: bool = False,
    memory_report: bool = False,
    c_header: bool = False,
) -> Compilation[ModuleT]:
    """Bufferizes `module`, which is not modified, and returns the output with its reports.

    Args:
        module: MLIR text, or a live `Module` of any MLIR Python package.
        workspace: Makes public functions take their results and a workspace as arguments, and never allocate.
        writable_arguments: The indices of the tensor arguments that public functions may overwrite, or "all".
        memory_limit: The maximum peak memory in bytes, or "min".
        pipeline: A pass pipeline such as "builtin.module(bufferize, plan-memory)" to run instead.
        models: The names of built-in model files, or the paths of others.
        allow_unregistered_dialects: Passes unknown ops in text through. It is implied for a live module.
        print_locations: Prints `loc(...)` in output text. A live module always keeps its locations.
        mlir_version: The syntax of the output. The default is 22 for text, and the host's for a live module.
        explain: Collects a remark for each copy.
        memory_report: Collects the memory report.
        c_header: Generates a C header for the public functions, and marks them `llvm.emit_c_interface`.

    Raises:
        CompileError: `module` is invalid or cannot be compiled.
        ValueError: An option or a model file is invalid.
        OSError: A model file cannot be read.
    """
    pass_options = _format_pass_options(workspace, writable_arguments, memory_limit)
    if pipeline is not None and pass_options:
        raise ValueError("pipeline cannot be combined with workspace, writable_arguments or memory_limit")
    if isinstance(models, str):
        raise TypeError(f"models must be a sequence of names or paths, such as [{models!r}]")

    host = None
    if isinstance(module, str):
        text = str(module)
    elif hasattr(module, "body") and hasattr(type(module), "parse"):
        host = HostModule(module)
        text = host.print_without_weights()
    else:
        raise TypeError(f"module must be a str or an MLIR Module, not {type(module).__name__}")

    output, reports_json = _native.compile(
        {
            "text": text,
            "pipeline": pipeline if pipeline is not None else f"builtin.module(bufferize{{{pass_options}}})",
            "models": list(models),
            "allow_unregistered_dialects": allow_unregistered_dialects or host is not None,
            "explain": explain,
            "memory_report": memory_report,
            "c_header": c_header,
            "print_generic": host is not None,
            "print_locations": print_locations or host is not None,
            "mlir_version": str(mlir_version or (host.mlir_version if host else 22)),
        }
    )
    reports = json.loads(reports_json)
    diagnostics = [Diagnostic.from_json(data) for data in reports["diagnostics"]]
    if output is None:
        raise CompileError(diagnostics[0])
    return Compilation(
        module=cast(ModuleT, host.parse_with_weights(output) if host else output),
        remarks=tuple(diagnostic for diagnostic in diagnostics if diagnostic.severity == "remark"),
        warnings=tuple(diagnostic for diagnostic in diagnostics if diagnostic.severity == "warning"),
        memory_report=reports["memory_report"],
        c_header=reports["c_header"],
        statistics=reports["statistics"],
    )


def _format_pass_options(
    workspace: bool,
    writable_arguments: Literal["all"] | Sequence[int],
    memory_limit: Literal["min"] | int | None,
) -> str:
    """Returns the options of the `bufferize` pass, in the syntax of a pipeline."""
    options = ["workspace"] if workspace else []
    if writable_arguments == "all":
        options.append("writable-arguments=all")
    elif writable_arguments:
        indices = ",".join(str(operator.index(index)) for index in writable_arguments)
        options.append(f"writable-arguments={indices}")
    if memory_limit is not None:
        options.append(f"memory-limit={'min' if memory_limit == 'min' else operator.index(memory_limit)}")
    return " ".join(options)
