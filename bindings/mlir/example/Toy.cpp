// The ops' interfaces, as any MLIR project would write them. Nothing here refers to Tenure.

#include "Toy.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace toy;

#include "ToyDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Toy.cpp.inc"

void ToyDialect::initialize() {
  addOperations<AccumulateOp, AddressOp, DuplicateOp, HeadOp, SwapOp, WindowOp>();
}

void AccumulateOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (hasPureTensorSemantics())
    return;
  effects.emplace_back(MemoryEffects::Read::get(), &getInputMutable());
  effects.emplace_back(MemoryEffects::Read::get(), &getSumMutable());
  effects.emplace_back(MemoryEffects::Write::get(), &getSumMutable());
}

/// Builds a new buffer with the elements of `source`, which has a static shape.
static Value buildCopy(OpBuilder &builder, Location location, Value source) {
  auto type = cast<MemRefType>(source.getType());
  Value copy =
      memref::AllocOp::create(builder, location, MemRefType::get(type.getShape(), type.getElementType()));
  memref::CopyOp::create(builder, location, source, copy);
  return copy;
}

bool HeadOp::bufferizesToMemoryRead(OpOperand &, const AnalysisState &) { return false; }
bool HeadOp::bufferizesToMemoryWrite(OpOperand &, const AnalysisState &) { return false; }

AliasingValueList HeadOp::getAliasingValues(OpOperand &, const AnalysisState &) {
  return {{getResult(), BufferRelation::Unknown}};
}

LogicalResult HeadOp::bufferize(RewriterBase &rewriter, const BufferizationOptions &options,
                                BufferizationState &state) {
  FailureOr<Value> source = getBuffer(rewriter, getSource(), options, state);
  if (failed(source))
    return failure();
  replaceOpWithNewBufferizedOp<memref::SubViewOp>(rewriter, *this, *source, /*offsets=*/ArrayRef<int64_t>{0},
                                                  getType().getShape(), /*strides=*/ArrayRef<int64_t>{1});
  return success();
}

bool DuplicateOp::bufferizesToMemoryRead(OpOperand &, const AnalysisState &) { return true; }
bool DuplicateOp::bufferizesToMemoryWrite(OpOperand &, const AnalysisState &) { return false; }
AliasingValueList DuplicateOp::getAliasingValues(OpOperand &, const AnalysisState &) { return {}; }

LogicalResult DuplicateOp::bufferize(RewriterBase &rewriter, const BufferizationOptions &options,
                                     BufferizationState &state) {
  FailureOr<Value> source = getBuffer(rewriter, getSource(), options, state);
  if (failed(source))
    return failure();
  replaceOpWithBufferizedValues(rewriter, *this, buildCopy(rewriter, getLoc(), *source));
  return success();
}

bool SwapOp::bufferizesToMemoryRead(OpOperand &, const AnalysisState &) { return true; }
bool SwapOp::bufferizesToMemoryWrite(OpOperand &, const AnalysisState &) { return true; }

AliasingValueList SwapOp::getAliasingValues(OpOperand &operand, const AnalysisState &) {
  return {{getResult(operand.getOperandNumber()), BufferRelation::Equivalent}};
}

LogicalResult SwapOp::bufferize(RewriterBase &rewriter, const BufferizationOptions &options,
                                BufferizationState &state) {
  FailureOr<Value> lhs = getBuffer(rewriter, getLhs(), options, state);
  FailureOr<Value> rhs = getBuffer(rewriter, getRhs(), options, state);
  if (failed(lhs) || failed(rhs))
    return failure();
  Value temporary = buildCopy(rewriter, getLoc(), *lhs);
  memref::CopyOp::create(rewriter, getLoc(), *rhs, *lhs);
  memref::CopyOp::create(rewriter, getLoc(), temporary, *rhs);
  replaceOpWithBufferizedValues(rewriter, *this, {*lhs, *rhs});
  return success();
}
