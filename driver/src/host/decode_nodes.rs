//! Decodes the array of nodes into types, attributes and op headers.

use tenure_ir::text::Parser;
use tenure_ir::{Attr, AttrKind, Context, Ident, Result, Shape, Source, TensorType, Type, TypeKind};

use super::format::NodeKind;
use super::host_ops::HostSummary;
use super::{EncodedModule, NodeIndices, OPAQUE_PREFIX, make_format_error};

/// The fields of a header node.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) name: Attr,
    pub(super) properties: Option<Attr>,
    pub(super) attributes: Option<Attr>,
    pub(super) summary: Option<Attr>,
}

#[derive(Clone, Copy)]
enum Node {
    Type(Type),
    Attribute(Attr),
    Header(Header),
    Summary(Attr),
}

/// The decoded nodes, by index.
pub(super) struct Nodes<'c> {
    ctx: &'c Context,
    strings: Source,
    nodes: Vec<Node>,
}

impl<'c> Nodes<'c> {
    /// Decodes all nodes of `input`, and records their indices.
    pub(super) fn decode(ctx: &'c Context, input: &EncodedModule, indices: &mut NodeIndices) -> Result<Self> {
        let mut nodes = Nodes { ctx, strings: Source::new("", input.strings.to_vec()), nodes: Vec::new() };
        let mut words = &*input.nodes;
        while !words.is_empty() {
            let index = indices.node_count;
            let (kind, fields) = split_off_record(&mut words).ok_or_else(|| {
                make_format_error(format_args!("node {index} has an invalid kind or field count"))
            })?;
            let node = nodes.decode_node(kind, fields)?;
            match node {
                Node::Type(ty) => _ = indices.types.entry(ty).or_insert(index),
                Node::Attribute(attr) => _ = indices.attributes.entry(attr).or_insert(index),
                Node::Summary(attr) => _ = indices.summaries.entry(attr).or_insert(index),
                Node::Header(_) => {}
            }
            nodes.nodes.push(node);
            indices.node_count += 1;
        }
        Ok(nodes)
    }

    fn decode_node(&self, kind: NodeKind, fields: &[i64]) -> Result<Node> {
        let ctx = self.ctx;
        let index = self.nodes.len();
        Ok(match (kind, fields) {
            (NodeKind::TypeText, &[offset, length]) => {
                Node::Type(self.parse_text(offset, length, |parser| parser.parse_type())?)
            }
            (NodeKind::TensorType, &[element, encoding, ref sizes @ ..]) => {
                let element = self.get_type(element)?;
                let encoding = self.get_optional_attribute(encoding)?;
                Node::Type(ctx.intern_type(TypeKind::Tensor(TensorType {
                    shape: Shape::from(sizes),
                    element,
                    encoding,
                })))
            }
            (NodeKind::UnrankedTensorType, &[element]) => {
                Node::Type(ctx.intern_type(TypeKind::UnrankedTensor(self.get_type(element)?)))
            }
            (NodeKind::MemRefType, &[element, layout, space, ref sizes @ ..]) => {
                let layout = self.get_optional_attribute(layout)?;
                let space = self.get_optional_attribute(space)?;
                Node::Type(ctx.memref_type(sizes, self.get_type(element)?, layout, space))
            }
            (NodeKind::UnrankedMemRefType, &[element, space]) => Node::Type(
                ctx.unranked_memref_type(self.get_type(element)?, self.get_optional_attribute(space)?),
            ),
            (NodeKind::FunctionType, &[input_count, ref types @ ..])
                if input_count as usize <= types.len() =>
            {
                let types = types.iter().map(|&ty| self.get_type(ty)).collect::<Result<Vec<_>>>()?;
                let (inputs, results) = types.split_at(input_count as usize);
                Node::Type(ctx.function_type(inputs, results))
            }
            (NodeKind::AttributeText, &[offset, length, ty]) => {
                Node::Attribute(match self.get_optional_type(ty)? {
                    Some(ty) => {
                        self.parse_text(offset, length, |parser| parser.parse_attribute_of_type(ty))?
                    }
                    None => self.parse_text(offset, length, |parser| parser.parse_attribute())?,
                })
            }
            (NodeKind::String, &[offset, length]) => {
                Node::Attribute(ctx.bytes_attr(&self.strings.bytes()[self.get_text_range(offset, length)?]))
            }
            (NodeKind::Integer, &[ty, value]) => Node::Attribute(ctx.int_attr(self.get_type(ty)?, value)),
            (NodeKind::TypeAttribute, &[ty]) => Node::Attribute(ctx.type_attr(self.get_type(ty)?)),
            (NodeKind::Array, _) => {
                let elements = fields.iter().map(|&element| self.get_attribute(element));
                Node::Attribute(ctx.intern_attr(AttrKind::Array(elements.collect::<Result<_>>()?)))
            }
            (NodeKind::Dictionary, _) if let (pairs, []) = fields.as_chunks() => {
                let mut entries = Vec::with_capacity(pairs.len());
                for &[name, value] in pairs {
                    entries.push((self.get_identifier(name)?, self.get_attribute(value)?));
                }
                Node::Attribute(ctx.dictionary_attr(entries))
            }
            (NodeKind::SymbolRef, &[root, ref nested @ ..]) => {
                let root = self.get_identifier(root)?;
                let nested = nested.iter().map(|&name| self.get_identifier(name)).collect::<Result<_>>()?;
                Node::Attribute(ctx.intern_attr(AttrKind::SymbolRef { root, nested }))
            }
            (NodeKind::I32Array, _) => {
                Node::Attribute(ctx.i32_array(&Vec::from_iter(fields.iter().map(|&value| value as i32))))
            }
            (NodeKind::I64Array, _) => Node::Attribute(ctx.i64_array(fields)),
            (NodeKind::StridedLayout, &[offset, ref strides @ ..]) => {
                Node::Attribute(ctx.strided_layout(strides, offset))
            }
            (NodeKind::OpaqueElements, &[ty]) => {
                let name = ctx.ident(&format!("{OPAQUE_PREFIX}.{index}"));
                Node::Attribute(ctx.intern_attr(AttrKind::DenseResource { ty: self.get_type(ty)?, name }))
            }
            (NodeKind::OpaqueAttribute, &[ty]) => {
                let text = format!("{OPAQUE_PREFIX}<{index}>").into();
                Node::Attribute(ctx.intern_attr(AttrKind::Dialect { text, ty: self.get_optional_type(ty)? }))
            }
            (NodeKind::OpHeader, &[name, properties, attributes, summary]) => Node::Header(Header {
                name: self.get_attribute(name)?,
                properties: self.get_optional_attribute(properties)?,
                attributes: self.get_optional_attribute(attributes)?,
                summary: self.get_optional_summary(summary)?,
            }),
            (NodeKind::OpSummary, _) if HostSummary::parse(fields).is_some() => {
                Node::Summary(ctx.i64_array(fields))
            }
            _ => {
                return Err(make_format_error(format_args!(
                    "node {index} has invalid fields for a {kind:?}"
                )));
            }
        })
    }

