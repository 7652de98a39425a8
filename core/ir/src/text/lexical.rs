//! The classes of bytes that tokens consist of.

/// A set of ASCII bytes, as a bit of [`CLASS_TABLE`].
#[derive(Clone, Copy)]
pub(super) struct ByteClass(u8);

impl ByteClass {
    pub(super) const IDENTIFIER_START: Self = Self(1);
    pub(super) const IDENTIFIER: Self = Self(1 << 1);
    /// The bytes of a name after `%`, `^`, `#` or `!`.
    pub(super) const SUFFIX: Self = Self(1 << 2);
    pub(super) const DIGIT: Self = Self(1 << 3);
    pub(super) const HEX_DIGIT: Self = Self(1 << 4);
    /// The bytes of a decimal floating-point literal.
    pub(super) const FLOAT: Self = Self(1 << 5);

    #[inline]
    pub(super) fn contains(self, byte: u8) -> bool {
        CLASS_TABLE[usize::from(byte)] & self.0 != 0
    }

    /// The longest prefix of `bytes` that consists of this class.
    #[inline]
    #[allow(unsafe_code)] // Validating every token as UTF-8 measurably slows the parser.
    pub(super) fn match_prefix(self, bytes: &[u8]) -> &str {
        let length = bytes.iter().position(|&byte| !self.contains(byte)).unwrap_or(bytes.len());
        // SAFETY: every byte of the prefix has a bit set in `CLASS_TABLE`, which sets bits only for ASCII bytes.
        unsafe { str::from_utf8_unchecked(&bytes[..length]) }
    }
}

/// The classes of each byte. The entries of non-ASCII bytes must stay zero; see [`ByteClass::match_prefix`].
static CLASS_TABLE: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        let mut classes = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                ByteClass::IDENTIFIER_START.0 | ByteClass::IDENTIFIER.0 | ByteClass::SUFFIX.0
            }
            b'0'..=b'9' => ByteClass::DIGIT.0 | ByteClass::IDENTIFIER.0 | ByteClass::SUFFIX.0,
            b'$' | b'.' => ByteClass::IDENTIFIER.0 | ByteClass::SUFFIX.0,
            b'-' => ByteClass::SUFFIX.0,
            _ => 0,
        };
        if byte.is_ascii_hexdigit() {
            classes |= ByteClass::HEX_DIGIT.0;
        }
        if matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') {
            classes |= ByteClass::FLOAT.0;
        }
        table[byte as usize] = classes;
        byte += 1;
    }
    table
};

/// Whether `name` can be printed without quotes.
pub fn is_bare_identifier(name: &str) -> bool {
    name.bytes().next().is_some_and(|first| ByteClass::IDENTIFIER_START.contains(first))
        && name.bytes().all(|byte| ByteClass::IDENTIFIER.contains(byte))
}
