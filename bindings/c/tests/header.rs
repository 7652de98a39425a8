//! `include/tenure.h` matches the Rust sources.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    let bindings = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(directory.join("cbindgen.toml")).unwrap())
        .with_src(directory.join("src/lib.rs"))
        .with_src(directory.join("../../driver/src/host/format.rs"))
        .generate()
        .unwrap();
    let mut header = Vec::new();
    bindings.write(&mut header);
    expect_test::expect_file![directory.join("include/tenure.h")].assert_eq(str::from_utf8(&header).unwrap());
}
