"""The package on the live modules of IREE's MLIR bindings."""

import numpy as np
import pytest
import tenure
from iree.compiler import ir

MATMUL = """\
func.func @forward(%x: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %first = arith.constant dense<0.0> : tensor<16x16xf32>
  %second = arith.constant dense<0.0> : tensor<16x16xf32>
  %y = linalg.matmul ins(%first, %second : tensor<16x16xf32>, tensor<16x16xf32>)
                     outs(%x : tensor<16x16xf32>) -> tensor<16x16xf32> loc("product"("model.py":12:4))
  return %y : tensor<16x16xf32>
}
"""


def find_operations(module, name):
    operations = []

    def visit_operation(operation):
        if operation.name == name:
            operations.append(operation)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit_operation)
    return operations


def create_dense_weight(array, ty):
    return ir.DenseElementsAttr.get(array, type=ty)


def create_resource_weight(array, ty):
    return ir.DenseResourceElementsAttr.get_from_buffer(array, "weight", ty)


def create_module(create_weight):
    """Returns `MATMUL` with two distinct weights, and those weights."""
    with ir.Context():
        module = ir.Module.parse(MATMUL)
        weights = []
        for index, constant in enumerate(find_operations(module, "arith.constant")):
            array = np.arange(256, dtype=np.float32).reshape(16, 16) + index
            weights.append(create_weight(array, constant.result.type))
            constant.attributes["value"] = weights[-1]
    return module, weights


@pytest.mark.parametrize("create_weight", [create_dense_weight, create_resource_weight])
def test_weights_are_shared_with_the_result(create_weight):
    module, weights = create_module(create_weight)
    input_text = str(module)
    # The second call finds the names of the first one's placeholders in the context.
    for _ in range(2):
        output = tenure.bufferize(module)
        assert isinstance(output, ir.Module)
        assert output.context is module.context
        assert output.operation.verify()
        initial_values = {
            op.attributes["sym_name"].value: op.attributes["initial_value"]
            for op in find_operations(output, "memref.global")
        }
        inputs = find_operations(output, "linalg.matmul")[0].operands[:2]
        assert [initial_values[value.owner.attributes["name"].value] for value in inputs] == weights
    assert str(module) == input_text


@pytest.mark.parametrize("create_weight", [create_dense_weight, create_resource_weight])
def test_weights_are_not_printed(create_weight):
    module, _ = create_module(create_weight)
    text = tenure._host.HostModule(module).print_without_weights()
    assert '"0x' not in text
    assert text.count("dense_resource<tenure_weight_") == 2


def test_locations_are_preserved_and_reported():
    module, _ = create_module(create_dense_weight)
    compilation = tenure.compile(module, explain=True)
    matmul = find_operations(compilation.module, "linalg.matmul")[0]
    assert str(matmul.location) == 'loc("product"("model.py":12:4))'
    assert compilation.remarks[0].location == tenure.Location("model.py", 12, 4, "product")


def test_host_op_uses_a_built_in_model():
    text = """
    func.func @sort(%t: tensor<4xi32>) -> tensor<4xi32> {
      %0 = iree_linalg_ext.sort dimension(0) ins(%t : tensor<4xi32>) outs(%t : tensor<4xi32>) {
      ^bb0(%a: i32, %b: i32):
        %less = arith.cmpi slt, %a, %b : i32
        iree_linalg_ext.yield %less : i1
      } -> tensor<4xi32>
      return %0 : tensor<4xi32>
    }"""
    module = ir.Module.parse(text, ir.Context())
    with pytest.raises(tenure.CompileError, match="iree_linalg_ext.sort"):
        tenure.bufferize(module)
    assert "tensor<" not in str(tenure.bufferize(module, models=["iree_linalg_ext"]))


def test_output_has_the_generic_syntax_of_the_host():
    text = """
    func.func @launch(%n: index) {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                 threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
        %id = gpu.thread_id y
        gpu.printf "%d", %id : index
        gpu.terminator
      }
      return
    }"""
    assert "gpu.thread_id y" in str(tenure.bufferize(ir.Module.parse(text, ir.Context())))
