//! Checks the imports between the modules of `tenure-passes`.
//!
//! The nodes of the import graph are the top-level modules, and each child of `analysis` and `utils`. An edge is
//! a path that starts with `crate::` or `super::`, in a `use` item or in code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use tenure_tests::find_files;

const SHARED_MODULES: [&str; 2] = ["analysis", "utils"];

/// Maps each module to the modules that it imports, each with a file that contains such an import.
type ImportGraph = BTreeMap<String, BTreeMap<String, String>>;

fn build_import_graph() -> ImportGraph {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/passes/src");
    let mut graph = ImportGraph::new();
    for file in find_files(&root, "rs") {
        let file_name = file.strip_prefix(&root).unwrap().to_str().unwrap();
        let module: Vec<&str> =
            file_name.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect();
        if module == ["lib"] {
            continue;
        }
        let source_node = get_node_name(&module);
        let text = fs::read_to_string(&file).unwrap();
        // Within an inline test module, `super` has another meaning.
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let imports = graph.entry(source_node.clone()).or_default();
        for path in collect_paths(code, &module) {
            let target_node = get_node_name(&path);
            if target_node != source_node {
                imports.insert(target_node, file_name.to_owned());
            }
        }
    }
    graph
}

fn get_node_name(path: &[&str]) -> String {
    let length = if SHARED_MODULES.contains(&path[0]) { 2 } else { 1 };
    path[..length.min(path.len())].join("::")
}

/// Returns each path in `code` that starts with `crate::` or `super::`, resolved from `module` to the crate root.
fn collect_paths<'a>(code: &'a str, module: &[&'a str]) -> Vec<Vec<&'a str>> {
    let lines = code.lines().map(|line| line.split("//").next().unwrap());
    let tokens: Vec<&str> = lines.flat_map(tokenize).collect();
    let mut remaining = &tokens[..];
    let mut paths = Vec::new();
    while !remaining.is_empty() {
        match remaining {
            ["crate" | "super", ":", ":", ..] => parse_path_tree(&mut remaining, module.to_vec(), &mut paths),
            _ => remaining = &remaining[1..],
        }
    }
    paths
}

/// Splits `line` into identifiers and single punctuation characters.
fn tokenize(line: &str) -> impl Iterator<Item = &str> {
    let is_identifier = |character: char| character.is_alphanumeric() || character == '_';
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let end = rest.find(|character| !is_identifier(character)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(end.max(first.len_utf8()));
        Some(token)
    })
}

/// Consumes a path, which may end in a group such as `a::{b, c::d}`, and adds its expansions to `paths`.
fn parse_path_tree<'a>(tokens: &mut &[&'a str], mut prefix: Vec<&'a str>, paths: &mut Vec<Vec<&'a str>>) {
    while let Some(&token) = tokens.split_off_first() {
        match token {
            "crate" => prefix.clear(),
            "super" => drop(prefix.pop()),
            "{" => {
                while tokens[0] != "}" {
                    parse_path_tree(tokens, prefix.clone(), paths);
                    if let ["as", _, rest @ ..] = tokens {
                        *tokens = rest;
                    }
                    *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
                }
                *tokens = &tokens[1..];
                return;
            }
            segment => prefix.push(segment),
        }
        let Some(rest) = tokens.strip_prefix(&[":", ":"]) else { break };
        *tokens = rest;
    }
    paths.push(prefix);
}

#[test]
fn paths_are_resolved_and_expanded() {
    let code =
        "use crate::{a::{b as x, c}, d}; // crate::comment\n pub(crate) fn f() { super::super::e::g() }";
    assert_eq!(collect_paths(code, &["m", "n"]), [vec!["a", "b"], vec!["a", "c"], vec!["d"], vec!["e", "g"]]);
}

#[test]
fn analyses_and_utilities_import_no_pass() {
    let is_shared = |node: &str| SHARED_MODULES.contains(&node.split("::").next().unwrap());
    let mut violations = Vec::new();
    for (module, imports) in build_import_graph() {
        for (imported, file) in imports {
            if is_shared(&module) && !is_shared(&imported) {
                violations.push(format!("{file} imports {imported}"));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn modules_have_no_import_cycle() {
    let graph = build_import_graph();
    let mut violations = Vec::new();
    for (module, imports) in &graph {
        for (imported, file) in imports {
            if is_reachable(&graph, imported, module) {
                violations.push(format!("{file} imports {imported}, which depends on {module}"));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

fn is_reachable(graph: &ImportGraph, from: &str, to: &str) -> bool {
    let mut visited = BTreeSet::new();
    let mut worklist = vec![from];
    while let Some(module) = worklist.pop() {
        if visited.insert(module)
            && let Some(imports) = graph.get(module)
        {
            worklist.extend(imports.keys().map(String::as_str));
        }
    }
    visited.contains(to)
}
