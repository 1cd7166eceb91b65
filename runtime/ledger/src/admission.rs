//! Whether a transaction may be committed at all. All of it is judged by the ledger as it stood
//! before, so a transaction cannot use a right that it grants.

use crate::effect::{Section, Verb};
use crate::rights::Rights;
use crate::{Code, Error, Fence, Ledger, Proposal, Result, Right, Transaction};

impl Ledger {
    pub(crate) fn check_binding(
        &self,
        transaction: &Transaction,
        proposal: &Proposal,
    ) -> Result<()> {
        let (terms, given) = (transaction.terms(), proposal.digest());
        let message = if terms.origin != self.origin() {
            format!("the transaction was signed for another ledger than `{}`", self.name())
        } else if terms.effects != given {
            format!(
                "the transaction was signed for the effects {:.12}, not {given:.12}",
                terms.effects
            )
        } else {
            return Ok(());
        };
        Err(Error::new(Code::LedgerUnbound, message))
    }

    pub(crate) fn check_idempotency(&self, transaction: &Transaction) -> Result<()> {
        let key = &transaction.terms().idempotency_key;
        let Some(earlier) = self.receipt_for(transaction.actor(), key) else { return Ok(()) };
        let sequence = earlier.sequence();
        Err(if earlier.transaction() == transaction.id() {
            Error::new(
                Code::LedgerReplay,
                format!("`{key}` has been committed, as commit {sequence}"),
            )
        } else {
            let message = format!("the key `{key}` served another transaction, commit {sequence}");
            Error::new(Code::LedgerKeyReused, message)
        })
    }

    pub(crate) fn check_parents(&self, transaction: &Transaction) -> Result<()> {
        let missing = transaction.terms().parents.iter().find(|id| self.entry(**id).is_none());
        missing.map_or(Ok(()), |parent| {
            Err(Error::new(
                Code::LedgerParent,
                format!("the parent {parent:.12} has not been committed"),
            ))
        })
    }

    pub(crate) fn check_rights(
        &self,
        transaction: &Transaction,
        proposal: &Proposal,
    ) -> Result<()> {
        let actor = transaction.actor();
        for section in proposal.sections() {
            let needed = match proposal.restores() {
                Some(_) => Rights::of(&[Right::RollBack]),
                None => self.rights_for(section),
            };
            if let Some(right) = self.rights(actor, section.topic).first_missing(needed) {
                let topic = section.topic;
                let message = format!("actor {actor:.12} lacks the right `{right:?}` in `{topic}`");
                return Err(Error::new(Code::LedgerCapability, message));
            }
        }
        Ok(())
    }

    fn rights_for(&self, section: Section) -> Rights {
        match section.verb {
            // Nobody gives, or takes away, more than they have.
            Verb::Grant => {
                section.grants().fold(Rights::of(&[Right::Grant]), |all, (to, given)| {
                    all.and(given).and(self.rights(to, section.topic))
                })
            }
            Verb::Fence => Rights::of(&[Right::Fence]),
            Verb::Store => Rights::of(&[Right::Store]),
            Verb::Mint => Rights::of(&[Right::Mint]),
            Verb::Spend => Rights::of(&[Right::Spend]),
            Verb::Retract(standing) => Rights::of(&[Right::Retract, Right::to_claim(standing)]),
            Verb::Assert(standing) => Rights::of(&[Right::to_claim(standing)]),
        }
    }

    pub(crate) fn check_fences(
        &self,
        transaction: &Transaction,
        proposal: &Proposal,
    ) -> Result<()> {
        let (actor, presented) = (transaction.actor(), &transaction.terms().fences);
        let refuse = |message: String| Err(Error::new(Code::LedgerFence, message));
        // A token guards the whole transaction, even where it writes to other topics.
        for (topic, token) in presented {
            match self.fence(topic) {
                Some(fence) if fence == (Fence { token: *token, holder: actor }) => {}
                Some(Fence { token: now, holder }) => {
                    return refuse(format!(
                        "actor {actor:.12} presents token {token} for `{topic}`, \
                         whose fence is at {now}, with actor {holder:.12}"
                    ));
                }
                None => return refuse(format!("`{topic}` has no fence, so token {token} is void")),
            }
        }
        let mut taken = None;
        for section @ Section { topic, verb, .. } in proposal.sections() {
            let now = self.fence(topic).map_or(0, |fence| fence.token);
            match verb {
                // A fence must not shield its holder from losing rights.
                Verb::Grant => {}
                Verb::Fence if section.token() == now + 1 => taken = Some(topic),
                Verb::Fence => {
                    let (next, token) = (now + 1, section.token());
                    return refuse(format!("the next token of `{topic}` is {next}, not {token}"));
                }
                _ if now == 0 || taken == Some(topic) || presented.contains_key(topic) => {}
                _ => return refuse(format!("`{topic}` is fenced, and no token is presented")),
            }
        }
        Ok(())
    }
}
