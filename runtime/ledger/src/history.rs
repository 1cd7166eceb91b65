//! Looking back: what became of a fact, and the way to an earlier root.

use std::collections::BTreeMap;

use crate::{Change, Code, Draft, Error, Fact, Ledger, Proposal, Receipt, Result, Root};

impl Ledger {
    /// Every assertion and tombstone of a subject in a topic, oldest first. It reads all that the
    /// log has of that topic.
    pub fn history<'l>(
        &'l self,
        topic: &'l str,
        subject: u64,
    ) -> impl Iterator<Item = (Receipt, Change<'l>)> {
        let changes = self.log.iter().flat_map(move |entry| {
            entry.proposal.changes_in(topic).map(|change| (entry.receipt, change))
        });
        changes.filter(move |(_, Change::Asserted(fact) | Change::Tombstone(fact))| {
            fact.subject == subject
        })
    }

    /// Proposes the fewest changes that bring the facts back to a root that they have had. Once
    /// committed it is one more entry: what was spent stays spent, and rights, fences, content
    /// and idempotency keys stay as they are.
    pub fn rollback(&self, root: Root) -> Result<Proposal> {
        let since = &self.log[self.length_at(root)?..];
        if since.is_empty() {
            return Err(Error::new(
                Code::LedgerRollback,
                format!("the root is {root:.12} already"),
            ));
        }
        // The first change of a fact tells what it was: a tombstone has the value, and comes first.
        let mut then = BTreeMap::new();
        for change in since.iter().flat_map(|entry| entry.proposal.changes()) {
            let (fact, value) = match change {
                Change::Asserted(fact) => (fact, None),
                Change::Tombstone(fact) => (fact, Some(fact.value)),
            };
            then.entry((fact.topic, fact.standing, fact.subject)).or_insert(value);
        }
        let mut draft = Draft::new();
        draft.restores = Some(root);
        for ((topic, standing, subject), then) in then {
            let now = self.fact(topic, standing, subject);
            if let Some(value) = now.filter(|_| now != then) {
                draft.retract(Fact { topic, standing, subject, value });
            }
            if let Some(value) = then.filter(|_| now != then) {
                draft.assert(Fact { topic, standing, subject, value });
            }
        }
        draft.seal()
    }

    /// Another ledger, with only the first `commits` of this one's, or all if it has fewer. It is
    /// built by committing them again.
    pub fn as_of(&self, commits: u64) -> Self {
        let mut earlier = Self::new(self.name(), self.founder()).expect("the name has served");
        for entry in self.log.iter().take_while(|entry| entry.receipt.sequence() <= commits) {
            earlier.commit(&entry.transaction, &entry.proposal).expect("it was accepted before");
        }
        earlier
    }

    /// How long the log was when it last had a root.
    pub(crate) fn length_at(&self, root: Root) -> Result<usize> {
        self.by_root.get(&root).copied().ok_or_else(|| {
            Error::new(
                Code::LedgerRollback,
                format!("`{}` has never had the root {root:.12}", self.name()),
            )
        })
    }
}
