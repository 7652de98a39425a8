//! The signature of a bufferized function in terms of C.

use tenure_bufferization::attribute_names::{ALIASES, OUT_PARAMETER, RESULT, WORKSPACE};
use tenure_ir::function::Side;
use tenure_ir::{
    Context, DYNAMIC, Diagnostic, FloatKind, Module, Op, Result, Shape, Signedness, Type, TypeKind,
};

/// The alignment in bytes that `--bufferize=workspace` requires of a workspace.
const WORKSPACE_ALIGNMENT: i64 = 64;

pub(super) struct Signature {
    pub symbol: String,
    pub arguments: Vec<Parameter>,
    pub results: Vec<Parameter>,
}

/// An argument or a result.
pub(super) struct Parameter {
    /// The name in C.
    pub name: String,
    /// The type in MLIR's syntax.
    pub type_text: String,
    /// The C type of the scalar, or of the elements of the buffer.
    pub c_type: &'static str,
    /// `None` for a scalar.
    pub layout: Option<BufferLayout>,
    pub role: Role,
}

pub(super) struct BufferLayout {
    pub sizes: Shape,
    /// The strides and the offset, unless the buffer is dense and row-major.
    pub strided: Option<(Shape, i64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    ReadOnlyArgument,
    MutableArgument,
    /// An argument that the function updates in place into the result with this index.
    InPlaceResult(i64),
    OutParameter,
    Workspace {
        alignment: i64,
    },
    /// A scalar, or a heap buffer that the caller frees.
    OwnedResult,
    /// A result that is the buffer of the argument with this index.
    AliasedResult(i64),
}

impl BufferLayout {
    /// The indices of the dynamic dimensions.
    pub(super) fn dynamic_dimensions(&self) -> impl Iterator<Item = usize> {
        (0..self.sizes.len()).filter(|&dimension| self.sizes[dimension] == DYNAMIC)
    }
}

impl Parameter {
    pub(super) fn has_dynamic_size(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.sizes.contains(&DYNAMIC))
    }
}

impl Signature {
    pub(super) fn from_function(
        ir: &Module,
        function: Op,
        is_read_only: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let ctx = ir.ctx();
        let symbol = ir.symbol_name(function).unwrap_or_default();
        let create_error = |reason: String| {
            let message = format!("cannot declare this function in the C header: {reason}");
            Diagnostic::error(ir.location(function), message)
        };
        if symbol.contains(|character: char| character.is_control() || matches!(character, '"' | '\\')) {
            return Err(create_error("its name contains a quote, a backslash or a control character".into()));
        }
        let create_parameter = |name: String, ty: Type, role| {
            let type_text = ty.display(ctx).to_string();
            match convert_type(ctx, ty) {
                Some((c_type, layout)) => Ok(Parameter { name, type_text, c_type, layout, role }),
                None => {
                    Err(create_error(format!("'{name}' has type '{type_text}', which has no C equivalent")))
                }
            }
        };
        let get_attribute = |side, index, name| ir.signature_attribute(function, side, index, name);
        let get_index = |side, index, name| get_attribute(side, index, name)?.as_int(ctx);

        let function_type = ir.function_type(function);
        let argument_indices = 0..function_type.inputs.len();
        let in_place_results: Vec<_> =
            argument_indices.filter_map(|index| get_index(Side::Arguments, index, RESULT)).collect();
        let mut out_parameter_numbers = (0..).filter(|number| !in_place_results.contains(number));
        let mut arguments = Vec::new();
        for (index, &ty) in function_type.inputs.iter().enumerate() {
            let (name, role) = if get_attribute(Side::Arguments, index, WORKSPACE).is_some() {
                ("workspace".into(), Role::Workspace { alignment: WORKSPACE_ALIGNMENT })
            } else if get_attribute(Side::Arguments, index, OUT_PARAMETER).is_some() {
                (format!("out{}", out_parameter_numbers.next().unwrap_or_default()), Role::OutParameter)
            } else if let Some(result) = get_index(Side::Arguments, index, RESULT) {
                (format!("arg{index}"), Role::InPlaceResult(result))
            } else if is_read_only(index) {
                (format!("arg{index}"), Role::ReadOnlyArgument)
            } else {
                (format!("arg{index}"), Role::MutableArgument)
            };
            arguments.push(create_parameter(name, ty, role)?);
        }
        let mut results = Vec::new();
        for (index, &ty) in function_type.results.iter().enumerate() {
            let role =
                get_index(Side::Results, index, ALIASES).map_or(Role::OwnedResult, Role::AliasedResult);
            results.push(create_parameter(format!("result{index}"), ty, role)?);
        }
        Ok(Self { symbol: symbol.into(), arguments, results })
    }

    /// The arguments that the function had before bufferization.
    pub(super) fn original_arguments(&self) -> &[Parameter] {
        let is_added =
            |argument: &Parameter| matches!(argument.role, Role::OutParameter | Role::Workspace { .. });
        &self.arguments[..self.arguments.iter().position(is_added).unwrap_or(self.arguments.len())]
    }

    /// Whether the module also has `@NAME_sizes` for this function.
    pub(super) fn has_dynamic_workspace_or_result(&self) -> bool {
        let added_arguments = &self.arguments[self.original_arguments().len()..];
        added_arguments.iter().any(|argument| matches!(argument.role, Role::Workspace { .. }))
            && added_arguments.iter().any(Parameter::has_dynamic_size)
    }

    /// The dynamic dimensions that `@NAME_sizes` returns after the size of the workspace.
    pub(super) fn computed_dimensions(&self) -> impl Iterator<Item = (&Parameter, usize)> {
        let out_parameters = self.arguments.iter().filter(|argument| argument.role == Role::OutParameter);
        out_parameters.flat_map(|parameter| {
            let dimensions = parameter.layout.iter().flat_map(BufferLayout::dynamic_dimensions);
            dimensions.map(move |dimension| (parameter, dimension))
        })
    }
}

fn convert_type(ctx: &Context, ty: Type) -> Option<(&'static str, Option<BufferLayout>)> {
    let Some(memref) = ty.as_memref(ctx) else { return Some((convert_scalar_type(ctx, ty)?, None)) };
    let strided = if memref.layout.is_some() { Some(ty.strides_and_offset(ctx)?) } else { None };
    let c_type = match ctx[memref.element] {
        // Not every C compiler has these types, so their buffers hold bit patterns.
        TypeKind::Float(FloatKind::F16 | FloatKind::BF16) => "uint16_t",
        _ => convert_scalar_type(ctx, memref.element).unwrap_or("void"),
    };
    Some((c_type, Some(BufferLayout { sizes: memref.shape.clone(), strided })))
}

fn convert_scalar_type(ctx: &Context, ty: Type) -> Option<&'static str> {
    Some(match ctx[ty] {
        TypeKind::Index => "int64_t",
        TypeKind::Float(FloatKind::F16) => "_Float16",
        TypeKind::Float(FloatKind::F32) => "float",
        TypeKind::Float(FloatKind::F64) => "double",
        TypeKind::Integer { width, signedness } => match (width, signedness == Signedness::Unsigned) {
            (1, _) => "bool",
            (8, false) => "int8_t",
            (16, false) => "int16_t",
            (32, false) => "int32_t",
            (64, false) => "int64_t",
            (8, true) => "uint8_t",
            (16, true) => "uint16_t",
            (32, true) => "uint32_t",
            (64, true) => "uint64_t",
            _ => return None,
        },
        _ => return None,
    })
}
