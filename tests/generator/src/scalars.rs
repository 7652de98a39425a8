//! Chooses and computes scalar operands: elements, indices, sizes and conditions.

use crate::operands::choose_candidate;
use crate::values::Mixed;
use crate::writer::Candidate;
use crate::{Dim, Element, Name, ShapedType, Writer, define};

/// The two `i1` arguments of every function. They differ between the calls of `@main`.
pub(crate) const FLAGS: [Name; 2] = [Name("%flag", 0), Name("%flag", 1)];
/// The index argument of every function. It is always 1, which the compiler cannot know.
pub(crate) const OPAQUE_ONE: Name = Name("%n", 1);

impl Writer<'_> {
    /// Chooses a scalar of type `element`.
    pub fn choose_scalar(&mut self, element: Element) -> Name {
        if !self.one_in(3)
            && let Some((name, found_element)) =
                choose_candidate(&mut self.choices, &mut self.body.scalars, |_| true)
        {
            return self.convert_scalar(name, found_element, element);
        }
        let value = if self.one_in(5) { 0 } else { self.create_id() % 100 };
        let name = define!(self, "arith.constant {value}{} : {element}", element.literal_suffix());
        self.body.scalars.push(Candidate { value: (name, element), is_used: true });
        name
    }

    /// Converts the scalar `name` from type `from` to type `to`.
    pub fn convert_scalar(&mut self, name: Name, from: Element, to: Element) -> Name {
        let op = match (from, to) {
            _ if from == to => return name,
            (Element::Integer(from), Element::Integer(to)) if from < to => "extsi",
            (Element::Integer(_), Element::Integer(_)) => "trunci",
            (Element::Float(from), Element::Float(to)) if from < to => "extf",
            (Element::Float(_), Element::Float(_)) => "truncf",
            (Element::Integer(_), Element::Float(_)) => "sitofp",
            (Element::Float(_), Element::Integer(_)) => {
                // A direct conversion to a narrow integer could overflow, which is poison.
                let wide = define!(self, "arith.fptosi {name} : {from} to i64");
                return self.convert_scalar(wide, Element::Integer(64), to);
            }
        };
        define!(self, "arith.{op} {name} : {from} to {to}")
    }

    /// Chooses a binary `arith` op whose result depends on both operands.
    pub fn choose_binary_op(&mut self, element: Element) -> &'static str {
        match element {
            Element::Integer(_) => self.choose_from(&["arith.addi", "arith.addi", "arith.subi"]),
            Element::Float(_) => self.choose_from(&["arith.addf", "arith.addf", "arith.subf"]),
        }
    }

    /// Applies a binary op to `lhs` and `rhs`.
    pub fn combine_scalars(&mut self, lhs: Name, rhs: Name, element: Element) -> Name {
        let op = self.choose_binary_op(element);
        define!(self, "{op} {lhs}, {rhs} : {element}")
    }

    /// Returns the index constant `value`, which must be below 64.
    pub fn get_constant(&mut self, value: usize) -> Name {
        self.body.constants |= 1 << value;
        Name("%c", value)
    }

    /// Returns an index that equals `value`, which must be below 64, and that the compiler cannot evaluate.
    pub fn get_opaque_constant(&mut self, value: usize) -> Name {
        if value != 1 {
            self.get_constant(value);
            self.body.opaque_constants |= 1 << value;
        }
        Name(OPAQUE_ONE.0, value)
    }

    /// Chooses a constant or opaque index that equals `value`.
    pub fn choose_exact_index(&mut self, value: usize) -> Name {
        if self.one_in(3) { self.get_opaque_constant(value) } else { self.get_constant(value) }
    }

    /// Chooses a literal or an SSA value that equals `value`.
    pub(crate) fn choose_mixed(&mut self, value: usize) -> Mixed {
        if self.one_in(4) { Mixed::Dynamic(self.choose_exact_index(value)) } else { Mixed::Static(value) }
    }

    /// Returns the size of `dim`, as an SSA value if the dimension is dynamic.
    pub(crate) fn choose_size(&mut self, dim: Dim) -> Mixed {
        if dim.dynamic { Mixed::Dynamic(self.choose_exact_index(dim.size)) } else { Mixed::Static(dim.size) }
    }

    /// Chooses an index that is at most `max`. In a loop it often depends on the induction variable.
    pub fn choose_index(&mut self, max: usize) -> Name {
        if max == 0 || self.body.indices.is_empty() || self.one_in(3) {
            let value = self.choose_between(0, max);
            return self.choose_exact_index(value);
        }
        let distance = self.choices.choose_distance(self.body.indices.len());
        let (index, index_max) = self.body.indices[self.body.indices.len() - 1 - distance];
        let derived = if index_max > max {
            let modulus = self.get_constant(max + 1);
            define!(self, "arith.remui {index}, {modulus} : index")
        } else if index_max < max && self.one_in(3) {
            define!(self, "affine.apply affine_map<(d0) -> (d0 + {})>({index})", max - index_max)
        } else {
            return index;
        };
        self.offer_index(derived, max);
        derived
    }

    /// Chooses the indices of an element of a value of type `ty`.
    pub fn choose_indices(&mut self, ty: ShapedType) -> Vec<Name> {
        ty.dims().iter().map(|dim| self.choose_index(dim.size - 1)).collect()
    }

    /// Chooses an `i1`. In a loop it often depends on the induction variable.
    pub fn choose_condition(&mut self) -> Name {
        if self.body.indices.is_empty() || self.one_in(2) {
            return self.choose_from(&FLAGS);
        }
        let index = self.choose_index(1);
        let zero = self.get_constant(0);
        let predicate = self.choose_from(&["eq", "ne"]);
        define!(self, "arith.cmpi {predicate}, {index}, {zero} : index")
    }

    /// Returns the size of each dynamic dimension of `ty`, sometimes as a `tensor.dim` of another tensor.
    pub fn choose_dynamic_sizes(&mut self, ty: ShapedType) -> Vec<Name> {
        let mut sizes = Vec::new();
        for (axis, &dim) in ty.dims().iter().enumerate() {
            if dim.dynamic {
                sizes.push(self.choose_dynamic_size(axis, dim));
            }
        }
        sizes
    }

    fn choose_dynamic_size(&mut self, axis: usize, dim: Dim) -> Name {
        let mut tensors = self.body.tensors.iter().map(|candidate| candidate.value);
        if let Some(tensor) = tensors.rfind(|tensor| tensor.ty.dims().get(axis) == Some(&dim))
            && self.one_in(2)
        {
            let axis = self.get_constant(axis);
            return define!(self, "tensor.dim {tensor}, {axis} : {}", tensor.ty);
        }
        self.choose_exact_index(dim.size)
    }
}
