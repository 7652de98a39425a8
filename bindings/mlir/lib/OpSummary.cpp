#include "OpSummary.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace tenure {
namespace {

bool isTensor(Value value) { return isa<TensorType>(value.getType()); }
bool isMemRef(Value value) { return isa<BaseMemRefType>(value.getType()); }

uint32_t collectTraitFlags(Operation *op) {
  std::pair<bool, TenureOpFlag> traits[] = {
      {op->hasTrait<OpTrait::IsTerminator>(), TenureOpFlag_Terminator},
      {op->hasTrait<OpTrait::IsIsolatedFromAbove>(), TenureOpFlag_Isolated},
      {llvm::any_of(op->getRegions(), mayBeGraphRegion), TenureOpFlag_GraphRegions},
      {op->hasTrait<OpTrait::NoTerminator>(), TenureOpFlag_NoTerminator},
      {isa<SymbolOpInterface>(op), TenureOpFlag_Symbol},
      {op->hasTrait<OpTrait::SymbolTable>(), TenureOpFlag_SymbolTable},
      {op->hasTrait<OpTrait::AffineScope>(), TenureOpFlag_AffineScope},
      {op->hasTrait<OpTrait::AutomaticAllocationScope>(), TenureOpFlag_AllocationScope},
      {op->hasTrait<OpTrait::HasRecursiveMemoryEffects>(), TenureOpFlag_RecursiveEffects},
      {isa<MemoryEffectOpInterface>(op), TenureOpFlag_KnownEffects},
      // On buffers, an op is no longer speculatable.
      {!hasTensors(op) && isSpeculatable(op), TenureOpFlag_Speculatable},
  };
  uint32_t flags = 0;
  for (auto [hasTrait, flag] : traits)
    if (hasTrait)
      flags |= flag;
  return flags;
}

/// Records an effect on a memref operand, or the allocation of a memref result. Returns false for any other.
bool addBufferEffect(Operation *op, const MemoryEffects::EffectInstance &instance, OpSummary &summary) {
  Value buffer = instance.getValue();
  if (!buffer || !isMemRef(buffer))
    return false;
  MemoryEffects::Effect *effect = instance.getEffect();
  if (isa<MemoryEffects::Allocate>(effect)) {
    bool isOnStack = isa<SideEffects::AutomaticAllocationScopeResource>(instance.getResource());
    if (buffer.getDefiningOp() != op ||
        (!isOnStack && !isa<SideEffects::DefaultResource>(instance.getResource())))
      return false;
    summary.results[cast<OpResult>(buffer).getResultNumber()].kind =
        isOnStack ? TenureResultKind_StackAllocation : TenureResultKind_HeapAllocation;
    return true;
  }
  TenureOperandFlag flag = isa<MemoryEffects::Read>(effect)    ? TenureOperandFlag_Read
                           : isa<MemoryEffects::Write>(effect) ? TenureOperandFlag_Write
                                                               : TenureOperandFlag_Free;
  bool isOperand = false;
  for (OpOperand &operand : op->getOpOperands()) {
    if (operand.get() == buffer) {
      summary.operandFlags[operand.getOperandNumber()] |= flag;
      isOperand = true;
    }
  }
  return isOperand;
}

void addEffects(MemoryEffectOpInterface op, OpSummary &summary) {
  SmallVector<MemoryEffects::EffectInstance> instances;
  op.getEffects(instances);
  for (const MemoryEffects::EffectInstance &instance : instances) {
    if (addBufferEffect(op, instance, summary))
      continue;
    bool isRead = isa<MemoryEffects::Read>(instance.getEffect());
    summary.opFlags |= isRead ? TenureOpFlag_ReadsOtherMemory : TenureOpFlag_WritesOtherMemory;
  }
}

void addView(ViewLikeOpInterface op, OpSummary &summary) {
  auto result = dyn_cast<OpResult>(op.getViewDest());
  auto source = llvm::find(op->getOperands(), op.getViewSource());
  if (!result || source == op->operand_end())
    return;
  bool isMemRefView = isMemRef(result) && isMemRef(*source);
  bool isTensorView = isTensor(result) && isTensor(*source);
  if (isMemRefView || isTensorView)
    summary.results[result.getResultNumber()] = {TenureResultKind_View,
                                                 static_cast<unsigned>(source - op->operand_begin())};
}

/// An op that takes a memref without accessing it queries either its shape or its address.
bool mayReturnAddress(Operation *op, const OpSummary &summary) {
  auto isUnaccessedMemRef = [&](OpOperand &operand) {
    return isMemRef(operand.get()) && summary.operandFlags[operand.getOperandNumber()] == 0;
  };
  return !llvm::all_of(op->getResults(), isMemRef) && llvm::any_of(op->getOpOperands(), isUnaccessedMemRef);
}

// The functions below return why they cannot summarize the tensors of the op, or an empty string.

std::string addAliases(bufferization::BufferizableOpInterface op, OpOperand &operand,
                       const bufferization::AnalysisState &state, OpSummary &summary) {
  unsigned index = operand.getOperandNumber();
  std::string operandName = "operand #" + std::to_string(index);
  bool isWritten = summary.operandFlags[index] & TenureOperandFlag_Write;
  if (isWritten && op.mustBufferizeInPlace(operand, state))
    return "it must write " + operandName + " in place";
  for (bufferization::AliasingValue alias : op.getAliasingValues(operand, state)) {
    if (alias.value.getDefiningOp() != op)
      return operandName + " aliases a value that is not one of its results";
    if (isWritten && (alias.relation != bufferization::BufferRelation::Equivalent || !alias.isDefinite))
      return "it writes " + operandName + ", which aliases a result but is not definitely equivalent to it";
    ResultSummary &result = summary.results[cast<OpResult>(alias.value).getResultNumber()];
    if (result.kind != TenureResultKind_Unknown && result.operandIndex != index)
      return "one of its results aliases several operands";
    result = {isWritten ? TenureResultKind_Destination : TenureResultKind_View, index};
  }
  return "";
}

std::string addBufferizableFacts(bufferization::BufferizableOpInterface op, OpSummary &summary) {
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  SmallVector<OpOperand *> tensorOperands;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isTensor(operand.get()))
      continue;
    tensorOperands.push_back(&operand);
    uint32_t &flags = summary.operandFlags[operand.getOperandNumber()];
    if (op.bufferizesToMemoryRead(operand, state))
      flags |= TenureOperandFlag_Read;
    if (op.bufferizesToMemoryWrite(operand, state))
      flags |= TenureOperandFlag_Write;
    if (std::string reason = addAliases(op, operand, state, summary); !reason.empty())
      return reason;
  }

  auto hasCommonShape = [&](OpOperand *operand) {
    auto type = dyn_cast<RankedTensorType>(operand->get().getType());
    return type && type.getShape() == cast<TensorType>(tensorOperands[0]->get().getType()).getShape();
  };
  if (!tensorOperands.empty() && llvm::all_of(tensorOperands, hasCommonShape) &&
      op.bufferizesToElementwiseAccess(state, tensorOperands))
    for (OpOperand *operand : tensorOperands)
      summary.operandFlags[operand->getOperandNumber()] |= TenureOperandFlag_Elementwise;

  // Few ops implement `bufferizesToAllocation`, so `finishHostOp` checks what the rewrite really allocates.
  for (auto [value, result] : llvm::zip_equal(op->getResults(), summary.results))
    if (isTensor(value) && result.kind == TenureResultKind_Unknown)
      result.kind = op.isWritable(value, state) ? TenureResultKind_HeapAllocation : TenureResultKind_ReadOnly;
  return "";
}

