//! The passes that decide a round of claims or proposals.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, ColumnRef, Op, TableId, Value};
use myriad_kernel::{Emitter, Result};

use super::cells::Spot;
use super::claims::{FIRST_GOAL, Goals, Round, Stage};
use super::{Planner, references, row, store_all};

/// The last claim that a row made in a round.
struct Entry {
    /// Whether it stands.
    exists: Value,
    /// The rows that it must win: its goal, and in a pairing its own slot too.
    rows: Vec<Value>,
    /// The goal's generation, if that is an entity.
    generation: Value,
    priority: Value,
}

impl Entry {
    fn raise(&self, emitter: &mut Emitter, target: ColumnRef, value: Value) {
        self.rows
            .iter()
            .for_each(|row| Spot { row: *row, exists: self.exists }.raise(emitter, target, value));
    }

    /// Lets the claim stand only if `own` is the best at each of its rows.
    fn keep_if_best(&mut self, emitter: &mut Emitter, best: ColumnRef, own: Value) {
        for row in self.rows.iter().copied() {
            let best = Spot { row, exists: self.exists }.gather(emitter, best, 0);
            let is_best = emitter.binary(Binary::Equal, best, own);
            self.exists = emitter.binary(Binary::Both, self.exists, is_best);
        }
    }
}

impl Round {
    fn entry(&self, emitter: &mut Emitter, table: TableId) -> Entry {
        let mut last = [emitter.word(0); 3];
        for (at, bid) in self.bids.iter().filter(|bid| bid.table == table).enumerate() {
            let own = [Some(bid.goal), bid.generation, bid.priority]
                .map(|column| emitter.emit(column.map_or(Op::Word(0), Op::Load)));
            let is_made = if at == 0 { Value::TRUE } else { emitter.word_to_bool(own[0]) };
            last = [0, 1, 2].map(|word| emitter.select(is_made, own[word], last[word]));
        }
        let ([goal, generation, priority], below_first) = (last, emitter.word(FIRST_GOAL - 1));
        Entry {
            exists: emitter.binary(Binary::Less, below_first, goal),
            rows: vec![emitter.with_word(Binary::Sub, goal, FIRST_GOAL)],
            generation,
            priority,
        }
    }

    fn keep_if_won(&self, emitter: &mut Emitter, entry: &mut Entry) -> Result<()> {
        let lot = self.lot(emitter)?;
        entry.keep_if_best(emitter, self.best_lot, lot);
        Ok(())
    }

    /// Whether a row won the cell that it claimed.
    pub(super) fn won_cell(&self, emitter: &mut Emitter, table: TableId) -> Result<Value> {
        let mut entry = self.entry(emitter, table);
        self.keep_if_won(emitter, &mut entry)?;
        Ok(entry.exists)
    }
}

impl Planner<'_> {
    pub(super) fn settle(&mut self, claim: usize) -> Result<()> {
        let Some(round) = self.rounds[claim].last_mut().filter(|round| round.stage == Stage::Open)
        else {
            return Ok(());
        };
        round.stage = Stage::Settled;
        let round = &round.clone();
        if !round.outcomes.is_empty() {
            self.ensure_whole_directory()?;
            self.clear("clearing claims", &round.columns())?;
        }
        let claimants: BTreeSet<TableId> = round.bids.iter().map(|bid| bid.table).collect();
        if let Some(best) = round.best_priority {
            self.each_entry(claim, round, &claimants, |emitter, _, entry| {
                entry.raise(emitter, best, entry.priority);
                Ok(())
            })?;
        }
        self.each_entry(claim, round, &claimants, |emitter, _, mut entry| {
            if let Some(best) = round.best_priority {
                entry.keep_if_best(emitter, best, entry.priority);
            }
            let lot = round.lot(emitter)?;
            entry.raise(emitter, round.best_lot, lot);
            Ok(())
        })?;
        round.winner.map_or(Ok(()), |winner| self.name_winners(claim, round, &claimants, winner))
    }

    fn name_winners(
        &mut self,
        claim: usize,
        round: &Round,
        claimants: &BTreeSet<TableId>,
        winner: [ColumnRef; 2],
    ) -> Result<()> {
        self.each_entry(claim, round, claimants, |emitter, _, mut entry| {
            round.keep_if_won(emitter, &mut entry)?;
            // The goal learns who won it, and in a pairing the proposer learns its partner.
            for (row, id) in
                entry.rows.iter().zip([row::id(emitter), [entry.rows[0], entry.generation]])
            {
                winner.into_iter().zip(id).for_each(|(target, word)| {
                    Spot { row: *row, exists: entry.exists }.raise(emitter, target, word)
                });
            }
            Ok(())
        })?;
        self.each_entry(
            claim,
            round,
            &round.outcomes.keys().copied().collect(),
            |emitter, table, mut entry| {
                round.keep_if_won(emitter, &mut entry)?;
                let ((won, own), [slot, _]) = (round.outcomes[&table], row::id(emitter));
                let winner = winner.map(|source| emitter.emit(Op::Gather { source, row: slot }));
                let has_won = emitter.bool_to_word(entry.exists);
                store_all(emitter, own.into_iter().zip(winner).chain([(won, has_won)]))
            },
        )
    }

    /// Adds a pass over each of `tables`. A claim on an entity stands only if that is alive and
    /// of the right sort, and nobody pairs with itself.
    fn each_entry(
        &mut self,
        claim: usize,
        round: &Round,
        tables: &BTreeSet<TableId>,
        build: impl Fn(&mut Emitter, TableId, Entry) -> Result<()>,
    ) -> Result<()> {
        let (name, goals) = (self.contest(claim).name, self.goals(claim));
        tables.iter().try_for_each(|table| {
            self.engine_pass(format!("settling `{name}`"), *table, |planner, emitter| {
                let mut entry = round.entry(emitter, *table);
                if !matches!(goals, Goals::Cells(_)) {
                    let zero = emitter.word(0);
                    let goal = [entry.rows[0], entry.generation]
                        .map(|word| emitter.select(entry.exists, word, zero));
                    entry.exists = if let Goals::Entities(label) = goals {
                        let spots =
                            planner.directory().find(emitter, &planner.model.schema, goal, label);
                        references::is_anywhere(emitter, &spots)
                    } else {
                        let ([own, _], is_alive) =
                            (row::id(emitter), planner.directory().is_alive(emitter, goal));
                        entry.rows.push(own);
                        let is_self = emitter.binary(Binary::Equal, own, goal[0]);
                        emitter.select(is_self, Value::FALSE, is_alive)
                    };
                }
                build(emitter, *table, entry)
            })
        })
    }

    pub(super) fn is_open(&self, claim: usize) -> bool {
        self.rounds[claim].last().is_some_and(|round| round.stage == Stage::Open)
    }

    /// Ends every round of a claim. Clearing comes last, where it can fuse with the last reader.
    pub(super) fn end_claim(&mut self, claim: usize) -> Result<()> {
        let used = self.rounds[claim].iter_mut().filter_map(|round| {
            let was_settled = std::mem::replace(&mut round.stage, Stage::Over) == Stage::Settled;
            (was_settled && round.outcomes.is_empty()).then(|| round.columns())
        });
        used.collect::<Vec<_>>()
            .iter()
            .try_for_each(|columns| self.clear("clearing claims", columns))
    }
}
