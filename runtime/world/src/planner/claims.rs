//! Contests for cells. Each claimant scatters its lot to its goal, and the largest lot wins.
//!
//! Claims gather into a *round* until a system asks for the outcome, which settles the round.
//! A claim after that begins the next one.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{
    Binary, ColumnId, ColumnRef, Combine, FaultKind, Op, TableId, Unary, Value,
};
use myriad_kernel::{Code, Emitter, Error, Result, Variable};

use super::Planner;
use super::cells::Spot;
use super::row::{self, Row};
use super::streams::Stream;
use crate::model::builtins::{Builtin, ClaimCall};
use crate::model::grid::Grid;
use crate::model::manifest::{Priority, position};
use crate::plan::SLOT_COLUMN;

/// A row's claim while its system runs. A later call replaces an earlier one.
#[derive(Clone, Copy)]
pub(super) struct Bid {
    /// The goal's row plus one, so that a newborn, whose scratch is zero, has none.
    goal: Variable,
    priority: Variable,
    is_made: bool,
}

/// Where one pass leaves its claims.
#[derive(Clone, Copy)]
pub(super) struct BidColumns {
    table: TableId,
    goal: ColumnId,
    priority: Option<ColumnId>,
}

#[derive(Clone)]
pub(super) struct Round {
    stream: Stream,
    bids: Vec<BidColumns>,
    is_settled: bool,
    /// The columns of the goals, which are zero until the round is settled.
    best_lot: ColumnRef,
    best_priority: Option<ColumnRef>,
    winner: Option<[ColumnRef; 2]>,
}

impl Round {
    /// The goal and priority of the last claim that a row made in this round.
    fn bid(&self, emitter: &mut Emitter, table: TableId) -> (Spot, Value) {
        let (mut goal, mut priority) = (emitter.word(0), emitter.word(0));
        for bid in self.bids.iter().filter(|bid| bid.table == table) {
            let own = emitter.emit(Op::Load(bid.goal));
            let is_made = emitter.word_to_bool(own);
            goal = if emitter.constant(goal).is_some() {
                own
            } else {
                emitter.select(is_made, own, goal)
            };
            if let Some(column) = bid.priority {
                let own = emitter.emit(Op::Load(column));
                priority = emitter.select(is_made, own, priority);
            }
        }
        (
            Spot {
                exists: emitter.word_to_bool(goal),
                row: emitter.with_word(Binary::Sub, goal, 1),
            },
            priority,
        )
    }

    fn lot(&self, emitter: &mut Emitter) -> Result<Value> {
        let slot = emitter.emit(Op::Load(SLOT_COLUMN));
        self.stream.lot(emitter, slot)
    }

    /// No lot is zero, so a row without a goal has not won.
    fn has_won(&self, emitter: &mut Emitter, goal: Spot) -> Result<Value> {
        let (best, own) = (goal.gather(emitter, self.best_lot, 0), self.lot(emitter)?);
        Ok(emitter.binary(Binary::Equal, best, own))
    }
}

fn raise(emitter: &mut Emitter, goal: Spot, target: ColumnRef, value: Value) {
    emitter.when(goal.exists, |builder| {
        builder.emit(Op::Scatter { combine: Combine::Max, target, row: goal.row, value })
    });
}

impl Row<'_, '_> {
    pub(super) fn claim_call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        claim: usize,
        call: ClaimCall,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let grid = self.planner.goals(claim);
        match call {
            ClaimCall::Claim | ClaimCall::Won => self.require_entity(name)?,
            _ if self.table != grid.table => {
                return Err(self.misplaced(name, &format!("the cells of `{}`", grid.name)));
            }
            _ => {}
        }
        if let ClaimCall::Claim = call {
            return self.make_claim(emitter, claim, arguments).map(|()| Vec::new());
        }
        let Some(round) = self.planner.rounds[claim].last() else {
            let error = Error::new(
                Code::SystemOrder,
                format!("`{name}` asks for an outcome, and no earlier system has made that claim"),
            );
            return Err(
                error.help("make the claim in one system, and read its outcome in a later one")
            );
        };
        self.uses.claims_read.insert(claim);
        Ok(match call {
            ClaimCall::Claimed => vec![row::any_set(emitter, &[round.best_lot.column])],
            ClaimCall::Winner => round
                .winner
                .iter()
                .flatten()
                .map(|word| emitter.emit(Op::Load(word.column)))
                .collect(),
            _ => {
                let (goal, _) = round.bid(emitter, self.table);
                vec![if goal.exists == Value::FALSE {
                    Value::FALSE
                } else {
                    round.has_won(emitter, goal)?
                }]
            }
        })
    }

    fn make_claim(
        &mut self,
        emitter: &mut Emitter,
        claim: usize,
        arguments: &[Value],
    ) -> Result<()> {
        let (grid, bid) = (self.planner.goals(claim), self.bids[&claim]);
        self.bids.insert(claim, Bid { is_made: true, ..bid });
        let (cell, priority) = arguments.split_at(grid.size.len());
        let spot = grid.locate(emitter, cell)?;
        let (goal, none) = (emitter.with_word(Binary::Add, spot.row, 1), emitter.word(0));
        let goal = emitter.select(spot.exists, goal, none);
        emitter.set(bid.goal, goal);
        let Some(ty) = self.planner.model.manifest.claims[claim].priority else { return Ok(()) };
        let mut priority = priority[0];
        if let Priority::F32 = ty {
            let is_nan = emitter.unary(Unary::IsNan, priority);
            emitter.fault_if(
                is_nan,
                FaultKind::NonFinite("the priority of a claim".into()),
                priority,
            );
            priority = emitter.unary(Unary::Flush, priority);
        }
        let ordered = emitter.call_scalar(&format!("order_{}", ty.type_name()), &[priority])?;
        emitter.set(bid.priority, ordered);
        Ok(())
    }

    /// The stores that keep the claims that the system has made.
    pub(super) fn close_bids(&mut self, emitter: &mut Emitter) -> Vec<(ColumnId, Value)> {
        let mut stores = Vec::new();
        for (claim, bid) in self.bids.iter().filter(|(_, bid)| bid.is_made) {
            let (name, declared) =
                self.planner.model.manifest.claims.get_index(*claim).expect("it was offered");
            let mut keep = |what: &str, variable| {
                let column = self.planner.scratch(self.table, format!("{what} in `{name}`"));
                stores.push((column, emitter.get(variable)));
                column
            };
            let (goal, priority) =
                (keep("goal", bid.goal), declared.priority.map(|_| keep("priority", bid.priority)));
            self.uses.bids.push((*claim, BidColumns { table: self.table, goal, priority }));
        }
        stores
    }
}

