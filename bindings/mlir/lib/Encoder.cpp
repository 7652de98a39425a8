// Each distinct type, attribute and op header is encoded once. The kinds of which a module has many are
// encoded as fields, rare ones as text, and those that Tenure does not inspect, such as weights, as opaque
// nodes.

#include "Encoder.h"

#include "OpSummary.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

#include <limits>

using namespace mlir;

namespace tenure {
namespace {

using Fields = SmallVector<int64_t, 12>;

/// Hashes and compares ops by name, properties and attributes.
struct HeaderInfo : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    return llvm::hash_combine(op->getName().getAsOpaquePointer(),
                              op->getRawDictionaryAttrs().getAsOpaquePointer(), op->hashProperties());
  }

  static bool isEqual(Operation *lhs, Operation *rhs) {
    if (lhs == rhs)
      return true;
    if (lhs == getEmptyKey() || lhs == getTombstoneKey() || rhs == getEmptyKey() || rhs == getTombstoneKey())
      return false;
    return lhs->getName() == rhs->getName() && lhs->getRawDictionaryAttrs() == rhs->getRawDictionaryAttrs() &&
           lhs->getName().compareOpProperties(lhs->getPropertiesStorage(), rhs->getPropertiesStorage());
  }
};

/// Whether Tenure may read the elements: those of a splat, or a list of strides, sizes or switch cases.
bool isInspectedByTenure(DenseIntOrFPElementsAttr elements) {
  constexpr int64_t maxTensorElementCount = 64;
  if (elements.isSplat())
    return true;
  return elements.getElementType().isIntOrIndex() &&
         (isa<VectorType>(elements.getType()) || elements.getNumElements() <= maxTensorElementCount);
}

bool isEncodedAsText(Attribute attribute) {
  if (auto elements = dyn_cast<DenseIntOrFPElementsAttr>(attribute))
    return isInspectedByTenure(elements);
  if (isa<AffineMapAttr, DenseBoolArrayAttr, FloatAttr, IntegerAttr, IntegerSetAttr, StringAttr, UnitAttr>(
          attribute))
    return true;
  StringRef dialect = attribute.getDialect().getNamespace();
  return dialect != "builtin" && tenure_has_dialect(dialect.data(), dialect.size());
}

class Encoder {
public:
  Encoder(MLIRContext *context, HostHandles &handles)
      // The default flags follow the command line, which may ask to elide elements.
      : handles(handles),
        printState(context, OpPrintingFlags().elideLargeElementsAttrs(std::numeric_limits<int64_t>::max())) {}

  EncodedArrays encode(ModuleOp module) {
    addWord(encodeHeader(module));
    addLocation(module.getLoc());
    encodeOps(*module.getBody());
    arrays.valueCount = valueIds.size();
    return std::move(arrays);
  }

private:
  void addWord(uint32_t word) { arrays.ops.push_back(word); }

  void addLocation(Location location) {
    addWord(handles.locations.size());
    handles.locations.push_back(location);
  }

  void addValue(Value value) { addWord(valueIds.try_emplace(value, valueIds.size()).first->second); }

  void addDefinition(Value value) {
    addValue(value);
    addWord(encodeType(value.getType()));
  }

  void encodeOps(Block &block) {
    size_t countIndex = arrays.ops.size();
    addWord(0);
    for (Operation &op : block) {
      ++arrays.ops[countIndex];
      encodeOp(&op);
    }
  }

  void encodeOp(Operation *op) {
    addWord(encodeHeader(op));
    addLocation(op->getLoc());
    addWord(op->getNumOperands());
    for (OpOperand &operand : op->getOpOperands())
      addValue(operand.get());
    addWord(op->getNumSuccessors());
    for (BlockOperand &successor : op->getBlockOperands())
      addWord(blockIndices.lookup(successor.get()));
    addWord(op->getNumResults());
    for (Value result : op->getResults())
      addDefinition(result);
    addWord(op->getNumRegions());
    for (Region &region : op->getRegions())
      encodeRegion(region);
  }

  void encodeRegion(Region &region) {
    uint32_t blockCount = 0;
    for (Block &block : region) {
      // An entry block is no successor.
      if (blockCount != 0)
        blockIndices[&block] = blockCount;
      ++blockCount;
    }
    addWord(blockCount);
    for (Block &block : region) {
      addWord(block.getNumArguments());
      for (BlockArgument argument : block.getArguments()) {
        addDefinition(argument);
        addLocation(argument.getLoc());
      }
      encodeOps(block);
    }
  }