/// For an op that has no rewrite of its own, and so must also be valid on buffers.
std::string addStructuralFacts(Operation *op, OpSummary &summary) {
  auto destinationStyle = dyn_cast<DestinationStyleOpInterface>(op);
  if (!destinationStyle && !isa<ViewLikeOpInterface>(op))
    return "it implements none of BufferizableOpInterface, DestinationStyleOpInterface and "
           "ViewLikeOpInterface";
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isTensor(operand.get()))
      continue;
    unsigned index = operand.getOperandNumber();
    auto isViewOfOperand = [&](ResultSummary result) {
      return result.kind == TenureResultKind_View && result.operandIndex == index;
    };
    if (destinationStyle && destinationStyle.isDpsInit(&operand)) {
      summary.operandFlags[index] = TenureOperandFlag_Read | TenureOperandFlag_Write;
      summary.results[destinationStyle.getTiedOpResult(&operand).getResultNumber()] = {
          TenureResultKind_Destination, index};
    } else if (op->getNumResults() > 1 || llvm::none_of(summary.results, isViewOfOperand)) {
      summary.operandFlags[index] = TenureOperandFlag_Read;
    }
  }
  for (OpResult result : op->getResults())
    if (isTensor(result) && summary.results[result.getResultNumber()].kind == TenureResultKind_Unknown)
      return "result #" + std::to_string(result.getResultNumber()) + " is neither a destination nor a view";
  return "";
}

std::string addTensorFacts(Operation *op, OpSummary &summary) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return "it is a terminator with tensor operands";
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (llvm::any_of(block.getArguments(), isTensor))
        return "its regions have tensor arguments";
  if (auto bufferizable = dyn_cast<bufferization::BufferizableOpInterface>(op))
    return addBufferizableFacts(bufferizable, summary);
  return addStructuralFacts(op, summary);
}

} // namespace

bool hasTensors(Operation *op) {
  return llvm::any_of(op->getOperands(), isTensor) || llvm::any_of(op->getResults(), isTensor);
}

OpSummary summarizeOp(Operation *op) {
  OpSummary summary;
  summary.opFlags = collectTraitFlags(op);
  summary.operandFlags.resize(op->getNumOperands());
  summary.results.resize(op->getNumResults());
  if (auto withEffects = dyn_cast<MemoryEffectOpInterface>(op)) {
    addEffects(withEffects, summary);
    if (mayReturnAddress(op, summary))
      summary.opFlags |= TenureOpFlag_MayCapture;
  }
  if (auto view = dyn_cast<ViewLikeOpInterface>(op))
    addView(view, summary);
  if (!hasTensors(op))
    return summary;

  OpSummary withTensors = summary;
  std::string reason = addTensorFacts(op, withTensors);
  if (reason.empty()) {
    withTensors.opFlags |= TenureOpFlag_Bufferizable;
    return withTensors;
  }
  summary.unsupportedReason =
      ("the interfaces of '" + op->getName().getStringRef() + "' do not give Tenure a model: " + reason)
          .str();
  return summary;
}

} // namespace tenure
