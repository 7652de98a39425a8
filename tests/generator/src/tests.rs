//! The properties of generated programs that can be checked without running them.

use std::collections::BTreeSet;

use crate::{Generator, Program};

#[test]
fn seed_determines_program() {
    let generator = Generator::default();
    assert_eq!(generator.program(7).text, generator.program(7).text);
    assert_ne!(generator.program(7).text, generator.program(8).text);
}

#[test]
fn every_production_occurs() {
    let generator = Generator::default();
    let constructs: BTreeSet<_> = (0..2000).flat_map(|seed| generator.program(seed).constructs).collect();
    for production in &generator.productions {
        assert!(constructs.contains(production.name), "no program contains '{}'", production.name);
    }
}

#[test]
fn dynamic_shapes_can_be_disabled() {
    let generator = Generator { dynamic_shapes: false, ..Generator::default() };
    for seed in 0..500 {
        let text = generator.program(seed).text;
        assert!(!text.contains("?x"), "{text}");
    }
}

#[test]
fn buffer_programs_contain_no_tensor() {
    let generator = Generator::for_buffers();
    for seed in 0..500 {
        let text = generator.program(seed).text;
        assert!(!text.contains("tensor<"), "{text}");
    }
}

#[test]
fn shrinking_removes_unrelated_statements() {
    let generator = Generator::default();
    let fails = |program: &Program| program.text.contains("tensor.pad");
    let mut programs = (0..).map(|seed| generator.program(seed));
    let large = programs.find(|program| fails(program) && program.text.lines().count() > 60).unwrap();
    let small = generator.shrink(large, fails);
    assert!(fails(&small) && small.text.lines().count() <= 16, "{}", small.text);
}