  /// Must be called just before the op's location is added.
  uint32_t encodeHeader(Operation *op) {
    auto cached = headerIndices.find_as(op);
    if (cached != headerIndices.end())
      return cached->second;

    Node node;
    node.prototype = op;
    int64_t summaryIndex = absentField;
    if (needsSummary(op->getName())) {
      summaryIndex = encodeSummary(op);
      node.originalOp = handles.nodes[summaryIndex].originalOp;
    }
    DictionaryAttr attributes = op->getRawDictionaryAttrs();
    Attribute properties = op->getPropertiesStorageSize() != 0 ? op->getPropertiesAsAttribute() : nullptr;
    uint32_t index = addNode(TenureNodeKind_OpHeader,
                             {encodeAttribute(op->getName().getIdentifier()), encodeAttribute(properties),
                              encodeAttribute(attributes.empty() ? nullptr : attributes), summaryIndex},
                             node);
    // A summary also depends on the operands, so such a header is not shared.
    if (summaryIndex == absentField)
      headerIndices.try_emplace(op, index);
    return index;
  }

  bool needsSummary(OperationName name) {
    auto [entry, isNew] = summarizedNames.try_emplace(name);
    if (isNew)
      entry->second =
          name.isRegistered() && !tenure_has_op(name.getStringRef().data(), name.getStringRef().size());
    return entry->second;
  }

  int64_t encodeSummary(Operation *op) {
    OpSummary summary = summarizeOp(op);
    uint32_t locationIndex = handles.locations.size();
    if (!summary.unsupportedReason.empty())
      handles.unsupportedReasons[locationIndex] = summary.unsupportedReason;

    // The decoder needs the original of each bufferizable op, so those get distinct handles.
    bool isBufferizable = summary.opFlags & TenureOpFlag_Bufferizable;
    Fields fields = {isBufferizable ? locationIndex : 0, summary.opFlags, op->getNumOperands()};
    llvm::append_range(fields, summary.operandFlags);
    for (ResultSummary result : summary.results)
      fields.append({result.kind, result.operandIndex});
    Node node;
    node.originalOp = isBufferizable ? op : nullptr;
    return addNode(TenureNodeKind_OpSummary, fields, node);
  }

  int64_t encodeType(Type type) {
    if (!type)
      return absentField;
    auto cached = typeIndices.find(type);
    if (cached != typeIndices.end())
      return cached->second;
    Fields fields;
    TenureNodeKind kind = collectTypeFields(type, fields);
    return typeIndices[type] = addNode(kind, fields, Node{type});
  }

  TenureNodeKind collectTypeFields(Type type, Fields &fields) {
    if (auto tensor = dyn_cast<RankedTensorType>(type)) {
      fields = {encodeType(tensor.getElementType()), encodeAttribute(tensor.getEncoding())};
      llvm::append_range(fields, tensor.getShape());
      return TenureNodeKind_TensorType;
    }
    if (auto tensor = dyn_cast<UnrankedTensorType>(type)) {
      fields = {encodeType(tensor.getElementType())};
      return TenureNodeKind_UnrankedTensorType;
    }
    if (auto memref = dyn_cast<MemRefType>(type)) {
      bool hasIdentityMap = isa<AffineMapAttr>(memref.getLayout()) && memref.getLayout().isIdentity();
      fields = {encodeType(memref.getElementType()),
                hasIdentityMap ? absentField : encodeAttribute(memref.getLayout()),
                encodeAttribute(memref.getMemorySpace())};
      llvm::append_range(fields, memref.getShape());
      return TenureNodeKind_MemRefType;
    }
    if (auto memref = dyn_cast<UnrankedMemRefType>(type)) {
      fields = {encodeType(memref.getElementType()), encodeAttribute(memref.getMemorySpace())};
      return TenureNodeKind_UnrankedMemRefType;
    }
    if (auto function = dyn_cast<FunctionType>(type)) {
      fields.push_back(function.getNumInputs());
      for (Type input : function.getInputs())
        fields.push_back(encodeType(input));
      for (Type result : function.getResults())
        fields.push_back(encodeType(result));
      return TenureNodeKind_FunctionType;
    }
    addText(fields, [&](raw_ostream &stream) { type.print(stream, printState); });
    return TenureNodeKind_TypeText;
  }

