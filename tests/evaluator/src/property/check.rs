//! The differential check of one program.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tenure_core::Registry;
use tenure_ir::text::{ParseOptions, PrintOptions};
use tenure_ir::{Context, Module, Source};

use super::convention::Signature;
use super::entry::{EntryPoint, Observation};
use super::{Call, Convention, Failure, Pipeline};
use crate::Counters;

/// A program with this comment may be rejected, because a correct bufferization need not exist.
const REJECTION_MARKER: &str = "// may-be-rejected:";
/// One seed in this many also checks that printing and parsing change neither the input nor the output.
const ROUND_TRIP_PERIOD: u64 = 8;
const INPUT_STAGE: &str = "tensor program";
const OUTPUT_STAGE: &str = "buffer program";

/// The result of a check that found no violation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The bufferized program is correct, and has this cost over all calls.
    Passed(Counters),
    /// A pass reported a located error that the program or the pipeline allows.
    Rejected(Failure),
}

/// The behavior of a program before bufferization.
struct Reference {
    signature: Signature,
    calls: Vec<(Call, Observation)>,
}

impl Reference {
    fn record(ir: &Module, program: &str) -> Result<Self, Failure> {
        let mut entry = EntryPoint::new(ir, get_registry()?, INPUT_STAGE)?;
        let signature = Signature::new(ir, entry.function);
        let mut calls = Vec::new();
        for call in Call::parse_all(program) {
            let observation = entry.call(&call, &signature, Convention::Unfreed)?;
            calls.push((call, observation));
        }
        Ok(Self { signature, calls })
    }

    /// Checks that the bufferized module `ir` has the same behavior and follows `convention`. Returns its cost.
    fn compare(&self, ir: &Module, convention: Convention) -> Result<Counters, Failure> {
        let mut entry = EntryPoint::new(ir, get_registry()?, OUTPUT_STAGE)?;
        convention
            .check_module(ir, entry.function, &self.signature)
            .map_err(|message| Failure::new(OUTPUT_STAGE, message))?;
        for (call_index, (call, expected)) in self.calls.iter().enumerate() {
            let actual = entry.call(call, &self.signature, convention)?;
            for (index, (actual, expected)) in actual.outputs.iter().zip(&expected.outputs).enumerate() {
                if actual != expected {
                    let details =
                        format!("call {call_index}, output {index}: expected {expected}, found {actual}");
                    return Err(Failure::new(OUTPUT_STAGE, "a result is wrong").with_details(details));
                }
            }
            if actual.printed != expected.printed {
                let details =
                    format!("call {call_index}: expected {:?}, found {:?}", expected.printed, actual.printed);
                return Err(Failure::new(OUTPUT_STAGE, "a printed value is wrong").with_details(details));
            }
        }
        Ok(entry.machine.counters())
    }
}

impl Pipeline {
    /// Checks that the passes preserve what `@main` computes in each of the program's [calls](Call::parse_all),
    /// and that the output follows the pipeline's [`Convention`].
    pub fn check(&self, program: &str, seed: u64) -> Result<Outcome, Failure> {
        match catch_unwind(AssertUnwindSafe(|| self.run_and_compare(program, seed))) {
            Ok(Ok(counters)) => Ok(Outcome::Passed(counters)),
            Ok(Err(failure)) if self.allows_rejection(program, &failure) => Ok(Outcome::Rejected(failure)),
            Ok(Err(failure)) => Err(failure),
            Err(payload) => {
                let formatted = payload.downcast_ref::<String>().map(String::as_str);
                let literal = payload.downcast_ref::<&str>().copied();
                Err(Failure::new("panic", formatted.or(literal).unwrap_or_default()))
            }
        }
    }

    fn allows_rejection(&self, program: &str, failure: &Failure) -> bool {
        let is_allowed_error = self.allowed_errors.iter().any(|text| failure.details.contains(text));
        failure.is_rejection && (is_allowed_error || program.contains(REJECTION_MARKER))
    }

    fn run_and_compare(&self, program: &str, seed: u64) -> Result<Counters, Failure> {
        let ctx = Context::new();
        let mut ir = parse_program(&ctx, program, "input")?;
        let reference = Reference::record(&ir, program)?;
        let checks_round_trip = seed.is_multiple_of(ROUND_TRIP_PERIOD);
        if checks_round_trip {
            ir = print_and_parse(&ir)?;
        }
        self.run(&mut ir, get_registry()?, seed)?;
        if checks_round_trip {
            ir = print_and_parse(&ir)?;
        }
        reference.compare(&ir, self.convention)
    }
}

/// Checks `output`, a bufferization of `program` by any tool, as [`Pipeline::check`] does. Returns its cost.
pub fn check_output(program: &str, output: &str, convention: Convention) -> Result<Counters, Failure> {
    let ctx = Context::new();
    let reference = Reference::record(&parse_program(&ctx, program, "input")?, program)?;
    reference.compare(&parse_program(&ctx, output, "output")?, convention)
}

/// Parses and verifies `text`, which may contain unregistered ops. Errors use `name` as the file name.
pub fn parse_program<'c>(ctx: &'c Context, text: &str, name: &'static str) -> Result<Module<'c>, Failure> {
    let source = Source::new(name, text.to_owned());
    let options = ParseOptions { allow_unregistered: true, ..ParseOptions::default() };
    Module::parse(ctx, &source, &options)
        .map_err(|error| Failure::from_diagnostic(name, &error, Some(&source)))
}

fn get_registry() -> Result<&'static Registry, Failure> {
    Registry::linked().map_err(|error| Failure::new("registry", error))
}

/// Prints and parses `ir`, and checks that its generic form is unchanged.
fn print_and_parse<'c>(ir: &Module<'c>) -> Result<Module<'c>, Failure> {
    const STAGE: &str = "printed program";
    let print_generic =
        |ir: &Module| ir.print(PrintOptions { generic: true, ..PrintOptions::default() }).to_string();
    let parsed = parse_program(ir.ctx(), &ir.to_string(), STAGE)?;
    for (expected, actual) in print_generic(ir).lines().zip(print_generic(&parsed).lines()) {
        if expected != actual {
            let details = format!("{expected}\n{actual}");
            return Err(Failure::new(STAGE, "printing and parsing change the module").with_details(details));
        }
    }
    Ok(parsed)
}
