from os import PathLike
from typing import TypedDict, type_check_only

VERSION: str

@type_check_only
class Request(TypedDict):
    text: str
    pipeline: str
    models: list[str | PathLike[str]]
    allow_unregistered_dialects: bool
    explain: bool
    memory_report: bool
    c_header: bool
    print_generic: bool
    print_locations: bool
    mlir_version: str

def compile(request: Request) -> tuple[str | None, str]: ...
def run_command(arguments: list[str]) -> bool: ...
