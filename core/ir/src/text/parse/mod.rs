//! The parser's cursor and its tokens.
//!
//! There is no token stream: each method matches bytes at the cursor. The cursor is always at the start of a token,
//! because consuming a token also skips the white space and comments after it.

mod affine;
mod attribute;
mod definition;
mod dialect;
mod elements;
mod location;
mod number;
mod types;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Resources;
use super::lexical::ByteClass;
use crate::limits::{MAX_INPUT_BYTES, MAX_NESTING};
use crate::{Attr, Context, Diagnostic, Ident, Location, Result, Source, Type, with_stack};
use definition::Aliases;

/// Maps a text to its parsed value, and to the expanded size of the aliases in it.
type ParseCache<'s, T> = FxHashMap<&'s [u8], (T, usize)>;

/// Parses tokens, types and attributes from part of a [`Source`].
pub struct Parser<'c, 's> {
    ctx: &'c Context,
    source: &'s Source,
    /// The source up to the end of the part being read, so that positions are offsets into the source.
    text: &'s [u8],
    position: usize,
    /// Where the last token ended.
    token_end: usize,
    depth: usize,
    aliases: Aliases<'s>,
    resources: Resources,
    /// Caches of parsed texts, which avoid both parsing and the shared interner.
    known_types: ParseCache<'s, Type>,
    known_attrs: ParseCache<'s, Attr>,
    known_idents: FxHashMap<&'s str, Ident>,
}

impl<'c, 's> Parser<'c, 's> {
    /// A parser at the start of `range`.
    pub fn new(ctx: &'c Context, source: &'s Source, range: Range<usize>) -> Self {
        const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
        let text = &source.bytes()[..range.end];
        let mut parser = Self {
            ctx,
            source,
            text,
            position: 0,
            token_end: 0,
            depth: 0,
            aliases: Aliases::default(),
            resources: Resources::default(),
            known_types: FxHashMap::default(),
            known_attrs: FxHashMap::default(),
            known_idents: FxHashMap::default(),
        };
        let has_byte_order_mark = text[range.start..].starts_with(BYTE_ORDER_MARK);
        parser.rewind(range.start + if has_byte_order_mark { BYTE_ORDER_MARK.len() } else { 0 });
        parser
    }

