//! Sums of products over any dimensions.

use std::iter::repeat_n;

use smallvec::SmallVec;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Context, Module, Op, Result, ensure};

use crate::CombiningKind;
use crate::types::{Dim, Dims, ND_VECTOR, get_dims};

tenure_ir::enum_property! {
    /// Whether a loop of a contraction reaches the result or is summed over.
    pub enum IteratorType in Dialect("vector.iterator_type<") { Parallel = "parallel", Reduction = "reduction" }
}

tenure_ir::ops! {
    /// Multiplies two vectors over a nest of loops, and combines the products into `acc`.
    ContractionOp = "vector.contract" {
        operands { lhs: One = ND_VECTOR, rhs: One = ND_VECTOR, acc: One = same_as("result") }
        results { result: One = ANY }
        properties {
            indexing_maps: ArrayOf<Map>,
            iterator_types: ArrayOf<IteratorType>,
            kind: Defaulted<CombiningKind>,
        }
        traits: PURE,
        format: "@loops $lhs, $rhs, $acc @attrs : #lhs, #rhs@ignored into #result",
        directives: &[IGNORED_TYPES, Directive {
            name: "loops",
            covers: &["indexing_maps", "iterator_types", "kind"],
            parse: parse_loops,
            print: print_loops,
        }],
        verify: verify,
    }
}

/// MLIR reads any number of further types, and drops them.
const IGNORED_TYPES: Directive = Directive {
    name: "ignored",
    covers: &[],
    parse: |parser, _| if parser.eat(",") { parser.parse_types(&mut Vec::new()) } else { Ok(()) },
    print: |_, _| {},
};

/// Parses the leading dictionary, in which iterator types are strings.
fn parse_loops(parser: &mut OpParser, parsed: &mut ParsedOp) -> Result {
    let ctx = parser.ctx();
    let entries = parser
        .parse_attribute()?
        .as_dictionary(ctx)
        .ok_or_else(|| parsed.error("requires a dictionary of loops"))?;
    let iterator = |word: Attr| {
        let mut known = [IteratorType::Parallel, IteratorType::Reduction].into_iter();
        known.find(|known| word.as_str(ctx) == Some(known.keyword())).map_or(word, |known| known.attr(ctx))
    };
    parsed.attributes.extend(entries.iter().map(|&(name, value)| match value.as_array(ctx) {
        Some(words) if &ctx[name] == "iterator_types" => {
            (name, array(ctx, words.iter().copied().map(iterator)))
        }
        _ => (name, value),
    }));
    Ok(())
}

fn print_loops(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let ctx = printer.ctx();
    let contraction = ContractionOp(op);
    let words =
        contraction.iterator_types(ir).into_iter().map(|iterator| ctx.string_attr(iterator.keyword()));
    printer.print_named_attributes(&mut [
        ("indexing_maps", ir.property(op, "indexing_maps").unwrap_or(Attr::UNIT)),
        ("iterator_types", array(ctx, words)),
        ("kind", contraction.kind(ir).attr(ctx)),
    ]);
}

fn array(ctx: &Context, elements: impl Iterator<Item = Attr>) -> Attr {
    ctx.array_attr(&elements.collect::<SmallVec<Attr, 8>>())
}

impl ContractionOp {
    /// The extent of each loop, on which all operands must agree.
    pub(crate) fn loop_dims(self, ir: &Module) -> Result<Dims> {
        let op = self.0;
        let maps = self.indexing_maps(ir);
        let loops = self.iterator_types(ir).len();
        ensure!(ir, op, maps.len() == 3, "requires an indexing map for each operand");
        let mut extents = SmallVec::<Option<Dim>, 8>::from_iter(repeat_n(None, loops));
        for (index, (map, &operand)) in maps.into_iter().flatten().zip(ir.operands(op)).enumerate() {
            let dims = get_dims(ir, operand);
            let is_valid = map.dims as usize == loops
                && map.results.len() == dims.len()
                && map.is_projected_permutation();
            ensure!(ir, op, is_valid, "requires map #{index} to pick {} of its {loops} loops", dims.len());
            for (position, dim) in map.results.iter().filter_map(|result| result.as_dim()).zip(dims) {
                let extent = &mut extents[position as usize];
                ensure!(ir, op, extent.is_some() || index < 2, "has a loop that only the result uses");
                let agrees = extent.get_or_insert(dim).size == dim.size;
                ensure!(ir, op, agrees, "has operands that disagree on the size of loop {position}");
            }
        }
        extents
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| ir.error(op, "has a loop that no operand uses"))
    }
}

fn verify(ir: &Module, op: Op) -> Result {
    let contraction = ContractionOp(op);
    ir.verify_same_elements(op, contraction.lhs(ir), contraction.rhs(ir))?;
    let ctx = ir.ctx();
    let element = ir.ty(contraction.lhs(ir)).element_or_self(ir.ctx());
    ensure!(
        ir,
        op,
        element.is_integer(ctx) == element.is_signless_integer(ctx),
        "requires integers to be signless"
    );
    contraction.loop_dims(ir)?;
    let iterators = contraction.iterator_types(ir);
    let mut users = SmallVec::<[bool; 3], 8>::from_iter(repeat_n([false; 3], iterators.len()));
    for (operand, map) in contraction.indexing_maps(ir).into_iter().flatten().enumerate() {
        for position in map.results.iter().filter_map(|result| result.as_dim()) {
            users[position as usize][operand] = true;
        }
    }
    let contracts =
        |(&iterator, &[lhs, rhs, _]): (_, &[bool; 3])| iterator == IteratorType::Reduction && lhs && rhs;
    ensure!(ir, op, iterators.iter().zip(&users).any(contracts), "requires a reduction over both operands");
    let is_scalar = !ir.ty(contraction.result(ir)).is_vector(ir.ctx());
    let is_valid = iterators.iter().zip(&users).all(contracts) == is_scalar;
    ensure!(ir, op, is_valid, "has a scalar result exactly if it contracts every loop");
    contraction.kind(ir).verify(ir, op)
}
