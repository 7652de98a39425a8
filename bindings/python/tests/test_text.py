"""The package on MLIR text, and the `tenure-opt` command."""

import pickle
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tenure

INSERT = """\
func.func @insert(%t: tensor<4xf32>, %i: index, %x: f32) -> tensor<4xf32> {
  %new = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %new : tensor<4xf32>
}
"""

FOREIGN = """\
func.func @scan(%t: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "toy.scan"(%t) : (tensor<4xf32>) -> tensor<4xf32> loc("scan"("model.py":7:3))
  return %0 : tensor<4xf32>
}
"""


def run_command(*arguments, stdin):
    command = Path(sysconfig.get_path("scripts")) / "tenure-opt"
    return subprocess.run(
        [command, *arguments], input=stdin, capture_output=True, text=True, check=False, timeout=60
    )


def test_bufferize_copies_a_read_only_argument():
    output = tenure.bufferize(INSERT)
    assert "memref.copy" in output
    assert "tensor<" not in output


@pytest.mark.parametrize("writable_arguments", ["all", [0]])
def test_writable_arguments_remove_the_copy(writable_arguments):
    assert "memref.copy" not in tenure.bufferize(INSERT, writable_arguments=writable_arguments)


def test_workspace_removes_allocations():
    output = tenure.bufferize(INSERT, workspace=True)
    assert "bufferize.result" in output
    assert "memref.alloc" not in output


def test_pipeline_replaces_the_default_passes():
    assert "tensor.insert" in tenure.bufferize(INSERT, pipeline="builtin.module(cse)")


def test_mlir_version_selects_the_syntax():
    assert "{alignment = 64 : i64}" in tenure.bufferize(INSERT)
    assert "() alignment = 64" in tenure.bufferize(INSERT, mlir_version=24)


def test_compile_returns_reports_as_data():
    compilation = tenure.compile(INSERT, explain=True, memory_report=True, c_header=True)
    assert [remark.location for remark in compilation.remarks] == [tenure.Location("<input>", 2, 10)]
    assert compilation.memory_report["functions"][0]["copied_bytes"] == 16
    assert "tenure_insert" in compilation.c_header
    assert compilation.statistics["num-buffer-alloc"] == 1


def test_syntax_error_has_a_text_position():
    with pytest.raises(tenure.CompileError, match="<input>:2:10: error: unknown op") as raised:
        tenure.bufferize(INSERT.replace("tensor.insert", "tensor.unknown"))
    assert pickle.loads(pickle.dumps(raised.value)).location.line == 2


def test_pass_error_has_the_user_location():
    with pytest.raises(tenure.CompileError, match="toy.scan") as raised:
        tenure.bufferize(FOREIGN, allow_unregistered_dialects=True)
    assert raised.value.location == tenure.Location("model.py", 7, 3, "scan")


def test_model_file_describes_a_foreign_op(tmp_path):
    path = tmp_path / "toy.toml"
    path.write_text('version = 1\n[ops."toy.scan"]\nresults = [{ updates = 0 }]\n')
    assert "tensor<" not in tenure.bufferize(FOREIGN, models=[path])


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"pipeline": "builtin.module(unknown-pass)"}, ValueError, "unknown-pass"),
        ({"pipeline": "builtin.module(cse)", "workspace": True}, ValueError, "cannot be combined"),
        ({"mlir_version": 23}, ValueError, "expected 22 or 24"),
        ({"writable_arguments": "0 workspace"}, TypeError, "integer"),
        ({"models": "tm_tensor"}, TypeError, "sequence"),
        ({"models": ["missing.toml"]}, FileNotFoundError, "missing.toml"),
        ({"unknown_option": True}, TypeError, "unknown_option"),
    ],
)
def test_invalid_option_is_rejected(options, error_type, message):
    with pytest.raises(error_type, match=message):
        tenure.bufferize(INSERT, **options)


def test_other_module_type_is_rejected():
    with pytest.raises(TypeError, match="not bytes"):
        tenure.bufferize(INSERT.encode())


def test_concurrent_calls_give_the_same_output():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(tenure.bufferize, [INSERT] * 16)) == {tenure.bufferize(INSERT)}


def test_command_matches_the_function():
    assert run_command("--bufferize", stdin=INSERT).stdout == tenure.bufferize(INSERT)


def test_command_fails_on_invalid_input():
    process = run_command(stdin="invalid")
    assert process.returncode == 1
    assert ":1:1: error" in process.stderr