    /// The context that interns the parsed types and attributes.
    #[inline]
    pub fn ctx(&self) -> &'c Context {
        self.ctx
    }

    /// The source being read.
    pub fn source(&self) -> &'s Source {
        self.source
    }

    /// The offset of the next token.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The location of the next token.
    #[inline]
    pub fn location(&self) -> Location {
        Location::at(self.position)
    }

    /// Moves to the first token at or after `position`.
    #[inline]
    pub fn rewind(&mut self, mut position: usize) {
        self.token_end = position;
        while let Some(&byte) = self.text.get(position) {
            match byte {
                b' ' | b'\n' | b'\t' | b'\r' | 0 => position += 1,
                b'/' if self.byte_at(position + 1) == b'/' => position = self.line_end(position),
                _ => break,
            }
        }
        self.position = position;
    }

    #[cold]
    fn line_end(&self, position: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text[position..])
            .map_or(self.text.len(), |length| position + length)
    }

    #[inline]
    fn byte_at(&self, position: usize) -> u8 {
        self.text.get(position).copied().unwrap_or(0)
    }

    #[inline]
    fn rest(&self) -> &'s [u8] {
        &self.text[self.position..]
    }

    /// The longest token of `class` that starts at `position`.
    #[inline]
    fn token_at(&self, position: usize, class: ByteClass) -> &'s str {
        class.match_prefix(self.text.get(position..).unwrap_or_default())
    }

    /// Consumes the longest token of `class`.
    #[inline]
    fn take_token(&mut self, class: ByteClass) -> &'s str {
        let token = self.token_at(self.position, class);
        self.rewind(self.position + token.len());
        token
    }

    /// Whether no token is left.
    #[inline]
    pub fn at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    /// The first byte of the next token, or 0 at the end.
    ///
    /// `{-#` opens neither a region nor a dictionary, so it shows as `#`, like other top-level definitions.
    #[inline]
    pub fn peek(&self) -> u8 {
        match self.byte_at(self.position) {
            b'{' if self.rest().starts_with(b"{-#") => b'#',
            byte => byte,
        }
    }

    /// Consumes `punctuation` if it is next.
    #[inline(always)]
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let rest = self.rest();
        let found = rest.starts_with(punctuation.as_bytes())
            && match punctuation {
                "-" => !rest.starts_with(b"->"),
                "{" => !rest.starts_with(b"{-#"),
                _ => true,
            };
        if found {
            self.rewind(self.position + punctuation.len());
        }
        found
    }

    /// Consumes `punctuation`, which must be next.
    #[inline(always)]
    pub fn expect(&mut self, punctuation: &str) -> Result {
        if self.eat(punctuation) { Ok(()) } else { Err(self.missing_token_error(punctuation)) }
    }

    /// Consumes `byte` if it follows the last token with nothing between.
    #[inline]
    pub fn eat_adjacent(&mut self, byte: u8) -> bool {
        let found = self.byte_at(self.token_end) == byte;
        if found {
            self.rewind(self.token_end + 1);
        }
        found
    }

    /// Whether `keyword` is the whole of the next word.
    #[inline(always)]
    pub fn at_keyword(&self, keyword: &str) -> bool {
        self.rest().starts_with(keyword.as_bytes())
            && !ByteClass::IDENTIFIER.contains(self.byte_at(self.position + keyword.len()))
    }

    /// Consumes `keyword` if it is the whole of the next word.
    #[inline]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.rewind(self.position + keyword.len());
        }
        found
    }

    /// Consumes `keyword`, which must be the next word.
    #[inline]
    pub fn expect_keyword(&mut self, keyword: &str) -> Result {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.missing_token_error(keyword)) }
    }

    /// Parses a bare identifier if one is next.
    #[inline]
    pub fn parse_identifier(&mut self) -> Option<&'s str> {
        if !ByteClass::IDENTIFIER_START.contains(self.byte_at(self.position)) {
            return None;
        }
        Some(self.take_token(ByteClass::IDENTIFIER))
    }

    /// Parses `sigil` and the name after it, as in `%x` or `^bb0`, and returns the name.
    #[inline]
    pub fn parse_suffix_id(&mut self, sigil: u8) -> Result<&'s str> {
        let start = self.position + 1;
        let name = self.suffix_at(start);
        if self.byte_at(self.position) != sigil || name.is_empty() {
            return Err(self.expected_error(&format!("a name that starts with '{}'", char::from(sigil))));
        }
        self.rewind(start + name.len());
        Ok(name)
    }

    #[inline]
    fn suffix_at(&self, start: usize) -> &'s str {
        let is_number = self.byte_at(start).is_ascii_digit();
        self.token_at(start, if is_number { ByteClass::DIGIT } else { ByteClass::SUFFIX })
    }

    /// Parses a string literal and resolves its escapes.
    pub fn parse_string(&mut self) -> Result<Cow<'s, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected_error("a string"));
        }
        let mut unescaped = Vec::new();
        let mut start = self.position + 1;
        loop {
            let rest = &self.text[start..];
            let length = memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            let (plain, rest) = rest.split_at(length);
            let (byte, escape_length) = match *rest {
                [b'"', ..] => {
                    self.rewind(start + length + 1);
                    return Ok(if unescaped.is_empty() {
                        plain.into()
                    } else {
                        [&unescaped, plain].concat().into()
                    });
                }
                [b'\\', byte @ (b'"' | b'\\'), ..] => (byte, 2),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', high, low, ..] if let Ok([byte]) = const_hex::decode_to_array([high, low]) => {
                    (byte, 3)
                }
                [b'\\', ..] => return Err(error_at(start + length, "unknown escape in a string")),
                _ => return Err(self.error("unterminated string literal")),
            };
            unescaped.extend_from_slice(plain);
            unescaped.push(byte);
            start += length + escape_length;
        }
    }

    /// Parses a name, bare or quoted.
    pub fn parse_name(&mut self) -> Result<Ident> {
        let ctx = self.ctx;
        if let Some(name) = self.parse_identifier() {
            return Ok(*self.known_idents.entry(name).or_insert_with(|| ctx.ident(name)));
        }
        if self.peek() != b'"' {
            return Err(self.expected_error("a name"));
        }
        let start = self.position;
        Ok(ctx.ident(
            str::from_utf8(&self.parse_string()?).map_err(|_| error_at(start, "a name must be UTF-8"))?,
        ))
    }

    /// Parses `@name` or `@"name"`.
    pub fn parse_symbol_name(&mut self) -> Result<Ident> {
        if self.peek() != b'@' {
            return Err(self.expected_error("a symbol name that starts with '@'"));
        }
        self.position += 1;
        self.parse_name()
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        error_at(self.position, message)
    }

    /// An error at the next token that reads `expected {description}`.
    #[cold]
    pub fn expected_error(&self, description: &str) -> Diagnostic {
        if self.at_end() {
            return error_at(self.token_end, format!("expected {description}, found the end of the input"));
        }
        self.error(format!("expected {description}"))
    }

    #[cold]
    fn missing_token_error(&self, token: &str) -> Diagnostic {
        self.expected_error(&format!("'{token}'"))
    }

    /// Increments the nesting depth, unless that exceeds [`MAX_NESTING`].
    #[inline]
    pub fn enter_nesting(&mut self) -> Result {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("nesting is deeper than the limit of {MAX_NESTING} levels")));
        }
        self.depth += 1;
        Ok(())
    }

    /// Undoes [`Self::enter_nesting`].
    #[inline]
    pub fn leave_nesting(&mut self) {
        self.depth -= 1;
    }

    /// Runs `parse` one nesting level deeper, growing the stack if necessary.
    pub fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter_nesting()?;
        let result = with_stack(|| parse(self));
        self.leave_nesting();
        result
    }

    /// Rejects a source whose positions would not fit in a [`Location`].
    fn check_size(&self) -> Result {
        if self.text.len() > MAX_INPUT_BYTES {
            return Err(error_at(0, "the input is larger than the limit of 4 GiB"));
        }
        Ok(())
    }

    /// Runs `parse` on a construct that ends in a bracket, unless the same text has been parsed before.
    ///
    /// `predict_end` finds the likely end of the text. A wrong prediction is safe, because a text is cached only if
    /// `parse` stopped exactly there. The lookahead is bounded, so that nested constructs take linear time.
    #[inline]
    fn parse_memoized<T: Copy>(
        &mut self,
        predict_end: impl FnOnce(&[u8]) -> Option<usize>,
        cache: impl Fn(&mut Self) -> &mut ParseCache<'s, T>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        const MAX_LOOKAHEAD: usize = 512;
        let lookahead = &self.rest()[..self.rest().len().min(MAX_LOOKAHEAD)];
        let Some(text) = predict_end(lookahead).map(|last| &lookahead[..=last]) else {
            return self.parse_nested(parse);
        };
        let end = self.position + text.len();
        if let Some(&(value, expanded_bytes)) = cache(self).get(text) {
            self.count_expansion(self.position, expanded_bytes)?;
            self.rewind(end);
            return Ok(value);
        }
        let expanded_before = self.aliases.expanded_bytes;
        let value = self.parse_nested(parse)?;
        if self.token_end == end {
            let expanded_bytes = self.aliases.expanded_bytes - expanded_before;
            cache(self).insert(text, (value, expanded_bytes));
        }
        Ok(value)
    }
}

/// The position of the bracket that closes the first `OPEN` in `text`.
#[inline]
fn find_closing_bracket<const OPEN: u8, const CLOSE: u8>(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    memchr::memchr2_iter(OPEN, CLOSE, text).find(|&index| {
        match text[..=index] {
            [.., b'-', b'>'] => return false,
            [.., bracket] if bracket == OPEN => depth += 1,
            _ => depth -= 1,
        }
        depth <= 0
    })
}

#[cold]
fn error_at(position: usize, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Location::at(position), message)
}
