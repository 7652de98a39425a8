//! Loading model files with `--models`.

use tenure_tests::tenure_opt;

/// Returns the first line of the error for a model file, from its line number on.
fn get_first_error(text: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("models.toml");
    std::fs::write(&path, text).unwrap();
    let outcome = tenure_opt(&["--models", path.to_str().unwrap()], "");
    assert!(!outcome.succeeded && outcome.output.is_empty(), "{outcome:?}");
    outcome.errors.lines().next().unwrap().split_once("models.toml:").unwrap().1.to_owned()
}

#[test]
fn errors_have_a_line_and_a_column() {
    let make_file = |body: &str| format!("version = 1\n[ops.\"toy.op\"]\n{body}\n");
    let cases = [
        ("ops = {}".to_owned(), "1:1: error: missing field `version`"),
        ("version = 2\nnew_key = 1".into(), "1:11: error: unsupported model file version 2; expected 1"),
        ("version = 1\n[ops.toy]".into(), "2:6: error: expected the full name of an op"),
        (
            "version = 1\n[ops.\"memref.copy\"]".into(),
            "2:6: error: 'memref.copy' is declared by a linked dialect",
        ),
        (make_file("results = ["), "3:"),
        (make_file("writes = [0]"), "3:1: error: unknown field `writes`"),
        (make_file("results = [{ changes = 0 }]"), "3:14: error: unknown variant `changes`"),
        (make_file("unread = [\"first\"]"), "3:10: error: expected an operand index"),
    ];
    for (text, expected) in cases {
        let error = get_first_error(&text);
        assert!(error.starts_with(expected), "{text}\nerror: {error}");
    }
}

#[test]
fn a_built_in_file_loads_by_name_or_by_path() {
    let by_path = concat!("--models=", env!("CARGO_MANIFEST_DIR"), "/../driver/models/tm_tensor.toml");
    let models = tenure_opt(&["--models=tm_tensor", "--list-models"], "").output;
    assert!(models.contains("\ntm_tensor.scan: "), "{models}");
    assert_eq!(tenure_opt(&[by_path, "--list-models"], "").output, models);
}

#[test]
fn an_op_cannot_be_described_twice() {
    assert!(tenure_opt(&["--models=tm_tensor", "--models=tm_tensor"], "").errors.contains("has two models"));
}

#[test]
fn a_missing_file_lists_the_built_in_files() {
    let errors = tenure_opt(&["--models=tm_tensr"], "").errors;
    assert!(errors.contains("'tm_tensr'") && errors.contains("iree_linalg_ext, tm_tensor"), "{errors}");
}
