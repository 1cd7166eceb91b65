//! Claims and pairings. Each claimant scatters its lot to its goal, and the largest lot wins.
//! A proposal to pair goes to both entities, and must win at both.
//!
//! Claims gather into a *round* until a system asks for the outcome, which settles the round.
//! A claim after that begins the next one.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, FaultKind, Op, TableId, Unary, Value};
use myriad_kernel::{Code, Emitter, Error, Function, Result, Variable};

use super::Planner;
use super::row::{self, Row};
use super::streams::Stream;
use crate::model::builtins::{Builtin, ClaimCall};
use crate::model::grid::Grid;
use crate::model::manifest::{Contest, Priority, position};
use crate::model::schema::Role;

/// A goal of zero is no call, which is also all that a newborn's scratch holds.
const NOWHERE: u32 = 1;
pub(super) const FIRST_GOAL: u32 = 2;

/// A row's claim while its system runs. A later call replaces an earlier one.
#[derive(Clone, Copy)]
pub(super) struct Bid {
    /// The goal's row or slot, plus [`FIRST_GOAL`].
    goal: Variable,
    generation: Variable,
    priority: Variable,
}

/// Where one pass leaves its claims.
#[derive(Clone, Copy)]
pub(super) struct BidColumns {
    pub table: TableId,
    pub goal: ColumnId,
    pub generation: Option<ColumnId>,
    pub priority: Option<ColumnId>,
}

