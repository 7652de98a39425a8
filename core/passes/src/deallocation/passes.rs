//! The deallocation passes, under the flags of `mlir-opt`.

use tenure_core::{Arguments, Pass, PassOption, pass};

use super::compound_frees::expand_compound_frees;
use super::{DynamicOwnership, Options, deallocate, simplify_deallocs};
use crate::transforms::{CanonicalizeOptions, canonicalize, erase_dead_code};
use crate::utils::buffer_builder::BufferBuilder;

const DYNAMIC_OWNERSHIP: PassOption = PassOption::flag(
    "private-function-dynamic-ownership",
    "Private functions return an ownership flag with each buffer, and never copy one to return it.",
);

fn get_options(arguments: &Arguments) -> Options {
    let dynamic_ownership = if arguments.flag(DYNAMIC_OWNERSHIP.name) {
        DynamicOwnership::AllPrivateFunctions
    } else {
        DynamicOwnership::WhereNeeded
    };
    Options { keep_clones: true, dynamic_ownership, free: None }
}

pass! {
    static UNCONDITIONAL = Pass {
        name: "buffer-deallocation",
        summary: "Frees each heap buffer unconditionally, by extending lifetimes or by inserting clones that hide no write.",
        options: &[],
        run: |ir, _, session| {
            let options = Options { keep_clones: true, dynamic_ownership: DynamicOwnership::Avoided, free: None };
            deallocate(ir, session, options)
        },
    };
}

pass! {
    static OWNERSHIP_BASED = Pass {
        name: "ownership-based-buffer-deallocation",
        summary: "Frees each heap buffer after its last use, with a run-time flag where paths differ.",
        options: &[DYNAMIC_OWNERSHIP],
        run: |ir, arguments, session| deallocate(ir, session, get_options(arguments)),
    };
}

pass! {
    static PIPELINE = Pass {
        name: "buffer-deallocation-pipeline",
        summary: "Frees each heap buffer after its last use, and canonicalizes before and after.",
        options: &[DYNAMIC_OWNERSHIP],
        run: |ir, arguments, session| {
            let cleanup = CanonicalizeOptions::default();
            expand_compound_frees(ir, session.registry, &BufferBuilder::from_session(session))?;
            canonicalize(ir, session.registry, ir.root(), &cleanup);
            deallocate(ir, session, get_options(arguments))?;
            canonicalize(ir, session.registry, ir.root(), &cleanup);
            Ok(())
        },
    };
}

pass! {
    static SIMPLIFICATION = Pass {
        name: "buffer-deallocation-simplification",
        summary: "Removes from each bufferization.dealloc the operands whose aliasing is known.",
        options: &[],
        run: |ir, _, session| {
            simplify_deallocs(ir, session.registry);
            erase_dead_code(ir, ir.root());
            Ok(())
        },
    };
}
