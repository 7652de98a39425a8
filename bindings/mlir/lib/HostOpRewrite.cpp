// `bufferize` expects an op on tensors, so the op is recreated on `to_tensor` of the buffers that Tenure
// chose. Tenure has placed all copies and frees by then, so the result is checked against the op's summary.

#include "HostOpRewrite.h"

#include "OpSummary.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace tenure {
namespace {

class HostOpRewriter : RewriterBase::Listener {
public:
  HostOpRewriter(Operation *op, Operation *original)
      : op(op), original(original), summary(summarizeOp(original)), rewriter(op->getContext(), this) {}

  LogicalResult rewrite() {
    rewriter.setInsertionPoint(op);
    Operation *tensorOp = createTensorOp();
    // The operands of this temporary user become the replacements of the results.
    auto user =
        UnrealizedConversionCastOp::create(rewriter, op->getLoc(), TypeRange(), tensorOp->getResults());
    rewriter.setInsertionPoint(tensorOp);
    bufferization::BufferizationOptions options;
    bufferization::BufferizationState state;
    if (failed(cast<bufferization::BufferizableOpInterface>(tensorOp).bufferize(rewriter, options, state)))
      return emitRewriteError() << "failed";
    SmallVector<Value> replacements(user->getOperands());
    rewriter.eraseOp(user);

    rewriter.setInsertionPoint(op);
    collectUnfreedAllocations();
    if (failed(replaceResults(replacements)) || failed(freeTemporaryBuffers()) ||
        failed(eraseMaterializations()))
      return failure();
    rewriter.eraseOp(op);
    return success();
  }

private:
  void notifyOperationInserted(Operation *inserted, OpBuilder::InsertPoint) override {
    newOps.insert(inserted);
  }
  void notifyOperationErased(Operation *erased) override { newOps.remove(erased); }

  InFlightDiagnostic emitRewriteError() {
    return emitError(op->getLoc()) << "the 'bufferize' method of '" << op->getName() << "' ";
  }

  Operation *createTensorOp() {
    SmallVector<Value> operands(op->getOperands());
    for (auto [operand, type] : llvm::zip_equal(operands, original->getOperandTypes()))
      if (isa<TensorType>(type))
        operand = bufferization::ToTensorOp::create(rewriter, op->getLoc(), type, operand);
    Operation *tensorOp =
        Operation::create(op->getLoc(), op->getName(), original->getResultTypes(), operands,
                          op->getRawDictionaryAttrs(), op->getPropertiesStorage(), {}, op->getNumRegions());
    rewriter.insert(tensorOp);
    for (auto [source, target] : llvm::zip_equal(op->getRegions(), tensorOp->getRegions()))
      target.takeBody(source);
    return tensorOp;
  }

  void collectUnfreedAllocations() {
    for (Operation *newOp : newOps) {
      auto withEffects = dyn_cast<MemoryEffectOpInterface>(newOp);
      if (!withEffects)
        continue;
      for (Value result : newOp->getResults()) {
        auto allocation = withEffects.getEffectOnValue<MemoryEffects::Allocate>(result);
        auto freesResult = [&](Operation *user) { return hasEffect<MemoryEffects::Free>(user, result); };
        if (allocation && isa<BaseMemRefType>(result.getType()) &&
            !isa<SideEffects::AutomaticAllocationScopeResource>(allocation->getResource()) &&
            llvm::none_of(result.getUsers(), freesResult))
          unfreedAllocations.insert(result);
      }
    }
  }

  /// `replacements` has one value for each result of the original.
  LogicalResult replaceResults(ArrayRef<Value> replacements) {
    unsigned nextResultIndex = 0;
    for (size_t index = 0; index < replacements.size(); ++index) {
      Value replacement = replacements[index];
      ResultSummary source = summary.results[index];
      if (isa<TensorType>(replacement.getType())) {
        auto materialization = replacement.getDefiningOp<bufferization::ToTensorOp>();
        if (!materialization)
          return emitRewriteError() << "does not replace result #" << index << " by a buffer";
        replacement = materialization.getBuffer();
        if (source.kind == TenureResultKind_HeapAllocation &&
            !unfreedAllocations.remove(skipCasts(replacement)))
          return emitRewriteError() << "does not allocate result #" << index
                                    << ", although that is writable and aliases no operand";
      }
      if (source.kind == TenureResultKind_Destination) {
        if (skipCasts(replacement) != skipCasts(op->getOperand(source.operandIndex)))
          return emitRewriteError() << "does not replace result #" << index << " by its equivalent operand";
        continue;
      }
      Value result = op->getResult(nextResultIndex++);
      if (replacement.getType() != result.getType()) {
        if (!memref::CastOp::areCastCompatible(replacement.getType(), result.getType()))
          return emitRewriteError() << "gives result #" << index << " the type " << replacement.getType()
                                    << "; expected " << result.getType();
        replacement = memref::CastOp::create(rewriter, op->getLoc(), result.getType(), replacement);
      }
      result.replaceAllUsesWith(replacement);
    }
    return success();
  }

  static Value skipCasts(Value buffer) {
    while (auto castOp = buffer.getDefiningOp<memref::CastOp>())
      buffer = castOp.getSource();
    return buffer;
  }

  LogicalResult freeTemporaryBuffers() {
    // Tenure frees no result of these kinds, so none may be part of a new buffer.
    bool hasBorrowedResult = llvm::any_of(summary.results, [](ResultSummary result) {
      return result.kind == TenureResultKind_View || result.kind == TenureResultKind_ReadOnly;
    });
    for (Value buffer : unfreedAllocations) {
      if (hasBorrowedResult || buffer.getParentBlock() != op->getBlock())
        return emitRewriteError() << "allocates a buffer of type " << buffer.getType()
                                  << " that Tenure cannot free";
      memref::DeallocOp::create(rewriter, op->getLoc(), buffer);
    }
    return success();
  }

  LogicalResult eraseMaterializations() {
    for (Operation *newOp : llvm::to_vector(llvm::reverse(newOps))) {
      if (isa<bufferization::ToTensorOp>(newOp) && newOp->use_empty())
        rewriter.eraseOp(newOp);
      else if (hasTensors(newOp))
        return emitRewriteError() << "leaves '" << newOp->getName() << "' on tensors";
    }
    return success();
  }

  Operation *op;
  Operation *original;
  OpSummary summary;
  IRRewriter rewriter;
  SetVector<Operation *> newOps;
  SetVector<Value> unfreedAllocations;
};

} // namespace

LogicalResult finishHostOp(Operation *op, Operation *original) {
  if (hasTensors(op))
    return success();
  if (isa<bufferization::BufferizableOpInterface>(op))
    return HostOpRewriter(op, original).rewrite();
  if (failed(verify(op, /*verifyRecursively=*/false)))
    return emitError(op->getLoc())
           << "'" << op->getName()
           << "' is not valid on buffers, so it must implement BufferizableOpInterface";
  return success();
}

} // namespace tenure