/// What is contested.
#[derive(Clone, Copy)]
pub(super) enum Goals<'d> {
    Cells(&'d Grid),
    /// The entities of a kind or tag.
    Entities(&'d str),
    Partners,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Open,
    Settled,
    /// Its outcome is gone.
    Over,
}

#[derive(Clone)]
pub(super) struct Round {
    pub stream: Stream,
    pub stage: Stage,
    pub bids: Vec<BidColumns>,
    /// Columns of the grid, which are zero until the round is settled, or else of the directory.
    pub best_lot: ColumnRef,
    pub best_priority: Option<ColumnRef>,
    pub winner: Option<[ColumnRef; 2]>,
    /// Slots are used again, so in a contest for entities each keeps its own outcome: whether
    /// its claim won, and who won it.
    pub outcomes: BTreeMap<TableId, (ColumnId, [ColumnId; 2])>,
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
        let goals = self.planner.goals(claim);
        match (call, goals) {
            (ClaimCall::Claimed | ClaimCall::Winner, Goals::Cells(grid))
                if self.table == grid.table => {}
            (ClaimCall::Claimed | ClaimCall::Winner, Goals::Cells(grid)) => {
                return Err(self.misplaced(name, &format!("the cells of `{}`", grid.name)));
            }
            _ => self.require_entity(name)?,
        }
        if let ClaimCall::Claim { .. } = call {
            return self.make_claim(emitter, claim, arguments).map(|()| Vec::new());
        }
        let Some(round) =
            self.planner.rounds[claim].last().filter(|round| round.stage != Stage::Over)
        else {
            let error = Error::new(
                Code::SystemOrder,
                format!("`{name}` asks for an outcome, and no such contest is open here"),
            );
            return Err(error.help("claim in one system and read the outcome in a later one; a contest made in a repeat lasts for one round of it"));
        };
        self.uses.claims_read.insert(claim);
        let mut load =
            |column: Option<ColumnId>| emitter.emit(column.map_or(Op::Word(0), Op::Load));
        let outcome = round.outcomes.get(&self.table);
        let word = match (call, goals) {
            (ClaimCall::Winner, Goals::Cells(_)) => {
                return Ok(round
                    .winner
                    .iter()
                    .flatten()
                    .map(|word| load(Some(word.column)))
                    .collect());
            }
            (ClaimCall::Winner, _) => {
                return Ok([0, 1].map(|word| load(outcome.map(|(_, winner)| winner[word]))).into());
            }
            (ClaimCall::Claimed, Goals::Cells(_)) => load(Some(round.best_lot.column)),
            (ClaimCall::Claimed, _) => load(outcome.map(|(_, winner)| winner[1])),
            (_, Goals::Cells(_)) => return Ok(vec![round.won_cell(emitter, self.table)?]),
            _ => load(outcome.map(|(won, _)| *won)),
        };
        Ok(vec![emitter.word_to_bool(word)])
    }

    /// The tables that claimed cells, if `id` is the winner of this row's cell.
    pub(super) fn claimants_if_winner(
        &self,
        emitter: &Emitter,
        id: [Value; 2],
    ) -> Option<Vec<TableId>> {
        let is_word = |(own, word): (&ColumnRef, Value)| {
            own.table == self.table && emitter.inst(word).op == Op::Load(own.column)
        };
        let mut rounds = self.planner.rounds.iter().filter_map(|rounds| rounds.last());
        let round =
            rounds.find(|round| round.winner.is_some_and(|own| own.iter().zip(id).all(is_word)))?;
        Some(round.bids.iter().map(|bid| bid.table).collect())
    }

    fn make_claim(
        &mut self,
        emitter: &mut Emitter,
        claim: usize,
        arguments: &[Value],
    ) -> Result<()> {
        let bid = self.bids[&claim];
        let (row, exists) = match self.planner.goals(claim) {
            Goals::Cells(grid) => grid
                .locate(emitter, &arguments[..grid.size.len()])
                .map(|spot| (spot.row, spot.exists))?,
            _ => {
                emitter.set(bid.generation, arguments[1]);
                (arguments[0], emitter.word_to_bool(arguments[1]))
            }
        };
        let (goal, none) = (emitter.with_word(Binary::Add, row, FIRST_GOAL), emitter.word(NOWHERE));
        let goal = emitter.select(exists, goal, none);
        emitter.set(bid.goal, goal);
        let Some(ty) = self.planner.contest(claim).priority else { return Ok(()) };
        let mut priority = arguments[arguments.len() - 1];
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
    pub(super) fn close_bids(&mut self, emitter: &Emitter) -> Vec<(ColumnId, Value)> {
        let mut stores = Vec::new();
        for (claim, bid) in &self.bids {
            let (contest, is_for_cells) = (
                self.planner.contest(*claim),
                matches!(self.planner.goals(*claim), Goals::Cells(_)),
            );
            let mut keep = |what: &str, variable| {
                let column =
                    self.planner.scratch(self.table, format!("{what} in `{}`", contest.name));
                stores.push((column, emitter.get(variable)));
                column
            };
            let (goal, generation) =
                (keep("goal", bid.goal), (!is_for_cells).then(|| keep("goal+1", bid.generation)));
            let priority = contest.priority.map(|_| keep("priority", bid.priority));
            self.uses
                .bids
                .push((*claim, BidColumns { table: self.table, goal, generation, priority }));
        }
        stores
    }
}

impl<'d> Planner<'d> {
    pub(super) fn contest(&self, claim: usize) -> Contest<'d> {
        self.model.manifest.contests().nth(claim).expect("it was offered")
    }

    pub(super) fn goals(&self, claim: usize) -> Goals<'d> {
        let Some(on) = self.contest(claim).on else { return Goals::Partners };
        position(&self.model.manifest.grids, on.get_ref())
            .map_or(Goals::Entities(on.get_ref()), |grid| {
                Goals::Cells(&self.model.schema.grids[grid])
            })
    }

    /// The calls about contests that a function can make, whatever its constants say.
    pub(super) fn claim_calls(
        &self,
        function: &Function,
    ) -> impl Iterator<Item = (usize, ClaimCall)> + use<'d> {
        let model = self.model;
        model.program.builtins_called(function).into_iter().filter_map(|name| {
            match model.builtins[name] {
                Builtin::Claim(claim, call) => Some((claim, call)),
                _ => None,
            }
        })
    }

    /// An empty bid for each claim that a function can make.
    pub(super) fn open_bids(
        &self,
        emitter: &mut Emitter,
        function: &Function,
    ) -> BTreeMap<usize, Bid> {
        let zero = emitter.word(0);
        let bid = |(claim, _)| {
            let [goal, generation, priority] = [(); 3].map(|()| emitter.variable(zero));
            (claim, Bid { goal, generation, priority })
        };
        let made =
            self.claim_calls(function).filter(|(_, call)| matches!(call, ClaimCall::Claim { .. }));
        made.collect::<BTreeMap<_, _>>().into_iter().map(bid).collect()
    }

    /// Adds one pass's claims to the open round, or to a new one.
    pub(super) fn enter(&mut self, claim: usize, bid: BidColumns) -> Result<()> {
        let mut round = match self.rounds[claim].pop_if(|round| round.stage == Stage::Open) {
            Some(round) => round,
            None => self.open_round(claim)?,
        };
        round.bids.push(bid);
        let schema = &self.model.schema;
        let concerned: Vec<TableId> = match self.goals(claim) {
            Goals::Cells(_) => Vec::new(),
            Goals::Entities(label) => schema.holders(label).chain([bid.table]).collect(),
            Goals::Partners => schema.entity_tables().collect(),
        };
        for table in concerned {
            round.outcomes.entry(table).or_insert_with(|| {
                (
                    self.scratch(table, "won"),
                    ["winner", "winner+1"].map(|name| self.scratch(table, name)),
                )
            });
        }
        self.rounds[claim].push(round);
        Ok(())
    }

    fn open_round(&mut self, claim: usize) -> Result<Round> {
        let (model, contest, goals) = (self.model, self.contest(claim), self.goals(claim));
        let name = contest.name;
        let stream = self.streams.open(
            if contest.on.is_some() { "claim" } else { "pair" },
            name.get_ref(),
            model.manifest.at(name),
        )?;
        let stream = stream.of_round(self.rounds[claim].len() as u32, self.rounds_done);
        let (table, needs_winner) = match goals {
            Goals::Cells(grid) => {
                (grid.table, model.builtins.contains_key(&format!("winner_{name}")))
            }
            _ => (model.schema.table_of(Role::Directory), true),
        };
        let mut column = |what: &str| ColumnRef {
            table,
            column: self.scratch(table, format!("{what} in `{name}`")),
        };
        Ok(Round {
            stream,
            stage: Stage::Open,
            bids: Vec::new(),
            best_lot: column("best lot"),
            best_priority: contest.priority.map(|_| column("best priority")),
            winner: needs_winner.then(|| ["winner", "winner+1"].map(column)),
            outcomes: BTreeMap::new(),
        })
    }
}

impl Round {
    /// The columns of the goals.
    pub fn columns(&self) -> Vec<ColumnRef> {
        [self.best_lot]
            .into_iter()
            .chain(self.best_priority)
            .chain(self.winner.into_iter().flatten())
            .collect()
    }

    pub fn lot(&self, emitter: &mut Emitter) -> Result<Value> {
        let [slot, _] = row::id(emitter);
        self.stream.lot(emitter, slot)
    }
}
