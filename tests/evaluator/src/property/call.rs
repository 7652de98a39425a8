//! The inputs and outputs of a call of a program's entry function.

use std::fmt;
use std::iter::repeat_with;

use fastrand::Rng;
use tenure_ir::{DYNAMIC, Shape, Type};

use crate::{Datum, Format, Machine, Result, Storage};

const DEFAULT_DYNAMIC_SIZE: i64 = 4;

/// The inputs of one call.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Call {
    /// The size of every dynamic dimension.
    pub dynamic_size: i64,
    /// The integer arguments, in order. Further ones are zero.
    pub integers: Vec<i64>,
}

impl Call {
    /// Parses the `// run: SIZE INTEGER...` comments of `program`. Without any, there is one call with size 4.
    pub fn parse_all(program: &str) -> Vec<Self> {
        let lines = program.lines().filter_map(|line| line.strip_prefix("// run:"));
        let mut calls: Vec<Self> = lines.map(Self::parse).collect();
        if calls.is_empty() {
            calls.push(Self::parse(""));
        }
        calls
    }

    fn parse(line: &str) -> Self {
        let mut numbers = line.split_whitespace().map_while(|word| word.parse().ok());
        Self { dynamic_size: numbers.next().unwrap_or(DEFAULT_DYNAMIC_SIZE), integers: numbers.collect() }
    }

    /// Creates an argument for each of `types`. Floats and elements are small integers, the same in every call.
    pub fn create_arguments(&self, m: &mut Machine, types: &[Type]) -> Result<Vec<Datum>> {
        let ctx = m.ir().ctx();
        let mut integers = self.integers.iter().copied();
        let mut rng = Rng::with_seed(0);
        let mut arguments = Vec::new();
        for &ty in types {
            let format = Format::of(ctx, ty)?;
            let mut draw_element = || format.encode(rng.i8(..).into());
            let argument = if let Some(shape) = ty.shape(ctx) {
                let resolve = |&size: &i64| if size == DYNAMIC { self.dynamic_size } else { size };
                let sizes: Shape = shape.iter().map(resolve).collect();
                let storage = if ty.is_memref(ctx) { Storage::Borrowed } else { Storage::Value };
                let view = m.allocate(storage, format, &sizes)?;
                m.store_all(&view, repeat_with(draw_element))?;
                view.into()
            } else if let Format::Integer(_) = format {
                Datum::Scalar(format.truncate(integers.next().unwrap_or(0).cast_unsigned()))
            } else {
                Datum::Scalar(draw_element())
            };
            arguments.push(argument);
        }
        Ok(arguments)
    }
}

/// The observable contents of a value, independent of its memory and layout.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SubtreeSummary {
    /// The format of the elements.
    pub format: Format,
    /// The sizes. A scalar has none.
    pub sizes: Shape,
    /// The bits of each element, in row-major order.
    pub bits: Vec<u64>,
}

impl SubtreeSummary {
    /// Reads `datum`, which has the type `ty`.
    pub fn read(m: &mut Machine, datum: &Datum, ty: Type) -> Result<Self> {
        let format = Format::of(m.ir().ctx(), ty)?;
        Ok(match datum {
            Datum::Scalar(bits) => Self { format, sizes: Shape::new(), bits: vec![*bits] },
            Datum::Shaped(view) => Self { format, sizes: view.sizes.clone(), bits: m.load_all(view)? },
        })
    }
}

impl fmt::Display for SubtreeSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let numbers: Vec<f64> = self.bits.iter().map(|&bits| self.format.decode(bits)).collect();
        write!(f, "{numbers:?} with sizes {:?}", self.sizes)
    }
}
