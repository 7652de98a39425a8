//! Every Rust snippet in `docs/extending.md` is an excerpt of its source.

const SOURCES: [&str; 9] = [
    include_str!("../src/bufferize.rs"),
    include_str!("../src/lib.rs"),
    include_str!("../src/buffers.rs"),
    include_str!("../src/main.rs"),
    include_str!("../src/ops.rs"),
    include_str!("../src/pool.rs"),
    include_str!("random/main.rs"),
    include_str!("random/productions.rs"),
    include_str!("random/semantics.rs"),
];

fn remove_indentation(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
fn snippets_are_current() {
    let blocks = include_str!("../../../docs/extending.md").split("```rust\n").skip(1);
    let snippets: Vec<_> =
        blocks.map(|block| remove_indentation(block.split_once("```").unwrap().0)).collect();
    assert!(!snippets.is_empty());
    for snippet in snippets {
        let is_found = SOURCES.iter().any(|source| remove_indentation(source).contains(&snippet));
        assert!(is_found, "this is not in the crate:\n{snippet}");
    }
}
