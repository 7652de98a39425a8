//! The value of the `memory-limit` option.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, u64); 10] = [
    ("", 1),
    ("B", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
];

/// A bound on the peak memory of a program. It parses from `min`, `420000` or `512KiB`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemoryLimit {
    /// At most this many bytes.
    Bytes(u64),
    /// The lowest peak that tiling reaches without extra arithmetic.
    Minimum,
}

impl MemoryLimit {
    /// The number of bytes, unless it is [`Minimum`](Self::Minimum).
    pub fn as_bytes(self) -> Option<u64> {
        match self {
            MemoryLimit::Bytes(bytes) => Some(bytes),
            MemoryLimit::Minimum => None,
        }
    }
}

/// A text that is no [`MemoryLimit`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ParseMemoryLimitError(String);

impl fmt::Display for ParseMemoryLimitError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "option 'memory-limit' cannot be '{}': it takes 'min', or an integer with an optional unit such as kB, MB, KiB or MiB",
            self.0
        )
    }
}

impl std::error::Error for ParseMemoryLimitError {}

impl FromStr for MemoryLimit {
    type Err = ParseMemoryLimitError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "min" {
            return Ok(MemoryLimit::Minimum);
        }
        let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let unit = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
        let bytes = digits
            .parse::<u64>()
            .ok()
            .zip(unit)
            .and_then(|(count, &(_, unit_bytes))| count.checked_mul(unit_bytes));
        bytes.map(MemoryLimit::Bytes).ok_or_else(|| ParseMemoryLimitError(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limit_parses_with_decimal_and_binary_units() {
        for (text, bytes) in [("420000", 420_000), ("512KiB", 524_288), ("3MB", 3_000_000), ("2gib", 1 << 31)]
        {
            assert_eq!(text.parse(), Ok(MemoryLimit::Bytes(bytes)));
        }
        assert_eq!("min".parse(), Ok(MemoryLimit::Minimum));
    }

    #[test]
    fn limit_rejects_other_text() {
        for text in ["", "KiB", "-1", "1.5MiB", "12 kB", "max", "99999999999TiB"] {
            assert!(text.parse::<MemoryLimit>().is_err(), "{text}");
        }
    }
}
