//! How the generator writes toy ops among its own.

use tenure_generator::{Dim, Element, Production, ShapedType, ShapedValue, Writer};
use tenure_generator::{define, emit, format_arguments, format_typed, format_types, join};

pub const ALL: [Production; 5] = [
    Production { name: "toy.add", weight: 30, write: add },
    Production { name: "toy.head", weight: 15, write: write_head },
    Production { name: "toy.fork", weight: 15, write: write_fork },
    Production { name: "toy.either", weight: 15, write: write_either },
    Production { name: "toy.quad", weight: 15, write: write_quad },
];

fn add(w: &mut Writer) -> Option<()> {
    let sum = w.tensor();
    let (input, ty) = (w.tensor_of(sum.ty), sum.ty);
    let result = define!(w, "toy.add {input} into {sum} : {ty}, {ty} -> {ty}");
    w.offer_result(result, ty);
    Some(())
}

fn write_head(w: &mut Writer) -> Option<()> {
    let source = w.find_tensor(|ty| ty.rank() > 0 && ty.is_static())?;
    let ty = source.ty.with_dim(0, Dim::fixed(w.choose_between(1, source.ty.dims()[0].size)));
    let result = define!(w, "toy.head {source} : {} to {ty}", source.ty);
    w.offer_result(result, ty);
    Some(())
}

/// Writes a block that takes tensors like `templates` and has a few statements, and returns the tensors to forward.
fn write_block(w: &mut Writer, label: &str, templates: &[ShapedValue]) -> Vec<ShapedValue> {
    let arguments = w.declare_like(templates);
    emit!(w, "{label}({}):", format_arguments(&arguments));
    w.with_region(|w| {
        w.offer_all(&arguments);
        w.write_statements(0..=2);
        w.choose_like(templates)
    })
}

fn write_fork(w: &mut Writer) -> Option<()> {
    let inputs = w.choose_tensors(2);
    let condition = w.choose_condition();
    let results = w.declare_like(&inputs);
    emit!(
        w,
        "{} = toy.fork {condition}({}) -> ({}) {{",
        join(&results),
        format_typed(&inputs),
        format_types(&inputs)
    );
    for end in ["} else {", "} join {", "}"] {
        let yielded = write_block(w, "^entry", &inputs);
        emit!(w, "toy.yield {}\n{end}", format_typed(&yielded));
    }
    w.offer_all(&results);
    Some(())
}

fn write_either(w: &mut Writer) -> Option<()> {
    let first = w.choose_tensors(2);
    let condition = w.choose_condition();
    let second = w.choose_like(&first);
    let results = w.declare_like(&first);
    emit!(w, "{} = scf.execute_region -> ({}) {{", join(&results), format_types(&results));
    emit!(w, "toy.either {condition}, ^middle({}), ^end({})", format_typed(&first), format_typed(&second));
    let forwarded = write_block(w, "^middle", &first);
    emit!(w, "toy.goto ^end({})", format_typed(&forwarded));
    let yielded = write_block(w, "^end", &first);
    emit!(w, "scf.yield {}\n}}", format_typed(&yielded));
    w.offer_all(&results);
    Some(())
}

/// Two quads, of which a fork selects one after other statements.
fn write_quad(w: &mut Writer) -> Option<()> {
    let ty = ShapedType::new(Element::Float(32), [Dim::fixed(4)]);
    let quads = [(); 2].map(|()| {
        let lanes = w.tensor_of(ty);
        define!(w, "toy.pack {lanes}")
    });
    w.write_statements(0..=2);
    let condition = w.choose_condition();
    let joined = w.create_name();
    let selected = define!(w, "toy.fork {condition} -> !toy.quad {{");
    emit!(w, "toy.yield {} : !toy.quad\n}} else {{\ntoy.yield {} : !toy.quad", quads[0], quads[1]);
    emit!(w, "}} join {{\n^entry({joined}: !toy.quad):\ntoy.yield {joined} : !toy.quad\n}}");
    let lanes = define!(w, "toy.unpack {selected}");
    w.offer_result(lanes, ty);
    Some(())
}
