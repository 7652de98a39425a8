//! The exchange format. The C header is generated from this file, so its comments are the specification.
//!
//! [`NodeKind`] describes the array of nodes, and [`Sentinel`] the array of ops.

/// The kind of a node: a type, an attribute or an op header.
///
/// The array `nodes` is a sequence of records `kind, field_count, fields...`. A node's index is its position in
/// that sequence; the nodes of an output are numbered after those of its input, and may refer to them. A field that
/// names a type, an attribute or a string holds the index of an earlier node. `field?` may be -1 for none. `text` is
/// two fields: an offset into the array `strings`, and a length. A dynamic size, stride or offset is `INT64_MIN`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum NodeKind {
    /// `text`: any type without a kind of its own, in MLIR syntax.
    TypeText,
    /// `element_type, encoding?, sizes...`
    TensorType,
    /// `element_type`
    UnrankedTensorType,
    /// `element_type, layout?, memory_space?, sizes...`
    MemRefType,
    /// `element_type, memory_space?`
    UnrankedMemRefType,
    /// `input_count, input_types..., result_types...`
    FunctionType,
    /// `text, type?`: any attribute without a kind of its own, in MLIR syntax without the trailing `: type`.
    AttributeText,
    /// `text`: a string attribute.
    String,
    /// `type, value`: an integer attribute of at most 64 bits.
    Integer,
    /// `type`: a type attribute.
    TypeAttribute,
    /// `attributes...`
    Array,
    /// `(name_string, attribute)...`
    Dictionary,
    /// `root_string, nested_strings...`
    SymbolRef,
    /// `values...`
    I32Array,
    /// `values...`
    I64Array,
    /// `offset, strides...`
    StridedLayout,
    /// `shaped_type`: elements that stay in the host, such as weights. Only an input has this kind.
    OpaqueElements,
    /// `type?`: any other attribute that stays in the host. Only an input has this kind.
    OpaqueAttribute,
    /// `name_string, properties?, attribute_dictionary?, summary?`: the part of an op that many ops share. The
    /// properties are those of the generic form. A summary is used only if no linked dialect declares the op.
    OpHeader,
    /// `handle, op_flags, operand_count, operand_flags..., (result_kind, operand_index)...`: what the host knows
    /// about an op. Tenure merges no ops whose handles differ. Only an input has this kind.
    OpSummary,
}

impl NodeKind {
    pub(super) fn from_code(code: i64) -> Option<Self> {
        use NodeKind::*;
        const ALL: &[NodeKind] = &[
            TypeText,
            TensorType,
            UnrankedTensorType,
            MemRefType,
            UnrankedMemRefType,
            FunctionType,
            AttributeText,
            String,
            Integer,
            TypeAttribute,
            Array,
            Dictionary,
            SymbolRef,
            I32Array,
            I64Array,
            StridedLayout,
            OpaqueElements,
            OpaqueAttribute,
            OpHeader,
            OpSummary,
        ];
        ALL.iter().copied().find(|&kind| kind as i64 == code)
    }
}

/// A special value in the array `ops`, which has this grammar:
///
/// ```text
/// module = header location op_count op...
/// op     = header location operand_count value_id... successor_count block_index...
///          result_count (value_id type)... region_count region...
/// region = block_count block...
/// block  = argument_count (value_id type location)... op_count op...
/// ```
///
/// A header and a type are node indices. A location is any number that the host chooses, and is copied to the ops
/// that replace an op and to diagnostics. A value id may be used before its definition. An output may define an id
/// again after its last use.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Sentinel {
    /// The location of something that has none of its own.
    NoLocation = 0x7FFF_FFFF,
}

/// A bit of `op_flags` in an op summary.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum OpFlag {
    /// The op ends a block.
    Terminator = 1 << 0,
    /// Its regions use no value from outside.
    Isolated = 1 << 1,
    /// In its regions, a value may be used before its definition.
    GraphRegions = 1 << 2,
    /// Its blocks need no terminator.
    NoTerminator = 1 << 3,
    /// It defines a symbol.
    Symbol = 1 << 4,
    /// Its block is a symbol table.
    SymbolTable = 1 << 5,
    /// The values that are defined directly in its regions are affine symbols.
    AffineScope = 1 << 6,
    /// Stack buffers that are allocated in its regions are released when the region exits.
    AllocationScope = 1 << 7,
    /// It has the effects of the ops in its regions.
    RecursiveEffects = 1 << 8,
    /// The summary lists all of its own effects.
    KnownEffects = 1 << 9,
    /// It is defined for all operand values.
    Speculatable = 1 << 10,
    /// It reads something other than its operands.
    ReadsOtherMemory = 1 << 11,
    /// It writes something other than its operands.
    WritesOtherMemory = 1 << 12,
    /// The summary covers all of its tensors. The output has the same op on buffers, without the results whose
    /// kind is `Destination`.
    Bufferizable = 1 << 13,
    /// A result that is not a memref may hold the address of a memref operand.
    MayCapture = 1 << 14,
}

/// A bit of `operand_flags` in an op summary: an access to a tensor or memref operand.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum OperandFlag {
    /// The op reads its elements.
    Read = 1 << 0,
    /// The op writes its elements: all of them, unless it also reads them.
    Write = 1 << 1,
    /// The op frees it.
    Free = 1 << 2,
    /// At each position, the op reads all operands with this flag before it writes any.
    Elementwise = 1 << 3,
}

/// The `result_kind` in an op summary: the memory that a tensor or memref result refers to.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum ResultKind {
    /// The result is neither a tensor nor a memref, or its memory is unknown.
    Unknown,
    /// The operand at `operand_index`, which the op writes.
    Destination,
    /// All or part of the operand at `operand_index`.
    View,
    /// A new buffer that `memref.dealloc` can free.
    HeapAllocation,
    /// A new buffer on the stack.
    StackAllocation,
    /// Memory that must be neither written nor freed.
    ReadOnly,
}
