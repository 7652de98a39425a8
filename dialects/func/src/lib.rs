//! MLIR's `func` dialect: functions, calls and returns.

use tenure_ir::def::TypeRule;
use tenure_ir::function::{self, Dictionaries, FunctionTypeAttr};
use tenure_ir::text::{Directive, OpParser, ParsedOp};
use tenure_ir::{Builder, Module, Op, OpState, Result, SymbolTables, Type, Value, Values, ensure};

tenure_ir::dialect!("func", ops: [OPS]);

const FUNCTION: TypeRule = TypeRule::new("a function", |ctx, ty| ty.as_function(ctx).is_some());

tenure_ir::ops! {
    /// Defines or declares a function.
    FuncOp = "func.func" {
        properties {
            sym_name: SymbolName,
            function_type: FunctionTypeAttr,
            sym_visibility: Option<Str>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            no_inline: Flag,
        }
        regions { body: AnyBlocks }
        traits: SYMBOL | FUNCTION | ISOLATED | ALLOCATION_SCOPE | AFFINE_SCOPE,
        format: "@visibility $sym_name@prototype @attributes @body",
        directives: function::DIRECTIVES,
        default_dialect: "func",
        verify: function::verify,
    }

    /// Leaves a function with its results.
    ReturnOp = "func.return" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | RETURN_LIKE | PURE,
        format: "@attrs {$operands : #operands}",
        parents: &["func.func"],
        verify: function::verify_return,
    }

    /// Calls a function by name.
    CallOp = "func.call" {
        operands { operands: Many = ANY }
        results { results: Many = ANY }
        properties {
            callee: SymbolRef,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            no_inline: Flag,
        }
        traits: CALL,
        format: "$callee($operands) @properties @attrs : @signature",
        verify_symbols: |ir, op, tables| {
            let callee = resolve_function_type(ir, op, CallOp(op).callee(ir), tables)?;
            verify_call(ir, op, ir.operands(op), callee)
        },
    }

    /// Calls a function that is a value.
    CallIndirectOp = "func.call_indirect" {
        operands { callee: One = FUNCTION, operands: Many = ANY }
        results { results: Many = ANY }
        properties { arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries> }
        traits: CALL,
        format: "$callee($operands) {24, arg_attrs = $arg_attrs | res_attrs = $res_attrs} @attrs : #callee@types_of_callee",
        directives: &[Directive { name: "types_of_callee", covers: &[], parse: infer_types_from_callee, print: |_, _| {} }],
        verify: |ir, op| {
            let call = CallIndirectOp(op);
            verify_call(ir, op, call.operands(ir), ir.ty(call.callee(ir)))
        },
    }

    /// A function as a value.
    ConstantOp = "func.constant" {
        results { result: One = ANY }
        properties { value: SymbolRef }
        traits: PURE | CONSTANT,
        format: "@attrs $value : #result",
        verify_symbols: |ir, op, tables| {
            let ty = resolve_function_type(ir, op, ConstantOp(op).value(ir), tables)?;
            ensure!(ir, op, ty == ir.ty(ir.result(op, 0)), "names a function of type {}", ty.display(ir.ctx()));
            Ok(())
        },
    }
}

impl FuncOp {
    /// A private function, whose body `fill` builds given the arguments; it returns the values to return.
    pub fn build<'c>(
        b: &mut Builder<'_, 'c>,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        fill: impl FnOnce(&mut Builder<'_, 'c>, &[Value]) -> Values,
    ) -> FuncOp {
        let body = b.region(inputs, |b, arguments| {
            let returned = fill(b, arguments);
            ReturnOp::build(b, &returned);
        });
        FuncOp(Self::state(b, name, inputs, results).region(body).build(b))
    }

    /// A private declaration.
    pub fn declare(b: &mut Builder, name: &str, inputs: &[Type], results: &[Type]) -> FuncOp {
        let body = b.create_region();
        FuncOp(Self::state(b, name, inputs, results).region(body).build(b))
    }

    fn state(ir: &Module, name: &str, inputs: &[Type], results: &[Type]) -> OpState {
        let ctx = ir.ctx();
        let mut state = OpState::of::<Self>();
        state.property("sym_name", ctx.string_attr(name));
        state.property("sym_visibility", ctx.string_attr("private"));
        state.property("function_type", ctx.type_attr(ctx.function_type(inputs, results)));
        state
    }
}

impl ReturnOp {
    /// Returns `values`.
    pub fn build(b: &mut Builder, values: &[Value]) -> ReturnOp {
        ReturnOp(OpState::of::<Self>().operands(values).build(b))
    }
}

impl CallOp {
    /// Calls the function named `callee`.
    pub fn build(b: &mut Builder, callee: &str, operands: &[Value], results: &[Type]) -> CallOp {
        let callee = b.ctx().symbol_attr(b.ctx().ident(callee));
        CallOp(OpState::of::<Self>().operands(operands).results(results).property("callee", callee).build(b))
    }
}

fn infer_types_from_callee<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let callee = parsed.operand_types("callee")[0].as_function(parser.ctx());
    let callee = callee.ok_or_else(|| parsed.error("requires a function type"))?;
    parsed.operand_types("operands").extend_from_slice(&callee.inputs);
    parsed.result_types("results").extend_from_slice(&callee.results);
    Ok(())
}

/// The type of the function that `name` resolves to from `user`.
fn resolve_function_type(ir: &Module, user: Op, name: &str, tables: &mut SymbolTables) -> Result<Type> {
    let function = tables.resolve(ir, user, name).and_then(|symbol| ir.cast::<FuncOp>(symbol));
    let function =
        function.ok_or_else(|| ir.error(user, format_args!("names '@{name}', which is not a function")))?;
    Ok(function.function_type(ir))
}

fn verify_call(ir: &Module, call: Op, operands: &[Value], callee: Type) -> Result {
    let Some(function) = callee.as_function(ir.ctx()) else { return Ok(()) };
    ir.verify_passed_types(call, operands, function.inputs.iter().copied())?;
    let is_valid = ir.types(ir.results(call)).eq(function.results.iter().copied());
    ensure!(ir, call, is_valid, "requires the results of its callee, {}", callee.display(ir.ctx()));
    Ok(())
}