impl<'d> Planner<'d> {
    fn goals(&self, claim: usize) -> &'d Grid {
        let manifest = &self.model.manifest;
        &self.model.schema.grids[position(&manifest.grids, manifest.claims[claim].on.get_ref())
            .expect("names are checked")]
    }

    /// An empty bid for each claim that the model's code makes anywhere.
    pub(super) fn open_bids(&self, emitter: &mut Emitter) -> BTreeMap<usize, Bid> {
        let zero = emitter.word(0);
        let made = self.model.builtins.values().filter_map(|builtin| match builtin {
            Builtin::Claim(claim, ClaimCall::Claim) => Some(*claim),
            _ => None,
        });
        made.map(|claim| {
            (
                claim,
                Bid {
                    goal: emitter.variable(zero),
                    priority: emitter.variable(zero),
                    is_made: false,
                },
            )
        })
        .collect()
    }

    /// Adds one pass's claims to the open round, or to a new one.
    pub(super) fn enter(&mut self, claim: usize, bid: BidColumns) -> Result<()> {
        if let Some(round) = self.rounds[claim].last_mut().filter(|round| !round.is_settled) {
            round.bids.push(bid);
            return Ok(());
        }
        let (model, grid) = (self.model, self.goals(claim));
        let (name, declared) = model.manifest.claims.get_index(claim).expect("it was offered");
        let mut stream = self.streams.open("claim", name.get_ref(), model.manifest.at(name))?;
        stream.run = self.rounds[claim].len() as u32;
        let mut column =
            |what: &str| grid.column(self.scratch(grid.table, format!("{what} in `{name}`")));
        let round = Round {
            stream,
            bids: vec![bid],
            is_settled: false,
            best_lot: column("best lot"),
            best_priority: declared.priority.map(|_| column("best priority")),
            winner: model
                .builtins
                .contains_key(&format!("winner_{name}"))
                .then(|| ["winner", "winner+1"].map(column)),
        };
        self.rounds[claim].push(round);
        Ok(())
    }

    pub(super) fn settle(&mut self, claim: usize) -> Result<()> {
        let round = self.rounds[claim].last_mut().expect("a read needs a round");
        if std::mem::replace(&mut round.is_settled, true) {
            return Ok(());
        }
        let round = round.clone();
        if let Some(best) = round.best_priority {
            self.each_claimant(claim, &round, |emitter, goal, priority| {
                raise(emitter, goal, best, priority);
                Ok(())
            })?;
        }
        self.each_claimant(claim, &round, |emitter, mut goal, priority| {
            if let Some(best) = round.best_priority {
                let best = goal.gather(emitter, best, 0);
                let is_best = emitter.binary(Binary::Equal, best, priority);
                goal.exists = emitter.binary(Binary::Both, goal.exists, is_best);
            }
            let lot = round.lot(emitter)?;
            raise(emitter, goal, round.best_lot, lot);
            Ok(())
        })?;
        let Some(winner) = round.winner else { return Ok(()) };
        self.each_claimant(claim, &round, |emitter, goal, _| {
            let goal = Spot { exists: round.has_won(emitter, goal)?, ..goal };
            winner
                .into_iter()
                .zip(row::id(emitter))
                .for_each(|(target, word)| raise(emitter, goal, target, word));
            Ok(())
        })
    }

    fn each_claimant(
        &mut self,
        claim: usize,
        round: &Round,
        build: impl Fn(&mut Emitter, Spot, Value) -> Result<()>,
    ) -> Result<()> {
        let (name, _) = self.model.manifest.claims.get_index(claim).expect("it was offered");
        let tables: BTreeSet<TableId> = round.bids.iter().map(|bid| bid.table).collect();
        tables.into_iter().try_for_each(|table| {
            self.engine_pass(format!("settling the claim `{name}`"), table, |_, emitter| {
                let (goal, priority) = round.bid(emitter, table);
                build(emitter, goal, priority)
            })
        })
    }

    /// Ends every round. Clearing comes last in a tick, where it can fuse with the last reader.
    pub(super) fn clear_claims(&mut self) -> Result<()> {
        let rounds: Vec<Round> = self
            .rounds
            .iter_mut()
            .flat_map(std::mem::take)
            .filter(|round| round.is_settled)
            .collect();
        rounds.into_iter().try_for_each(|round| {
            self.engine_pass("clearing claims", round.best_lot.table, |_, emitter| {
                let value = emitter.word(0);
                for cleared in [round.best_lot]
                    .into_iter()
                    .chain(round.best_priority)
                    .chain(round.winner.into_iter().flatten())
                {
                    emitter.emit(Op::Store { column: cleared.column, value });
                }
                Ok(())
            })
        })
    }
}
