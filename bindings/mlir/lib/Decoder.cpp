// The arrays come from libtenure, so their structure is not checked again. Converting properties from an
// attribute is slow, so it is done once for each new header; other ops copy the properties of a prototype.

#include "Decoder.h"

#include "HostOpRewrite.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace tenure {
namespace {

class Decoder {
public:
  Decoder(const TenureEncodedModule &encoded, HostHandles &handles, Location moduleLocation)
      : encoded(encoded), handles(handles), context(moduleLocation.getContext()),
        moduleLocation(moduleLocation), nextWord(encoded.ops), values(encoded.value_count),
        placeholder(placeholderBlock.addArgument(NoneType::get(context), moduleLocation)) {}

  OwningOpRef<ModuleOp> decode() {
    if (failed(decodeNodes()))
      return nullptr;
    Node &header = handles.nodes[readWord()];
    Location location = readLocation(moduleLocation);
    OwningOpRef<ModuleOp> module = cast_if_present<ModuleOp>(createOp(header, location, {}, {}, {}, 1));
    if (!module || failed(decodeOps(module->getBodyRegion().emplaceBlock(), {}, location)))
      return nullptr;
    for (auto [operand, id] : forwardUses)
      operand->set(values[id]);
    for (auto [op, original] : hostOps)
      if (failed(finishHostOp(op, original)))
        return nullptr;
    return module;
  }

private:
  LogicalResult decodeNodes() {
    ArrayRef<int64_t> words(encoded.nodes, encoded.nodes_length);
    while (!words.empty()) {
      auto kind = static_cast<TenureNodeKind>(words[0]);
      ArrayRef<int64_t> fields = words.slice(2, words[1]);
      words = words.drop_front(2 + fields.size());

      Node node;
      if (kind == TenureNodeKind_OpHeader) {
        node.headerFields = fields.data();
        node.originalOp = fields[3] == absentField ? nullptr : handles.nodes[fields[3]].originalOp;
      } else {
        node.type = decodeType(kind, fields);
        node.attribute = decodeAttribute(kind, fields);
        if (!node.type && !node.attribute)
          return emitError(moduleLocation) << "cannot create a type or an attribute of Tenure's output";
      }
      handles.nodes.push_back(node);
    }
    return success();
  }

  /// Returns null if `kind` is not that of a type, or after an error.
  Type decodeType(TenureNodeKind kind, ArrayRef<int64_t> fields) {
    switch (kind) {
    case TenureNodeKind_TypeText:
      return parseType(getText(fields), context);
    case TenureNodeKind_TensorType:
      return RankedTensorType::get(fields.drop_front(2), getType(fields[0]), getAttribute(fields[1]));
    case TenureNodeKind_UnrankedTensorType:
      return UnrankedTensorType::get(getType(fields[0]));
    case TenureNodeKind_MemRefType:
      return MemRefType::getChecked(moduleLocation, fields.drop_front(3), getType(fields[0]),
                                    cast_if_present<MemRefLayoutAttrInterface>(getAttribute(fields[1])),
                                    getAttribute(fields[2]));
    case TenureNodeKind_UnrankedMemRefType:
      return UnrankedMemRefType::getChecked(moduleLocation, getType(fields[0]), getAttribute(fields[1]));
    case TenureNodeKind_FunctionType: {
      auto types = llvm::map_to_vector(fields.drop_front(), [&](int64_t index) { return getType(index); });
      return FunctionType::get(context, ArrayRef(types).take_front(fields[0]),
                               ArrayRef(types).drop_front(fields[0]));
    }
    default:
      return nullptr;
    }
  }

  /// Returns null if `kind` is not that of an attribute, or after an error.
  Attribute decodeAttribute(TenureNodeKind kind, ArrayRef<int64_t> fields) {
    switch (kind) {
    case TenureNodeKind_AttributeText:
      return parseAttribute(getText(fields), context, getType(fields[2]));
    case TenureNodeKind_String:
      return StringAttr::get(context, getText(fields));
    case TenureNodeKind_Integer: {
      Type type = getType(fields[0]);
      unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth : type.getIntOrFloatBitWidth();
      return IntegerAttr::get(type, APInt(64, fields[1]).zextOrTrunc(width));
    }
    case TenureNodeKind_TypeAttribute:
      return TypeAttr::get(getType(fields[0]));
    case TenureNodeKind_Array:
      return ArrayAttr::get(context,
                            llvm::map_to_vector(fields, [&](int64_t index) { return getAttribute(index); }));
    case TenureNodeKind_Dictionary: {
      SmallVector<NamedAttribute> entries;
      for (size_t index = 0; index < fields.size(); index += 2)
        entries.emplace_back(getString(fields[index]), getAttribute(fields[index + 1]));
      return DictionaryAttr::get(context, entries);
    }
    case TenureNodeKind_SymbolRef: {
      SmallVector<FlatSymbolRefAttr> nested;
      for (int64_t index : fields.drop_front())
        nested.push_back(FlatSymbolRefAttr::get(getString(index)));
      return SymbolRefAttr::get(getString(fields[0]), nested);
    }
    case TenureNodeKind_I32Array:
      return DenseI32ArrayAttr::get(context, SmallVector<int32_t>(fields.begin(), fields.end()));
    case TenureNodeKind_I64Array:
      return DenseI64ArrayAttr::get(context, fields);
    case TenureNodeKind_StridedLayout:
      return StridedLayoutAttr::get(context, fields[0], fields.drop_front());
    default:
      return nullptr;
    }
  }

