//! Chooses types, and tensor and buffer operands. If no value in scope is suitable, it defines one.

use crate::productions::{buffers, slices, sources};
use crate::writer::Candidate;
use crate::{Choices, Dim, Element, ShapedType, ShapedValue, Writer, define};

/// Chooses one of the `candidates` that satisfy `predicate`, and marks it as used.
pub(crate) fn choose_candidate<T: Copy>(
    choices: &mut Choices,
    candidates: &mut [Candidate<T>],
    predicate: impl Fn(&T) -> bool,
) -> Option<T> {
    let count = candidates.iter().filter(|candidate| predicate(&candidate.value)).count();
    if count == 0 {
        return None;
    }
    let distance = choices.choose_distance(count);
    let candidate =
        candidates.iter_mut().rev().filter(|candidate| predicate(&candidate.value)).nth(distance)?;
    candidate.is_used = true;
    Some(candidate.value)
}

impl Writer<'_> {
    /// Chooses a tensor type that need not have occurred yet.
    pub(crate) fn choose_new_type(&mut self) -> ShapedType {
        let sizes =
            self.choose_from::<&[usize]>(&[&[4], &[2, 2], &[4], &[6], &[2, 4], &[3, 3], &[4, 2], &[2, 1, 2]]);
        let element = self.choose_element();
        ShapedType::new(element, sizes.iter().map(|&size| self.choose_dim(size)))
    }

    /// Chooses a tensor type, usually the most common one in this program.
    pub fn choose_type(&mut self) -> ShapedType {
        if self.one_in(5) { self.choose_new_type() } else { self.common_type }
    }

    /// Chooses an element type, usually the most common one in this program.
    pub fn choose_element(&mut self) -> Element {
        if self.one_in(3) { self.choose_from(&Element::ALL) } else { self.common_type.element }
    }

    /// Chooses a static or dynamic dimension with this run-time `size`.
    pub fn choose_dim(&mut self, size: usize) -> Dim {
        Dim { size, dynamic: self.dynamic_shapes && self.one_in(3) }
    }

    /// Chooses a tensor in scope, initialized or not, that satisfies `predicate`.
    pub fn find_any_tensor(&mut self, predicate: impl Fn(&ShapedValue) -> bool) -> Option<ShapedValue> {
        choose_candidate(&mut self.choices, &mut self.body.tensors, predicate)
    }

    /// Chooses an initialized tensor in scope whose type satisfies `predicate`.
    pub fn find_tensor(&mut self, predicate: impl Fn(&ShapedType) -> bool) -> Option<ShapedValue> {
        self.find_any_tensor(|tensor| tensor.is_initialized && predicate(&tensor.ty))
    }

    /// Chooses an initialized tensor.
    pub fn tensor(&mut self) -> ShapedValue {
        self.find_tensor(|_| true).unwrap_or_else(|| sources::create_tensor(self, self.common_type))
    }

    /// Chooses an initialized tensor of type `ty`.
    pub fn tensor_of(&mut self, ty: ShapedType) -> ShapedValue {
        if !self.one_in(10)
            && let Some(tensor) = self.find_tensor(|other| other.to_static() == ty.to_static())
        {
            return self.cast_value(tensor, ty);
        }
        slices::try_slice_larger_tensor(self, ty).unwrap_or_else(|| sources::create_tensor(self, ty))
    }

    /// Chooses a tensor of type `ty` to overwrite. It may be uninitialized.
    pub fn choose_destination(&mut self, ty: ShapedType) -> ShapedValue {
        if !self.one_in(3)
            && let Some(tensor) = self.find_any_tensor(|tensor| tensor.ty == ty)
        {
            return tensor;
        }
        sources::create_empty(self, ty)
    }

    /// Chooses 1 to `max_count` tensors. They often have the same type, may repeat, and are usually initialized.
    pub fn choose_tensors(&mut self, max_count: usize) -> Vec<ShapedValue> {
        let first = self.tensor();
        let mut tensors = vec![first];
        for _ in 0..self.choose_below(max_count) {
            tensors.push(match self.choose_below(6) {
                0..3 => self.tensor_of(first.ty),
                3..5 => self.tensor(),
                _ => ShapedValue { is_initialized: false, ..self.choose_destination(first.ty) },
            });
        }
        tensors
    }

    /// Chooses a buffer.
    pub(crate) fn choose_buffer(&mut self) -> ShapedValue {
        let found = choose_candidate(&mut self.choices, &mut self.body.buffers, |_| true);
        found.unwrap_or_else(|| buffers::create_buffer(self, self.common_type))
    }

    /// Chooses a buffer with the shape of `ty`.
    pub(crate) fn choose_buffer_of(&mut self, ty: ShapedType) -> ShapedValue {
        let ty = ty.to_memref();
        let has_shape = |buffer: &ShapedValue| buffer.ty.to_static() == ty.to_static();
        if !self.one_in(5)
            && let Some(buffer) = choose_candidate(&mut self.choices, &mut self.body.buffers, has_shape)
        {
            return self.cast_value(buffer, ty);
        }
        buffers::create_buffer(self, ty)
    }

    /// Chooses 1 to `max_count` buffers.
    pub(crate) fn choose_buffers(&mut self, max_count: usize) -> Vec<ShapedValue> {
        (0..self.choose_between(1, max_count)).map(|_| self.choose_buffer()).collect()
    }

    /// Chooses values to pass through control flow or a call: up to `max_count` tensors, and as many buffers.
    pub(crate) fn choose_values(&mut self, max_count: usize) -> Vec<ShapedValue> {
        if !self.generator.uses_tensors {
            return self.choose_buffers(max_count);
        }
        let mut values = self.choose_tensors(max_count);
        if !self.body.buffers.is_empty() && self.one_in(2) {
            self.record_construct("buffer in control flow or a call");
            values.extend(self.choose_buffers(max_count));
        }
        values
    }

    /// Chooses a value for each of `templates`, with its type. It is initialized if the template is.
    pub fn choose_like(&mut self, templates: &[ShapedValue]) -> Vec<ShapedValue> {
        let mut values = Vec::new();
        for template in templates {
            values.push(if template.ty.is_memref() {
                self.choose_buffer_of(template.ty)
            } else if template.is_initialized {
                self.tensor_of(template.ty)
            } else {
                self.choose_destination(template.ty)
            });
        }
        values
    }

    /// Casts `value` to `ty`, which may differ only in which dimensions are dynamic.
    pub fn cast_value(&mut self, value: ShapedValue, ty: ShapedType) -> ShapedValue {
        if value.ty == ty {
            return value;
        }
        let dialect = if ty.is_memref() { "memref" } else { "tensor" };
        let name = define!(self, "{dialect}.cast {value} : {} to {ty}", value.ty);
        ShapedValue { name, ty, ..value }
    }
}
