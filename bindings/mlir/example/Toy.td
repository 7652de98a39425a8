// A dialect that Tenure does not know. Each op shows one way for its interfaces to describe it.

include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
}

class Toy_Op<string mnemonic, list<Trait> traits> : Op<Toy_Dialect, mnemonic, traits> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

class Toy_BufferizableOp<string mnemonic> : Toy_Op<mnemonic, [
    Pure,
    DeclareOpInterfaceMethods<BufferizableOpInterface,
        ["bufferizesToMemoryRead", "bufferizesToMemoryWrite", "getAliasingValues", "bufferize"]>]>;

def Toy_AccumulateOp : Toy_Op<"accumulate", [
    DestinationStyleOpInterface, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Adds `input` to `sum`. A destination-style op, on tensors or on memrefs";
  let arguments = (ins AnyShaped:$input, AnyShaped:$sum);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getSumMutable(); }
  }];
}

def Toy_WindowOp : Toy_Op<"window", [Pure, ViewLikeOpInterface]> {
  let summary = "The elements from `offset` on. A view, on tensors or on memrefs";
  let arguments = (ins AnyShaped:$source, I64Attr:$offset);
  let results = (outs AnyShaped:$result);
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getSource(); }
  }];
}

def Toy_AddressOp : Toy_Op<"address", [Pure]> {
  let summary = "The address of a buffer";
  let arguments = (ins AnyMemRef:$buffer);
  let results = (outs I64:$address);
}

def Toy_HeadOp : Toy_BufferizableOp<"head"> {
  let summary = "The first elements. A view that bufferizes to `memref.subview`";
  let arguments = (ins 1DTensorOf<[F32]>:$source);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
}

def Toy_DuplicateOp : Toy_BufferizableOp<"duplicate"> {
  let summary = "The same elements. Bufferizes to an allocation";
  let arguments = (ins AnyStaticShapeTensor:$source);
  let results = (outs AnyStaticShapeTensor:$result);
}

def Toy_SwapOp : Toy_BufferizableOp<"swap"> {
  let summary = "Exchanges the elements of two tensors. Bufferizes in place, with a temporary buffer";
  let arguments = (ins AnyStaticShapeTensor:$lhs, AnyStaticShapeTensor:$rhs);
  let results = (outs AnyStaticShapeTensor:$newLhs, AnyStaticShapeTensor:$newRhs);
}
