//! The syntax of `--pass-pipeline`: `builtin.module(pass{options}, func.func(pass))`.

/// The maximum depth of nested anchors.
const MAX_ANCHOR_DEPTH: usize = 64;

/// A pass in the text of a pipeline.
pub(super) struct PipelineElement<'a> {
    pub name: &'a str,
    pub options: &'a str,
    /// The enclosing anchors, outermost first, without the one that names the root.
    pub anchors: Vec<&'a str>,
}

/// The passes of `text` in order, or a description of the syntax error.
pub(super) fn parse_pipeline(text: &str) -> Result<Vec<PipelineElement<'_>>, String> {
    let mut elements = Vec::new();
    let mut open_anchors = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (name, suffix) = rest.split_at(rest.find(['(', ')', '{', ',']).unwrap_or(rest.len()));
        let name = name.trim();
        if let Some(nested) = suffix.strip_prefix('(') {
            if name != "any" && !name.contains('.') {
                return Err(format!("expected an op name or 'any' before '(', found '{name}'"));
            }
            if open_anchors.len() == MAX_ANCHOR_DEPTH {
                return Err(format!("anchors are nested deeper than the limit of {MAX_ANCHOR_DEPTH}"));
            }
            open_anchors.push(name);
            rest = nested;
            continue;
        }
        let (options, suffix) = split_options(suffix)?;
        if !name.is_empty() || !options.is_empty() {
            let anchors = match open_anchors.as_slice() {
                ["builtin.module" | "any", nested @ ..] => nested.to_vec(),
                anchors => anchors.to_vec(),
            };
            elements.push(PipelineElement { name, options, anchors });
        }
        rest = suffix.trim_start();
        while let Some(suffix) = rest.strip_prefix(')') {
            open_anchors.pop().ok_or("unmatched ')'")?;
            rest = suffix.trim_start();
        }
        if !rest.is_empty() {
            rest = rest.strip_prefix(',').ok_or_else(|| format!("expected ',' before '{rest}'"))?;
        }
    }
    match open_anchors.last() {
        Some(anchor) => Err(format!("expected ')' to close '{anchor}('")),
        None => Ok(elements),
    }
}

/// Splits `text` into the contents of its leading braces, if it has any, and the remainder.
fn split_options(text: &str) -> Result<(&str, &str), String> {
    if !text.starts_with('{') {
        return Ok(("", text));
    }
    let mut depth = 0;
    for (index, character) in text.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 1 => return Ok((&text[1..index], &text[index + 1..])),
            '}' => depth -= 1,
            _ => {}
        }
    }
    Err(format!("expected '}}' to close '{text}'"))
}
