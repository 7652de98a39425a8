//! Verifies that the values forwarded along each control-flow edge have the types of their targets.

use crate::{Module, Op, Result, Type, Value, ensure};

impl Module<'_> {
    #[inline]
    pub(super) fn verify_forwarding(&self, op: Op) -> Result {
        let def = self.def(op);
        // Most ops have neither, and even an empty list of edges is expensive to move.
        if def.branch.is_none() && def.flow.is_none() {
            return Ok(());
        }
        for (range, &block) in self.forwarded(op).into_iter().flatten().zip(self.successors(op)) {
            self.verify_edge(op, &self.operands(op)[range], self.arguments(block))?;
        }
        for edge in self.flow(op).iter().flatten() {
            for sender in edge.senders(self, op) {
                self.verify_edge(sender, edge.sent(self, sender), edge.inputs(self, op))?;
            }
        }
        Ok(())
    }

    fn verify_edge(&self, sender: Op, sent: &[Value], inputs: &[Value]) -> Result {
        self.verify_passed_types(sender, sent, self.types(inputs))
    }

    /// Verifies that the values that `sender` forwards have the `expected` types.
    pub fn verify_passed_types(
        &self,
        sender: Op,
        sent: &[Value],
        expected: impl ExactSizeIterator<Item = Type>,
    ) -> Result {
        let count = sent.len();
        let expected_count = expected.len();
        ensure!(self, sender, count == expected_count, "forwards {count} values, expected {expected_count}");
        for (index, (found, expected_type)) in self.types(sent).zip(expected).enumerate() {
            let ctx = self.ctx();
            ensure!(
                self,
                sender,
                found == expected_type,
                "forwards {} as value #{index}, expected {}",
                found.display(ctx),
                expected_type.display(ctx)
            );
        }
        Ok(())
    }
}
