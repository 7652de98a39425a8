//! Run-time values.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::{FaultKind, Result, View};

/// The run-time value of an SSA value.
#[derive(Clone)]
pub enum Datum {
    /// The bits of a scalar, zero-extended.
    Scalar(u64),
    /// A memref, a tensor or a vector.
    Shaped(Rc<View>),
}

/// A short list of run-time values.
pub type Data = SmallVec<Datum, 4>;

impl From<View> for Datum {
    fn from(view: View) -> Self {
        Self::Shaped(Rc::new(view))
    }
}

impl From<i64> for Datum {
    fn from(index: i64) -> Self {
        Self::Scalar(index.cast_unsigned())
    }
}

impl Datum {
    /// The bits of a scalar.
    pub fn bits(&self) -> Result<u64> {
        match self {
            Self::Scalar(bits) => Ok(*bits),
            Self::Shaped(_) => Err(FaultKind::Unsupported.into()),
        }
    }

    /// The view of a shaped value.
    pub fn view(&self) -> Result<&Rc<View>> {
        match self {
            Self::Scalar(_) => Err(FaultKind::Unsupported.into()),
            Self::Shaped(view) => Ok(view),
        }
    }
}
