//! A commit is staged with the ledger borrowed immutably, so no failure there can leave a trace.
//! Then it is swapped in, which cannot fail.

use std::ops::Range;
use std::sync::Arc;

use crate::effect::{Section, Verb};
use crate::limits::{self, at_most};
use crate::topic::{Topic, Topics, root_of};
use crate::{Code, ContentId, Entry, Error, Ledger, Proposal, Receipt, Result, Root, Transaction};

/// A step of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Tests that the transaction is for this ledger and these effects.
    Binding,
    /// Tests that its key is unused.
    Idempotency,
    /// Tests that its parents have been committed.
    Parents,
    /// Tests its actor's rights.
    Capabilities,
    /// Tests its tokens.
    Fences,
    /// Stages grants and new fences.
    Powers,
    /// Stages mints and spends.
    Resources,
    /// Stages tombstones and assertions.
    Facts,
    /// Stages content.
    Content,
    /// Finds the new root, and tests that a rollback has reached its own.
    Root,
    /// Puts all that was staged in place.
    Swap,
}

impl Step {
    /// Each, in order.
    pub const ALL: [Self; 11] = [
        Self::Binding,
        Self::Idempotency,
        Self::Parents,
        Self::Capabilities,
        Self::Fences,
        Self::Powers,
        Self::Resources,
        Self::Facts,
        Self::Content,
        Self::Root,
        Self::Swap,
    ];
}

struct Staged {
    topics: Topics,
    contents: Vec<(ContentId, Range<usize>)>,
    entry: Entry,
}

impl Ledger {
    /// Applies all of a proposal, or none of it.
    pub fn commit(&mut self, transaction: &Transaction, proposal: &Proposal) -> Result<Receipt> {
        self.commit_while(transaction, proposal, |_| true)
    }

    /// As [`Ledger::commit`], but asks before each step whether to go on. If `goes_on` says no, or
    /// panics, nothing has changed. To try a transaction out, stop at [`Step::Swap`].
    pub fn commit_while(
        &mut self,
        transaction: &Transaction,
        proposal: &Proposal,
        mut goes_on: impl FnMut(Step) -> bool,
    ) -> Result<Receipt> {
        let mut begin = |step| {
            let message = || format!("the commit was stopped before the step `{step:?}`");
            goes_on(step).then_some(()).ok_or_else(|| Error::new(Code::LedgerCancelled, message()))
        };
        begin(Step::Binding).and_then(|()| self.check_binding(transaction, proposal))?;
        begin(Step::Idempotency).and_then(|()| self.check_idempotency(transaction))?;
        begin(Step::Parents).and_then(|()| self.check_parents(transaction))?;
        begin(Step::Capabilities).and_then(|()| self.check_rights(transaction, proposal))?;
        begin(Step::Fences).and_then(|()| self.check_fences(transaction, proposal))?;
        let staged = self.stage(transaction, proposal, &mut begin)?;
        begin(Step::Swap).map(|()| self.swap(staged))
    }

    fn stage(
        &self,
        transaction: &Transaction,
        proposal: &Proposal,
        mut begin: impl FnMut(Step) -> Result<()>,
    ) -> Result<Staged> {
        let (sections, sequence) = (Vec::from_iter(proposal.sections()), self.log.len() as u64 + 1);
        let mut topics = self.topics.clone();

        begin(Step::Powers)?;
        change_each(&mut topics, &sections, |topic, own| {
            topic.change_powers(own, transaction.actor());
            Ok(())
        })?;
        at_most(topics.len(), limits::TOPICS, "topics")?;

        begin(Step::Resources)?;
        change_each(&mut topics, &sections, |topic, own| topic.change_resources(own, sequence))?;

        begin(Step::Facts)?;
        change_each(&mut topics, &sections, Topic::change_facts)?;

        begin(Step::Content)?;
        let stored = sections.iter().filter(|section| section.verb == Verb::Store);
        let contents = stored.flat_map(|section| section.items).map(|(_, content)| {
            let start = proposal.offset_of(content);
            (ContentId::of(content), start..start + content.len())
        });
        let contents = contents.collect();

        begin(Step::Root)?;
        let root = root_of(&topics);
        proposal.restores().map_or(Ok(()), |target| self.check_rollback(target, root))?;
        let receipt = Receipt::following(self.head(), sequence, transaction.id(), root);
        let entry = Entry { transaction: transaction.clone(), proposal: proposal.clone(), receipt };
        Ok(Staged { topics, contents, entry })
    }

    fn check_rollback(&self, target: Root, reached: Root) -> Result<()> {
        self.length_at(target)?;
        if reached == target {
            return Ok(());
        }
        let message =
            format!("the rollback would lead to the root {reached:.12}, not {target:.12}");
        Err(Error::new(Code::LedgerRollback, message))
    }

    fn swap(&mut self, Staged { topics, contents, entry }: Staged) -> Receipt {
        let (place, receipt, transaction) = (self.log.len(), entry.receipt, &entry.transaction);
        for (id, range) in contents {
            self.contents.entry(id).or_insert((place, range));
        }
        self.by_id.insert(transaction.id(), place);
        self.by_key
            .insert((transaction.actor(), transaction.terms().idempotency_key.clone()), place);
        self.by_root.insert(receipt.root(), place + 1);
        self.log.push(entry);
        self.topics = topics;
        receipt
    }
}

/// Changes each topic that has sections, with those.
fn change_each(
    topics: &mut Topics,
    sections: &[Section],
    change: impl Fn(&mut Topic, &[Section]) -> Result<()>,
) -> Result<()> {
    sections.chunk_by(|a, b| a.topic == b.topic).try_for_each(|own| {
        let name = own[0].topic;
        let topic = Arc::make_mut(topics.entry(name.into()).or_default());
        change(topic, own).map_err(|error| error.within(&format!("`{name}`")))
    })
}
