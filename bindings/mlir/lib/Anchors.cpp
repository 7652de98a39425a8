// Tenure compiles modules. Any other anchor is cloned into a temporary module, together with declarations of
// the symbols that it uses. A pass must not change the siblings of its anchor, since other threads may be
// running on them, so a pipeline that changes or adds another op of the temporary module is an error.

#include "Anchors.h"

#include "Compile.h"
#include "OpSummary.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace tenure {
namespace {

/// Moves the regions of `source` to `target`, an op of the same kind, and copies its attributes.
void moveContents(Operation *source, Operation *target) {
  for (auto [sourceRegion, targetRegion] : llvm::zip_equal(source->getRegions(), target->getRegions()))
    targetRegion.takeBody(sourceRegion);
  // Other threads may be looking up the target's name, so write only what has changed.
  if (!target->getName().compareOpProperties(source->getPropertiesStorage(), target->getPropertiesStorage()))
    target->copyProperties(source->getPropertiesStorage());
  if (target->getRawDictionaryAttrs() != source->getRawDictionaryAttrs())
    target->setDiscardableAttrs(source->getRawDictionaryAttrs());
}

StringAttr getNameIfSymbol(Operation *op) {
  return op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
}

constexpr StringLiteral anchorAdvice = "; run the pass on the enclosing 'builtin.module'";

/// Appends to `block` a declaration or a clone of each symbol that `anchor` uses from the table around it.
LogicalResult declareUsedSymbols(Operation *anchor, Block &block) {
  // The ops in a symbol table cannot refer to symbols outside it.
  if (!anchor->getParentOp() || anchor->hasTrait<OpTrait::SymbolTable>())
    return success();
  Operation *table = SymbolTable::getNearestSymbolTable(anchor->getParentOp());
  std::optional<SymbolTable::UseRange> uses = SymbolTable::getSymbolUses(anchor);
  if (!table || !uses)
    return success();
  DenseSet<StringAttr> declaredNames;
  for (const SymbolTable::SymbolUse &use : *uses) {
    StringAttr name = use.getSymbolRef().getRootReference();
    if (name == getNameIfSymbol(anchor))
      continue;
    // The callee is an anchor too, so its signature may be changing now.
    if (isa<CallOpInterface>(use.getUser()) && hasTensors(use.getUser()))
      return emitError(use.getUser()->getLoc())
             << "Tenure would have to change the type of " << name << anchorAdvice;
    Operation *symbol =
        declaredNames.insert(name).second ? SymbolTable::lookupSymbolIn(table, name) : nullptr;
    if (!symbol)
      continue;
    if (isa<FunctionOpInterface>(symbol)) {
      block.push_back(symbol->cloneWithoutRegions());
      SymbolTable::setSymbolVisibility(&block.back(), SymbolTable::Visibility::Private);
    } else {
      block.push_back(symbol->clone());
    }
  }
  return success();
}

LogicalResult compileNestedAnchor(Operation *anchor, const TenureOptions &options) {
  if (!anchor->hasTrait<OpTrait::IsIsolatedFromAbove>() || anchor->getNumOperands() != 0 ||
      anchor->getNumResults() != 0)
    return emitError(anchor->getLoc()) << "Tenure cannot run on '" << anchor->getName()
                                       << "': expected an isolated op without operands or results";

  OwningOpRef<ModuleOp> input = ModuleOp::create(anchor->getLoc());
  if (auto parent = anchor->getParentOfType<ModuleOp>())
    (*input)->setDiscardableAttrs(parent->getRawDictionaryAttrs());
  if (failed(declareUsedSymbols(anchor, *input->getBody())))
    return failure();
  Operation *clone = anchor->clone();
  input->push_back(clone);

  // The callers of a private function are not in the temporary module, so it needs the public convention.
  StringRef visibilityName = SymbolTable::getVisibilityAttrName();
  auto function = dyn_cast<FunctionOpInterface>(clone);
  Attribute visibility = function && !function.isExternal() ? clone->getAttr(visibilityName) : nullptr;
  if (visibility)
    SymbolTable::setSymbolVisibility(clone, SymbolTable::Visibility::Public);

  OwningOpRef<ModuleOp> output = compileModule(*input, options);
  if (!output)
    return failure();

  SymbolTable inputSymbols(*input);
  Operation *compiled = nullptr;
  for (Operation &op : *output->getBody()) {
    StringAttr name = getNameIfSymbol(&op);
    if (op.getName() == anchor->getName() && name == getNameIfSymbol(anchor)) {
      compiled = &op;
      continue;
    }
    Operation *original = name ? inputSymbols.lookup(name) : nullptr;
    if (!original ||
        !OperationEquivalence::isEquivalentTo(original, &op, OperationEquivalence::IgnoreLocations))
      return emitError(anchor->getLoc())
             << "Tenure would have to " << (original ? "change" : "add") << " the '" << op.getName() << "' "
             << name << " outside this '" << anchor->getName() << "'" << anchorAdvice;
  }
  if (!compiled)
    return emitError(anchor->getLoc()) << "the pipeline erases its anchor '" << anchor->getName() << "'";
  if (visibility)
    compiled->setAttr(visibilityName, visibility);
  moveContents(compiled, anchor);
  return success();
}

} // namespace

LogicalResult compileAnchor(Operation *anchor, const TenureOptions &options) {
  auto module = dyn_cast<ModuleOp>(anchor);
  if (!module)
    return compileNestedAnchor(anchor, options);
  OwningOpRef<ModuleOp> output = compileModule(module, options);
  if (!output)
    return failure();
  moveContents(*output, module);
  return success();
}

} // namespace tenure