  int64_t encodeAttribute(Attribute attribute) {
    if (!attribute)
      return absentField;
    auto cached = attributeIndices.find(attribute);
    if (cached != attributeIndices.end())
      return cached->second;
    Fields fields;
    TenureNodeKind kind = collectAttributeFields(attribute, fields);
    return attributeIndices[attribute] = addNode(kind, fields, Node{Type(), attribute});
  }

  TenureNodeKind collectAttributeFields(Attribute attribute, Fields &fields) {
    if (auto string = dyn_cast<StringAttr>(attribute); string && isa<NoneType>(string.getType())) {
      addText(fields, [&](raw_ostream &stream) { stream << string.getValue(); });
      return TenureNodeKind_String;
    }
    if (auto integer = dyn_cast<IntegerAttr>(attribute); integer && integer.getValue().getBitWidth() <= 64) {
      APInt value = integer.getValue();
      fields = {encodeType(integer.getType()), value.getBitWidth() == 0 ? 0 : value.getSExtValue()};
      return TenureNodeKind_Integer;
    }
    if (auto dictionary = dyn_cast<DictionaryAttr>(attribute)) {
      for (NamedAttribute entry : dictionary)
        fields.append({encodeAttribute(entry.getName()), encodeAttribute(entry.getValue())});
      return TenureNodeKind_Dictionary;
    }
    if (auto array = dyn_cast<ArrayAttr>(attribute)) {
      for (Attribute element : array)
        fields.push_back(encodeAttribute(element));
      return TenureNodeKind_Array;
    }
    if (auto array = dyn_cast<DenseI32ArrayAttr>(attribute)) {
      llvm::append_range(fields, array.asArrayRef());
      return TenureNodeKind_I32Array;
    }
    if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute)) {
      llvm::append_range(fields, array.asArrayRef());
      return TenureNodeKind_I64Array;
    }
    if (auto type = dyn_cast<TypeAttr>(attribute)) {
      fields = {encodeType(type.getValue())};
      return TenureNodeKind_TypeAttribute;
    }
    if (auto symbol = dyn_cast<SymbolRefAttr>(attribute)) {
      fields.push_back(encodeAttribute(symbol.getRootReference()));
      for (FlatSymbolRefAttr nested : symbol.getNestedReferences())
        fields.push_back(encodeAttribute(nested.getAttr()));
      return TenureNodeKind_SymbolRef;
    }
    if (auto layout = dyn_cast<StridedLayoutAttr>(attribute)) {
      fields.push_back(layout.getOffset());
      llvm::append_range(fields, layout.getStrides());
      return TenureNodeKind_StridedLayout;
    }

    auto typed = dyn_cast<TypedAttr>(attribute);
    int64_t typeIndex = encodeType(typed && !isa<NoneType>(typed.getType()) ? typed.getType() : nullptr);
    if (isEncodedAsText(attribute)) {
      addText(fields, [&](raw_ostream &stream) { attribute.print(stream, printState, /*elideType=*/true); });
      fields.push_back(typeIndex);
      return TenureNodeKind_AttributeText;
    }
    fields = {typeIndex};
    return isa<ElementsAttr>(attribute) ? TenureNodeKind_OpaqueElements : TenureNodeKind_OpaqueAttribute;
  }

  /// Appends what `print` writes to the strings, and its offset and length to `fields`.
  void addText(Fields &fields, function_ref<void(raw_ostream &)> print) {
    int64_t offset = arrays.strings.size();
    llvm::raw_string_ostream stream(arrays.strings);
    print(stream);
    fields.append({offset, static_cast<int64_t>(arrays.strings.size()) - offset});
  }

  uint32_t addNode(TenureNodeKind kind, ArrayRef<int64_t> fields, Node node) {
    arrays.nodes.push_back(kind);
    arrays.nodes.push_back(fields.size());
    llvm::append_range(arrays.nodes, fields);
    handles.nodes.push_back(node);
    return handles.nodes.size() - 1;
  }

  HostHandles &handles;
  EncodedArrays arrays;
  AsmState printState;
  DenseMap<Type, uint32_t> typeIndices;
  DenseMap<Attribute, uint32_t> attributeIndices;
  DenseMap<Operation *, uint32_t, HeaderInfo> headerIndices;
  DenseMap<OperationName, bool> summarizedNames;
  DenseMap<Value, uint32_t> valueIds;
  DenseMap<Block *, uint32_t> blockIndices;
};

} // namespace

EncodedArrays encodeModule(ModuleOp module, HostHandles &handles) {
  return Encoder(module.getContext(), handles).encode(module);
}

} // namespace tenure