  StringRef getText(ArrayRef<int64_t> fields) const {
    return StringRef(encoded.strings + fields[0], fields[1]);
  }
  Type getType(int64_t index) const { return index == absentField ? nullptr : handles.nodes[index].type; }
  StringAttr getString(int64_t index) const { return cast<StringAttr>(getAttribute(index)); }
  Attribute getAttribute(int64_t index) const {
    return index == absentField ? nullptr : handles.nodes[index].attribute;
  }

  uint32_t readWord() { return *nextWord++; }
  Location readLocation(Location fallback) { return handles.getLocation(readWord(), fallback); }

  /// Reads a count, then that many entries of `entrySize` words.
  ArrayRef<uint32_t> readList(size_t entrySize) {
    size_t length = readWord() * entrySize;
    nextWord += length;
    return ArrayRef(nextWord - length, length);
  }

  /// Fills `block`, one of `regionBlocks`.
  LogicalResult decodeOps(Block &block, ArrayRef<Block *> regionBlocks, Location parentLocation) {
    for (uint32_t opCount = readWord(); opCount != 0; --opCount)
      if (failed(decodeOp(block, regionBlocks, parentLocation)))
        return failure();
    return success();
  }

  LogicalResult decodeOp(Block &block, ArrayRef<Block *> regionBlocks, Location parentLocation) {
    Node &header = handles.nodes[readWord()];
    Location location = readLocation(parentLocation);
    ArrayRef<uint32_t> operandIds = readList(1);
    SmallVector<Value, 8> operands;
    for (uint32_t id : operandIds)
      operands.push_back(values[id] ? values[id] : placeholder);
    SmallVector<Block *, 2> successors;
    for (uint32_t index : readList(1))
      successors.push_back(regionBlocks[index]);
    ArrayRef<uint32_t> results = readList(2);
    SmallVector<Type, 4> resultTypes;
    for (size_t index = 0; index < results.size(); index += 2)
      resultTypes.push_back(getType(results[index + 1]));

    Operation *op = createOp(header, location, resultTypes, operands, successors, readWord());
    if (!op)
      return failure();
    block.push_back(op);

    for (auto [index, operand] : llvm::enumerate(operands))
      if (operand == placeholder)
        forwardUses.emplace_back(&op->getOpOperand(index), operandIds[index]);
    for (size_t index = 0; index < resultTypes.size(); ++index)
      values[results[2 * index]] = op->getResult(index);
    for (Region &region : op->getRegions())
      if (failed(decodeRegion(region, location)))
        return failure();
    if (header.originalOp)
      hostOps.emplace_back(op, header.originalOp);
    return success();
  }

  LogicalResult decodeRegion(Region &region, Location parentLocation) {
    SmallVector<Block *, 2> blocks(readWord());
    for (Block *&block : blocks)
      block = &region.emplaceBlock();
    for (Block *block : blocks) {
      for (uint32_t argumentCount = readWord(); argumentCount != 0; --argumentCount) {
        uint32_t id = readWord();
        Type type = getType(readWord());
        values[id] = block->addArgument(type, readLocation(parentLocation));
      }
      if (failed(decodeOps(*block, blocks, parentLocation)))
        return failure();
    }
    return success();
  }

  /// Returns an op that is in no block, or null after an error.
  Operation *createOp(Node &header, Location location, ArrayRef<Type> resultTypes, ArrayRef<Value> operands,
                      ArrayRef<Block *> successors, unsigned regionCount) {
    if (Operation *prototype = header.prototype)
      return Operation::create(location, prototype->getName(), resultTypes, operands,
                               prototype->getRawDictionaryAttrs(), prototype->getPropertiesStorage(),
                               successors, regionCount);

    StringRef nameText = getString(header.headerFields[0]).getValue();
    OperationName name(nameText, context);
    if (!name.isRegistered() && tenure_has_op(nameText.data(), nameText.size())) {
      emitError(location) << "Tenure's output has the op '" << name << "', whose dialect is not loaded";
      return nullptr;
    }
    auto attributes = cast_if_present<DictionaryAttr>(getAttribute(header.headerFields[2]));
    Operation *op = Operation::create(location, name, resultTypes, operands,
                                      attributes ? attributes : DictionaryAttr::get(context), nullptr,
                                      successors, regionCount);
    Attribute properties = getAttribute(header.headerFields[1]);
    auto emitPropertyError = [&] {
      return emitError(location) << "invalid properties for '" << name << "': ";
    };
    if (properties && failed(op->setPropertiesFromAttribute(properties, emitPropertyError))) {
      op->destroy();
      return nullptr;
    }
    return header.prototype = op;
  }

  const TenureEncodedModule &encoded;
  HostHandles &handles;
  MLIRContext *context;
  Location moduleLocation;
  const uint32_t *nextWord;
  /// By value id.
  std::vector<Value> values;
  Block placeholderBlock;
  /// The temporary operand of each use that precedes its definition.
  Value placeholder;
  SmallVector<std::pair<OpOperand *, uint32_t>> forwardUses;
  /// Each bufferizable op that Tenure does not declare, with its original, inner ops first.
  SmallVector<std::pair<Operation *, Operation *>> hostOps;
};

} // namespace

OwningOpRef<ModuleOp> decodeModule(const TenureEncodedModule &encoded, HostHandles &handles,
                                   Location moduleLocation) {
  return Decoder(encoded, handles, moduleLocation).decode();
}

} // namespace tenure
