//! Types and attributes that start with `!` or `#`: uses of aliases, and those of other dialects.
//!
//! A dialect's own syntax is not interpreted. Its brackets must balance, and aliases in it are expanded so that the
//! text has the same meaning in a file that does not define them.

use super::{Parser, error_at, find_closing_bracket};
use crate::text::is_bare_identifier;
use crate::{Attr, AttrKind, Result, Type};

impl Parser<'_, '_> {
    pub(super) fn parse_alias_or_dialect_type(&mut self) -> Result<Type> {
        let start = self.position;
        if let Some(name) = self.parse_alias_name(b'!')? {
            return self.use_alias(start, self.aliases.types.get(name).copied());
        }
        self.parse_memoized(
            find_closing_bracket::<b'<', b'>'>,
            |parser| &mut parser.known_types,
            |parser| Ok(parser.ctx.dialect_type(&parser.parse_dialect_text()?)),
        )
    }

    pub(super) fn parse_alias_or_dialect_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let ctx = self.ctx;
        let start = self.position;
        if let Some(name) = self.parse_alias_name(b'#')? {
            return self.use_alias(start, self.aliases.attrs.get(name).copied());
        }
        let untyped = self.parse_memoized(
            find_closing_bracket::<b'<', b'>'>,
            |parser| &mut parser.known_attrs,
            |parser| Ok(ctx.dialect_attr(&parser.parse_dialect_text()?)),
        )?;
        let ty =
            if self.peek() == b':' { self.parse_nested(|parser| parser.parse_type_suffix(ty))? } else { ty };
        Ok(match (untyped.as_dialect(ctx), ty.filter(|&ty| ty != Type::NONE)) {
            (Some(text), ty @ Some(_)) => ctx.intern_attr(AttrKind::Dialect { text: text.into(), ty }),
            _ => untyped,
        })
    }

    /// Parses `#dialect.name<body>` or `!dialect<body>`, and returns it without the sigil.
    fn parse_dialect_text(&mut self) -> Result<String> {
        let start = self.position;
        let name = self.parse_suffix_id(self.peek())?;
        if !is_bare_identifier(name.split('.').next().unwrap_or(name)) {
            return Err(error_at(start, "expected the name of a dialect"));
        }
        let mut text = Vec::from(name);
        if self.byte_at(self.token_end) == b'<' {
            self.parse_dialect_body(&mut text)?;
        }
        String::from_utf8(text).map_err(|_| error_at(start, "a dialect's type or attribute must be UTF-8"))
    }

    fn parse_dialect_body(&mut self, text: &mut Vec<u8>) -> Result {
        let mut closing_brackets = Vec::new();
        let mut copied_until = self.position;
        loop {
            let start = self.position;
            let mut end = start + 1;
            match self.byte_at(start) {
                0 => {
                    return Err(self.expected_error(&format!(
                        "'{}'",
                        char::from(closing_brackets.pop().unwrap_or(b'>'))
                    )));
                }
                b'<' => closing_brackets.push(b'>'),
                b'(' => closing_brackets.push(b')'),
                b'[' => closing_brackets.push(b']'),
                b'{' => closing_brackets.push(b'}'),
                b'-' if self.byte_at(end) == b'>' => end += 1,
                bracket @ (b'>' | b')' | b']' | b'}') if closing_brackets.pop() != Some(bracket) => {
                    return Err(self.error(format!("unmatched '{}'", char::from(bracket))));
                }
                b'"' => end = self.parse_string().map(|_| self.token_end)?,
                sigil @ (b'#' | b'!') if !self.suffix_at(end).is_empty() => {
                    if let Some(expansion) = self.expand_alias(sigil)? {
                        text.extend_from_slice(&self.text[copied_until..start]);
                        text.extend_from_slice(expansion.as_bytes());

                        copied_until = self.token_end;
                        end = self.token_end;
                    }
                }
                _ => {}
            }
            self.rewind(end);
            if closing_brackets.is_empty() {
                text.extend_from_slice(&self.text[copied_until..end]);
                return Ok(());
            }
        }
    }

    /// Parses the name after `sigil` and returns its text, if it is an alias that is defined.
    fn expand_alias(&mut self, sigil: u8) -> Result<Option<String>> {
        let ctx = self.ctx;
        let start = self.position;
        let Some(name) = self.parse_alias_name(sigil)? else { return Ok(None) };
        let expansion =
            match (sigil, self.aliases.attrs.get(name).copied(), self.aliases.types.get(name).copied()) {
                (b'#', alias @ Some(_), _) => self.use_alias(start, alias)?.display(ctx).to_string(),
                (b'!', _, alias @ Some(_)) => self.use_alias(start, alias)?.display(ctx).to_string(),
                _ => return Ok(None),
            };
        self.aliases.copied_bytes += expansion.len();
        self.check_expansion(start, self.aliases.copied_bytes)?;
        Ok(Some(expansion))
    }
}
