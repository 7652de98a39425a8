//! Parsing an op by its format.

use super::format::Item;
use super::{OpParser, ParsedOp};
use crate::def::Count;
use crate::{Attr, Result};

impl<'s> OpParser<'_, 's> {
    pub(super) fn parse_format_items(&mut self, items: &[Item], parsed: &mut ParsedOp<'s>) -> Result {
        for item in items {
            self.parse_format_item(item, parsed)?;
        }
        Ok(())
    }

    #[inline(always)] // Most items take fewer instructions than a call to this.
    fn parse_format_item(&mut self, item: &Item, parsed: &mut ParsedOp<'s>) -> Result {
        let def = parsed.def();
        match *item {
            Item::Space => {}
            Item::Punctuation(text) => self.expect(text)?,
            Item::Keyword(word) => self.expect_keyword(word)?,
            Item::Operands(group) => match def.operands[group].count {
                Count::Many => self.parse_operands(parsed.operands(group))?,
                Count::Optional if self.peek() != b'%' => {}
                _ => parsed.operands(group).push(self.parse_operand()?),
            },
            Item::Property(slot) => parsed.set_property(slot, (def.properties[slot].parse)(self)?),
            Item::Region(position) => {
                while parsed.regions.len() < position {
                    parsed.regions.push(self.ir().create_region());
                }
                self.parse_region(parsed)?;
                while def.regions[position].repeats && self.eat(",") {
                    self.parse_region(parsed)?;
                }
            }
            Item::Successors(group) => {
                parsed.successors.push(self.parse_successor()?);
                while def.successors[group].count == Count::Many && self.eat(",") {
                    parsed.successors.push(self.parse_successor()?);
                }
            }
            Item::OperandTypes(group) => {
                let at_least = usize::from(def.operands[group].count == Count::One);
                for index in 0..parsed.operands(group).len().max(at_least) {
                    if index > 0 {
                        self.expect(",")?;
                    }
                    parsed.operand_types(group).push(self.parse_type()?);
                }
            }
            Item::ResultTypes(group) => match def.results[group].count {
                Count::Many => self.parse_types(parsed.result_types(group))?,
                _ => parsed.result_types(group).push(self.parse_type()?),
            },
            Item::Attributes { keyword: false } => self.parse_attributes(parsed)?,
            Item::Attributes { keyword: true } => self.parse_keyword_attributes(parsed)?,
            Item::Mixed { group, property } => {
                let statics = self.parse_mixed_list("[", "]", parsed.operands(group))?;
                parsed.set_property(property, statics);
            }
            Item::Signature(groups) => self.parse_signature(groups, parsed)?,
            Item::Custom(directive) => (directive.parse)(self, parsed)?,
            Item::Clauses24 { ref clauses, has_commas } => self.parse_clauses(clauses, has_commas, parsed)?,
            Item::Properties24 if self.peek() == b'<' => self.parse_property_dictionary(parsed)?,
            Item::Properties24 => {}
            Item::Optional(ref items) => {
                if self.starts_with(items, parsed) {
                    self.parse_format_items(items, parsed)?;
                }
            }
        }
        Ok(())
    }

    fn parse_clauses(
        &mut self,
        clauses: &[Vec<Item>],
        has_commas: bool,
        parsed: &mut ParsedOp<'s>,
    ) -> Result {
        for _ in clauses {
            let Some(clause) = clauses.iter().find(|clause| self.starts_with(clause, parsed)) else { break };
            self.parse_format_items(clause, parsed)?;
            if has_commas && !self.eat(",") {
                break;
            }
        }
        Ok(())
    }

    /// Parses `<{name = value, flag}>` or `<name = value, flag>`.
    fn parse_property_dictionary(&mut self, parsed: &mut ParsedOp<'s>) -> Result {
        self.expect("<")?;
        if self.peek() == b'{' {
            self.parse_dictionary_entries(&mut parsed.attributes)?;
            return self.expect(">");
        }
        self.parse_list_until(">", |parser| {
            let name = parser.parse_name()?;
            let value = if parser.eat("=") { parser.parse_attribute()? } else { Attr::UNIT };
            parsed.attributes.push((name, value));
            Ok(())
        })
    }

    fn starts_with(&mut self, items: &[Item], parsed: &ParsedOp) -> bool {
        let start = self.position();
        let found = match items.iter().find(|item| !matches!(item, Item::Space)) {
            Some(Item::Punctuation(text)) => self.eat(text),
            Some(Item::Keyword(word)) => self.eat_keyword(word),
            Some(Item::Operands(_)) => self.peek() == b'%',
            Some(Item::Region(_)) => self.peek() == b'{',
            Some(Item::Successors(_)) => self.peek() == b'^',
            Some(Item::Mixed { .. }) => self.peek() == b'[',
            Some(&Item::Property(slot)) => parsed.def().properties[slot].first.contains(&self.peek()),
            _ => false,
        };
        self.rewind(start);
        found
    }

    fn parse_signature(&mut self, groups: Option<(usize, usize)>, parsed: &mut ParsedOp<'s>) -> Result {
        let signature = self.parse_function_signature()?;
        match groups {
            Some((operands, results)) => {
                parsed.operand_types(operands).extend_from_slice(&signature.inputs);
                parsed.result_types(results).extend_from_slice(&signature.results);
                Ok(())
            }
            None => parsed.set_signature(signature),
        }
    }
}