    fn get_text_range(&self, offset: i64, length: i64) -> Result<std::ops::Range<usize>> {
        let start = offset as usize;
        match start.checked_add(length as usize) {
            Some(end) if end <= self.strings.bytes().len() => Ok(start..end),
            _ => Err(make_format_error(format_args!(
                "the text of length {length} at offset {offset} is out of bounds"
            ))),
        }
    }

    fn parse_text<T>(
        &self,
        offset: i64,
        length: i64,
        parse: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<T> {
        let range = self.get_text_range(offset, length)?;
        let mut parser = Parser::new(self.ctx, &self.strings, range.clone());
        let cause = match parse(&mut parser) {
            Ok(parsed) if parser.at_end() => return Ok(parsed),
            Ok(_) => "unexpected trailing text".to_owned(),
            Err(error) => error.to_string(),
        };
        let text = String::from_utf8_lossy(&self.strings.bytes()[range]);
        Err(make_format_error(format_args!("cannot parse '{text}': {cause}")))
    }

    pub(super) fn get_type(&self, index: i64) -> Result<Type> {
        match self.nodes.get(index as usize) {
            Some(&Node::Type(ty)) => Ok(ty),
            _ => Err(make_format_error(format_args!("node {index} is not a type"))),
        }
    }

    fn get_attribute(&self, index: i64) -> Result<Attr> {
        match self.nodes.get(index as usize) {
            Some(&Node::Attribute(attr)) => Ok(attr),
            _ => Err(make_format_error(format_args!("node {index} is not an attribute"))),
        }
    }

    pub(super) fn get_header(&self, index: u32) -> Result<Header> {
        match self.nodes.get(index as usize) {
            Some(&Node::Header(header)) => Ok(header),
            _ => Err(make_format_error(format_args!("node {index} is not an op header"))),
        }
    }

    fn get_optional_summary(&self, index: i64) -> Result<Option<Attr>> {
        match self.nodes.get(index as usize) {
            Some(&Node::Summary(summary)) => Ok(Some(summary)),
            _ if index < 0 => Ok(None),
            _ => Err(make_format_error(format_args!("node {index} is not an op summary"))),
        }
    }

    fn get_optional_type(&self, index: i64) -> Result<Option<Type>> {
        if index < 0 { Ok(None) } else { self.get_type(index).map(Some) }
    }

    fn get_optional_attribute(&self, index: i64) -> Result<Option<Attr>> {
        if index < 0 { Ok(None) } else { self.get_attribute(index).map(Some) }
    }

    fn get_identifier(&self, index: i64) -> Result<Ident> {
        match self.get_attribute(index)?.as_str(self.ctx) {
            Some(name) => Ok(self.ctx.ident(name)),
            None => Err(make_format_error(format_args!("node {index} is not a UTF-8 string"))),
        }
    }
}

/// Removes the first record from `words`, and returns its kind and its fields.
fn split_off_record<'a>(words: &mut &'a [i64]) -> Option<(NodeKind, &'a [i64])> {
    let &[kind, field_count] = words.split_off(..2)? else { return None };
    Some((NodeKind::from_code(kind)?, words.split_off(..field_count as usize)?))
}
