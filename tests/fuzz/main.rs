//! A mutation fuzzer over the file tests.
//!
//! A mutant must either get an error with a location, or be valid. A valid mutant must survive printing and
//! parsing in both forms, and random passes must produce valid IR or an error. Nothing may panic or hang.
//!
//! `TENURE_FUZZ_SECONDS` sets a duration, `TENURE_FUZZ_SEED` the random seed, and `TENURE_FUZZ_CORPUS` the
//! directory of the initial inputs.

mod mutate;

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use fastrand::Rng;
use tenure::core::{OptionKind, PASSES, Pass, PassManager, Registry, Session};
use tenure::ir::text::{ParseOptions, PrintOptions};
use tenure::ir::{Context, Module, Source};
use tenure_tests::{find_files, get_filetests_directory, parse_environment_variable};

/// The number of mutants in a run without a duration.
const DEFAULT_MUTANT_COUNT: u64 = 10_000;
/// A mutant that takes longer than this counts as a hang.
const TIMEOUT: Duration = Duration::from_secs(60);
/// The maximum number of consecutive lines that one shrinking step removes.
const MAX_REMOVED_LENGTH: usize = 12;

/// The names of passes, each with its options.
type Pipeline = Vec<(&'static str, String)>;

struct Failure {
    /// Equal for failures that probably have the same cause.
    kind: String,
    details: String,
}

impl Failure {
    /// Creates a failure whose kind is `stage` and the first op name that `details` quotes.
    fn new(stage: &str, details: String) -> Self {
        let quoted = details.split('\'').nth(1).unwrap_or_default();
        let op_name = if quoted.contains('.') { quoted } else { "" };
        Self { kind: format!("{stage} {op_name}"), details }
    }
}

fn parse_module<'c>(ctx: &'c Context, text: &str) -> tenure::ir::Result<Module<'c>> {
    let options = ParseOptions { allow_unregistered: true, ..ParseOptions::default() };
    Module::parse(ctx, &Source::new("mutant", text.to_owned()), &options)
}

fn print_module(module: &Module<'_>, generic: bool) -> String {
    module.print(PrintOptions { generic, ..PrintOptions::default() }).to_string()
}

/// Returns each section of the files under `directory` without comments, and the generic form of each valid one.
fn load_corpus(directory: &Path) -> Vec<String> {
    let mut corpus = Vec::new();
    for path in find_files(directory, "mlir") {
        for section in fs::read_to_string(path).unwrap().split("// -----") {
            let code: String =
                section.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
            if let Ok(module) = parse_module(&Context::new(), &code) {
                corpus.push(print_module(&module, true));
            }
            corpus.push(code);
        }
    }
    corpus
}

fn choose_pipeline(rng: &mut Rng, passes: &[&'static Pass]) -> Pipeline {
    let mut pipeline = Pipeline::new();
    for _ in 0..rng.usize(1..=3) {
        let pass = rng.choice(passes).unwrap();
        let mut options = Vec::new();
        for option in pass.options {
            match option.kind {
                OptionKind::Flag if rng.u8(..3) == 0 => options.push(option.name.to_owned()),
                OptionKind::Choice(words) if rng.bool() => {
                    options.push(format!("{}={}", option.name, rng.choice(words).unwrap()));
                }
                _ => {}
            }
        }
        pipeline.push((pass.name, options.join(" ")));
    }
    pipeline
}

fn check_round_trip(module: &Module<'_>) -> Result<(), Failure> {
    let custom_form = print_module(module, false);
    for (form, text) in [("custom", &custom_form), ("generic", &print_module(module, true))] {
        let parsed = parse_module(module.ctx(), text).map_err(|error| {
            Failure::new(
                &format!("unparsable {form} form"),
                error.render(&Source::new("output", text.clone())),
            )
        })?;
        for (expected, actual) in custom_form.lines().zip(print_module(&parsed, false).lines()) {
            if expected != actual {
                return Err(Failure::new(&format!("unstable {form} form"), format!("{expected}\n{actual}")));
            }
        }
    }
    Ok(())
}

/// Returns whether `text` is valid.
fn check_mutant(text: &str, pipeline: &Pipeline) -> Result<bool, Failure> {
    let ctx = Context::new();
    let mut module = match parse_module(&ctx, text) {
        Ok(module) => module,
        Err(error) if error.location().offset().is_some() => return Ok(false),
        Err(error) => return Err(Failure::new("no location", error.to_string())),
    };
    check_round_trip(&module)?;
    let mut session = Session::new(Registry::linked().unwrap());
    for (name, options) in pipeline {
        let mut manager = PassManager::default();
        // A pass may reject a combination of options, or the module.
        if manager.add_pass(name, options).is_err() || manager.run(&mut module, &mut session).is_err() {
            return Ok(true);
        }
        module.verify().map_err(|error| Failure::new(&format!("invalid after {name}"), error.to_string()))?;
    }
    check_round_trip(&module)?;
    Ok(true)
}

/// Runs [`check_mutant`], and reports its panics and hangs.
struct Supervisor {
    last_panic: Arc<Mutex<Option<Failure>>>,
    /// Receives each test case before it runs.
    watchdog: mpsc::Sender<String>,
}

impl Supervisor {
    fn new() -> Self {
        let last_panic = Arc::new(Mutex::new(None));
        let shared_panic = Arc::clone(&last_panic);
        panic::set_hook(Box::new(move |info| {
            let kind = format!("panic at {}", info.location().map(ToString::to_string).unwrap_or_default());
            let details = info.payload_as_str().unwrap_or_default().to_owned();
            *shared_panic.lock().unwrap() = Some(Failure { kind, details });
        }));
        let (watchdog, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut current_case = String::new();
            loop {
                match receiver.recv_timeout(TIMEOUT) {
                    Ok(case) => current_case = case,
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        eprintln!("// FAILURE: timeout\n{current_case}");
                        std::process::exit(1);
                    }
                }
            }
        });
        Self { last_panic, watchdog }
    }

    fn check(&self, text: &str, pipeline: &Pipeline) -> Result<bool, Failure> {
        self.watchdog.send(format_test_case(text, pipeline)).unwrap();
        panic::catch_unwind(AssertUnwindSafe(|| check_mutant(text, pipeline)))
            .unwrap_or_else(|_| Err(self.last_panic.lock().unwrap().take().unwrap()))
    }

    /// Returns a test case with a failure of the same `kind`, without the passes and lines that it does not need.
    fn shrink(&self, text: &str, mut pipeline: Pipeline, kind: &str) -> String {
        let still_fails = |text: &str, pipeline: &Pipeline| {
            self.check(text, pipeline).is_err_and(|failure| failure.kind == kind)
        };
        remove_unneeded_ranges(&mut pipeline, |pipeline| still_fails(text, pipeline));
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        remove_unneeded_ranges(&mut lines, |lines| still_fails(&lines.concat(), &pipeline));
        format_test_case(&lines.concat(), &pipeline)
    }
}

