//! What the toy ops are. Nothing here knows of bufferization.

use tenure::ir::def::rules::{RANKED_MEMREF, RANKED_TENSOR, TypeRule, built};
use tenure::ir::def::{Branch, Edge, Edges, EffectKind, Ranges};
use tenure::ir::text::Directive;
use tenure::ir::{Context, DYNAMIC, Module, Op, Result, Type, ensure};

const ARRAY: TypeRule = TypeRule::new("a ranked tensor or memref", |ctx, ty| {
    RANKED_TENSOR.accepts(ctx, ty) || RANKED_MEMREF.accepts(ctx, ty)
});
const QUAD: TypeRule = built("!toy.quad", quad_type);
const LANES: TypeRule = built("tensor<4xf32>", |ctx| ctx.tensor_type(&[4], Type::F32));

/// `!toy.quad`: four floats, with value semantics.
pub fn quad_type(ctx: &Context) -> Type {
    ctx.dialect_type("toy.quad")
}

tenure::ir::ops! {
    /// Adds each element of `input` to that of `sum`.
    AddOp = "toy.add" {
        operands { input: One = ARRAY.read(), sum: One = ARRAY.read().written() }
        results { result: Optional = same_as("sum") }
        format: "$input into $sum @attrs : #input, #sum {-> #result}",
        verify: verify_add,
    }

    /// The leading rows of its source, as many as the result type has.
    HeadOp = "toy.head" {
        operands { source: One = ARRAY }
        results { result: One = ARRAY }
        traits: PURE,
        format: "$source @attrs : #source to #result",
        verify: verify_head,
    }

    /// Passes its inputs to one of two regions, and what that yields to a third.
    ForkOp = "toy.fork" {
        operands { condition: One = BOOL, inputs: Many = ANY }
        results { results: Many = ANY }
        regions { then: OneBlock, otherwise: OneBlock, join: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$condition{($inputs : #inputs)} @results $then else $otherwise join $join @attrs",
        directives: &[Directive::RESULTS],
        terminator: "toy.yield",
        flow: |_, _| {
            let branches = [0, 1].map(|region| [Edge::enter(1, region, 0), Edge::between(region, 0, 2, 0)]);
            branches.into_iter().flatten().chain([Edge::leave(2, 0)]).collect::<Edges>()
        },
    }

    /// Runs its body `count` times, with the index of the iteration as its argument.
    RepeatOp = "toy.repeat" {
        operands { count: One = INDEX }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$count $body @attrs",
        terminator: "toy.yield",
        flow: |_, _| [Edge::skip(1), Edge::enter(1, 0, 1), Edge::between(0, 0, 0, 1), Edge::leave(0, 0)].into(),
        verify: |ir, op| {
            let has_index = matches!(ir.arguments(RepeatOp(op).body(ir)), &[index] if ir.ty(index) == Type::INDEX);
            ensure!(ir, op, has_index, "requires one block argument of type 'index'");
            Ok(())
        },
    }

    /// Ends a region of `toy.fork` or `toy.repeat`.
    YieldOp = "toy.yield" {
        operands { values: Many = ANY }
        traits: TERMINATOR | PURE,
        format: "@attrs {$values : #values}",
        parents: &["toy.fork", "toy.repeat"],
    }

    /// Jumps to a block.
    GotoOp = "toy.goto" {
        operands { values: Many = ANY }
        successors { target: One }
        traits: TERMINATOR | PURE,
        format: "$target{($values : #values)} @attrs",
        branch: Branch {
            forwarded: |ir, op| Ranges::from_iter([ir.operand_range(op, "values")]),
            set_forwarded: |ir, op, lists| ir.set_operand_group(op, "values", &lists[0]),
        },
    }

    /// Jumps to one of two blocks.
    EitherOp = "toy.either" {
        operands { condition: One = BOOL, first: Many = ANY, second: Many = ANY }
        successors { if_true: One, if_false: One }
        traits: TERMINATOR | PURE,
        format: "$condition, $if_true{($first : #first)}, $if_false{($second : #second)} @attrs",
        branch: Branch {
            forwarded: |ir, op| ["first", "second"].map(|group| ir.operand_range(op, group)).into(),
            set_forwarded: |ir, op, lists| {
                ir.set_operand_group(op, "first", &lists[0]);
                ir.set_operand_group(op, "second", &lists[1]);
            },
        },
    }

    /// Allocates a buffer in the pool.
    AllocOp = "toy.alloc" {
        operands { sizes: Many = INDEX }
        results { buffer: One = RANKED_MEMREF.with(EffectKind::ALLOCATE) }
        format: "($sizes) @attrs : #buffer",
        verify: |ir, op| ir.verify_dynamic_sizes(op, ir.result(op, 0), ir.operands(op)),
    }

    /// Copies any buffer into one from the pool.
    CloneOp = "toy.clone" {
        operands { source: One = MEMREF.read() }
        results { buffer: One = same_as("source").with(EffectKind::ALLOCATE).written() }
        format: "$source @attrs : #source",
    }

    /// Returns a buffer to the pool.
    FreeOp = "toy.free" {
        operands { buffer: One = MEMREF.with(EffectKind::FREE) }
        format: "$buffer @attrs : #buffer",
    }

    /// A tensor's elements as a quad.
    PackOp = "toy.pack" {
        operands { lanes: One = LANES }
        results { quad: One = QUAD }
        traits: PURE,
        format: "$lanes @attrs",
    }

    /// A quad's elements as a tensor.
    UnpackOp = "toy.unpack" {
        operands { quad: One = QUAD }
        results { lanes: One = LANES }
        traits: PURE,
        format: "$quad @attrs",
    }
}

fn verify_add(ir: &Module, op: Op) -> Result {
    let input = AddOp(op).input(ir);
    let sum = AddOp(op).sum(ir);
    let is_valid = AddOp(op).result(ir).is_some() == ir.is_tensor(sum);
    ensure!(ir, op, is_valid, "requires a result if its sum is a tensor, and none otherwise");
    ir.verify_same_contents(op, input, sum)
}

fn verify_head(ir: &Module, op: Op) -> Result {
    let source = HeadOp(op).source(ir);
    let result = HeadOp(op).result(ir);
    let is_valid = match (ir.shape(source), ir.shape(result)) {
        ([all, rest @ ..], head @ [rows, ..]) => {
            !head.contains(&DYNAMIC) && rows <= all && *rest == head[1..]
        }
        _ => false,
    };
    ensure!(ir, op, is_valid, "requires static shapes that differ only by fewer rows");
    let expected = ir.ty(source).with_shape(ir.ctx(), ir.shape(result));
    ensure!(
        ir,
        op,
        expected == ir.ty(result),
        "requires a result type that differs from the source type only in its shape"
    );
    Ok(())
}