fn remove_unneeded_ranges<T: Clone>(items: &mut Vec<T>, mut still_fails: impl FnMut(&Vec<T>) -> bool) {
    for length in (1..=MAX_REMOVED_LENGTH).rev() {
        for start in (0..items.len()).rev() {
            let Some(suffix) = items.get(start + length..) else { continue };
            let candidate = [&items[..start], suffix].concat();
            if still_fails(&candidate) {
                *items = candidate;
            }
        }
    }
}

fn format_test_case(text: &str, pipeline: &Pipeline) -> String {
    let flags: String = pipeline.iter().map(|(name, options)| format!(" --{name}=\"{options}\"")).collect();
    format!("// RUN: --allow-unregistered-dialect{flags}\n{}\n", text.trim())
}

#[test]
fn mutated_input_causes_no_panic_or_invalid_output() {
    let corpus = load_corpus(
        &parse_environment_variable("TENURE_FUZZ_CORPUS").unwrap_or_else(get_filetests_directory),
    );
    let duration = parse_environment_variable("TENURE_FUZZ_SECONDS").map(Duration::from_secs);
    let mut rng = Rng::with_seed(parse_environment_variable("TENURE_FUZZ_SEED").unwrap_or(0));
    let mut passes = PASSES.to_vec();
    passes.sort_by_key(|pass| pass.name);

    let supervisor = Supervisor::new();
    let start_time = Instant::now();
    let mut mutant_count = 0;
    let mut valid_count = 0;
    let mut failure_counts = BTreeMap::new();
    while duration.map_or(mutant_count < DEFAULT_MUTANT_COUNT, |duration| start_time.elapsed() < duration) {
        let mut text = rng.choice(&corpus).unwrap().clone();
        for _ in 0..rng.choice([1, 1, 2, 3]).unwrap() {
            let donor = rng.choice(&corpus).unwrap();
            text = mutate::mutate_text(&mut rng, &text, donor);
        }
        let pipeline = choose_pipeline(&mut rng, &passes);
        match supervisor.check(&text, &pipeline) {
            Ok(is_valid) => valid_count += u64::from(is_valid),
            Err(Failure { kind, details }) => {
                if !failure_counts.contains_key(&kind) {
                    let details = details.trim_end().replace('\n', "\n// ");
                    let test_case = supervisor.shrink(&text, pipeline, &kind);
                    println!("// FAILURE: {kind}\n// {details}\n{test_case}// -----");
                }
                *failure_counts.entry(kind).or_insert(0) += 1;
            }
        }
        mutant_count += 1;
    }
    drop(panic::take_hook());
    println!("// {mutant_count} mutants, {valid_count} of them valid");
    assert!(failure_counts.is_empty(), "failures by kind: {failure_counts:#?}");
    assert!(valid_count * 50 > mutant_count, "fewer than 2% of the mutants reach the passes");
}
