//! Random histories, against a ledger of plain maps that is copied whole for each commit.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use myriad_ledger::{Code, Draft, Fact, Key, Ledger, Resource, Right, Root, Standing};

use crate::support::*;

const TOPICS: [&str; 2] = ["age", "mass"];
const SUBJECTS: u64 = 40;

type Topic = &'static str;
type Facts = BTreeMap<(Topic, Standing, u64), u8>;

/// In the order in which they apply.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// To the warden.
    Grant(Vec<Right>),
    Fence(u64),
    Mint(u64),
    Spend(u64),
    Retract(Standing, u64, u8),
    Assert(Standing, u64, u8),
}

#[derive(Debug)]
struct Attempt {
    is_warden: bool,
    key: u16,
    topic: Topic,
    token: Option<u64>,
    effects: Vec<Effect>,
}

#[derive(Clone, Default)]
struct Naive {
    facts: Facts,
    /// Who spent each.
    resources: BTreeMap<(Topic, u64), Option<u64>>,
    warden: BTreeMap<Topic, Vec<Right>>,
    /// The token, and whether the warden has it.
    fences: BTreeMap<Topic, (u64, bool)>,
    keys: BTreeSet<(bool, u16)>,
}

fn require(holds: bool, code: Code) -> Result<(), Code> {
    holds.then_some(()).ok_or(code)
}

impl Naive {
    fn token(&self, topic: Topic) -> u64 {
        self.fences.get(topic).map_or(0, |fence| fence.0)
    }

    fn admit(&self, attempt: &Attempt) -> Result<(), Code> {
        let Attempt { is_warden, key, topic, token, ref effects } = *attempt;
        require(!self.keys.contains(&(is_warden, key)), Code::LedgerKeyReused)?;
        let claim = |standing| [Right::Assert, Right::Predict, Right::Simulate][standing as usize];
        let mut needed = effects.iter().flat_map(|effect| match effect {
            Effect::Grant(rights) => [&rights[..], &[Right::Grant]].concat(),
            Effect::Fence(_) => vec![Right::Fence],
            Effect::Mint(_) => vec![Right::Mint],
            Effect::Spend(_) => vec![Right::Spend],
            Effect::Retract(standing, ..) => vec![Right::Retract, claim(*standing)],
            Effect::Assert(standing, ..) => vec![claim(*standing)],
        });
        let has = |right| self.warden.get(topic).is_some_and(|rights| rights.contains(&right));
        require(!is_warden || needed.all(has), Code::LedgerCapability)?;
        let fence = self.fences.get(topic).copied();
        require(token.is_none_or(|token| fence == Some((token, is_warden))), Code::LedgerFence)?;
        let is_free = match effects.iter().find(|effect| !matches!(effect, Effect::Grant(_))) {
            Some(Effect::Fence(next)) => *next == self.token(topic) + 1,
            Some(_) => fence.is_none() || token.is_some(),
            None => true,
        };
        require(is_free, Code::LedgerFence)
    }

    fn after(&self, attempt: &Attempt) -> Result<Self, Code> {
        self.admit(attempt)?;
        let (mut next, topic) = (self.clone(), attempt.topic);
        next.keys.insert((attempt.is_warden, attempt.key));
        for effect in attempt.effects.iter().cloned() {
            match effect {
                Effect::Grant(rights) => _ = next.warden.insert(topic, rights),
                Effect::Fence(token) => _ = next.fences.insert(topic, (token, attempt.is_warden)),
                Effect::Mint(serial) => {
                    require(
                        next.resources.insert((topic, serial), None).is_none(),
                        Code::LedgerResource,
                    )?;
                }
                Effect::Spend(serial) => {
                    let spender =
                        next.resources.get_mut(&(topic, serial)).ok_or(Code::LedgerResource)?;
                    require(
                        spender.replace(next.keys.len() as u64).is_none(),
                        Code::LedgerDoubleSpend,
                    )?;
                }
                Effect::Retract(standing, subject, value) => {
                    let old = next.facts.remove(&(topic, standing, subject));
                    require(old == Some(value), Code::LedgerConflict)?;
                }
                Effect::Assert(standing, subject, value) => {
                    let old = next.facts.insert((topic, standing, subject), value);
                    require(old.is_none(), Code::LedgerConflict)?;
                }
            }
        }
        Ok(next)
    }

    /// Mostly right, so that histories get somewhere.
    fn attempt(&self, random: &mut Rng) -> Attempt {
        let (topic, mut effects) = (TOPICS[random.usize(..2)], Vec::new());
        let rights = Right::ALL.into_iter().filter(|_| random.u8(..8) > 0).collect();
        let next_token = self.token(topic) + random.u64(..3);
        let (minted, spent) = (random.u64(..SUBJECTS), random.u64(..SUBJECTS));
        let rare = [
            Effect::Grant(rights),
            Effect::Fence(next_token),
            Effect::Mint(minted),
            Effect::Spend(spent),
        ];
        effects.extend(rare.into_iter().filter(|_| random.u8(..7) == 0));
        let subjects = BTreeSet::from_iter((0..random.u8(1..12)).map(|_| random.u64(..SUBJECTS)));
        for subject in subjects {
            let standing = Standing::ALL[random.usize(..3)];
            let held = self.facts.get(&(topic, standing, subject)).copied();
            let believed = if random.u8(..40) == 0 { random.bool().then_some(0) } else { held };
            effects.extend(believed.map(|value| Effect::Retract(standing, subject, value)));
            if believed.is_none() || random.bool() {
                effects.push(Effect::Assert(standing, subject, random.u8(..3)));
            }
        }
        effects.sort();
        let fence = self.fences.get(topic).copied().filter(|_| random.u8(..10) > 0);
        let is_warden = fence.map_or(random.bool(), |fence| fence.1 ^ (random.u8(..10) == 0));
        let token = fence.map(|fence| fence.0 - u64::from(random.u8(..20) == 0));
        Attempt { is_warden, key: random.u16(..2000), topic, token, effects }
    }

    fn assert_same(&self, ledger: &Ledger) {
        assert_eq!(facts_of(ledger), self.facts);
        for topic in TOPICS {
            for serial in 0..SUBJECTS {
                let spent_by = self.resources.get(&(topic, serial)).copied();
                let expected = spent_by.map(|spent_by| Resource { description: b"", spent_by });
                assert_eq!(ledger.resource(topic, serial), expected);
            }
            let fence = ledger.fence(topic).map(|own| (own.token, own.holder == warden().actor()));
            assert_eq!(fence, self.fences.get(topic).copied());
        }
    }
}

fn facts_of(ledger: &Ledger) -> Facts {
    let shelves = TOPICS.into_iter().flat_map(|topic| Standing::ALL.map(|own| (topic, own)));
    let facts = shelves.flat_map(|(topic, standing)| {
        ledger
            .facts(topic, standing)
            .map(move |fact| ((topic, standing, fact.subject), fact.value[0]))
    });
    facts.collect()
}

fn try_it(ledger: &mut Ledger, attempt: &Attempt, random: &mut Rng) -> Result<(), Code> {
    let (mut draft, mut effects, topic) = (Draft::new(), attempt.effects.clone(), attempt.topic);
    random.shuffle(&mut effects);
    for effect in effects {
        match effect {
            Effect::Grant(rights) => draft.grant(topic, warden().actor(), &rights),
            Effect::Fence(token) => draft.take_fence(topic, token),
            Effect::Mint(serial) => draft.mint(topic, serial, b""),
            Effect::Spend(serial) => draft.spend(topic, serial),
            Effect::Retract(standing, subject, value) => {
                draft.retract(Fact { topic, standing, subject, value: &[value] })
            }
            Effect::Assert(standing, subject, value) => {
                draft.assert(Fact { topic, standing, subject, value: &[value] })
            }
        };
    }
    let proposal = draft.seal().unwrap();
    let mut terms = ledger.terms(&attempt.key.to_string(), &proposal);
    terms.fences.extend(attempt.token.map(|token| (topic.into(), token)));
    let key: Key = if attempt.is_warden { warden() } else { founder() };
    ledger.commit(&key.sign(terms).unwrap(), &proposal).map(drop).map_err(|error| error.code())
}

fn assert_rolls_back(ledger: &Ledger, root: Root, facts: &Facts) {
    let (mut ledger, mut draft) = (ledger.clone(), Draft::new());
    let tokens = TOPICS.map(|topic| (topic, ledger.fence(topic).map_or(1, |own| own.token + 1)));
    tokens.iter().for_each(|(topic, token)| _ = draft.take_fence(topic, *token));
    for (key, proposal) in
        [("take", draft.seal().unwrap()), ("undo", ledger.rollback(root).unwrap())]
    {
        let mut terms = ledger.terms(key, &proposal);
        if key == "undo" {
            terms.fences.extend(tokens.map(|(topic, token)| (topic.into(), token)));
        }
        ledger.commit(&founder().sign(terms).unwrap(), &proposal).unwrap();
    }
    assert_eq!((ledger.root(), &facts_of(&ledger)), (root, facts));
}

#[test]
fn the_ledger_agrees_with_a_naive_one() {
    let mut outcomes = HashMap::new();
    for seed in 0..40 {
        let (mut random, mut ledger, mut naive) =
            (Rng::with_seed(seed), meadow(), Naive::default());
        let mut roots = BTreeMap::from([(ledger.root(), Facts::new())]);
        for _ in 0..400 {
            let attempt = naive.attempt(&mut random);
            let expected = naive.after(&attempt).map(|next| naive = next);
            assert_eq!(
                try_it(&mut ledger, &attempt, &mut random),
                expected,
                "seed {seed}: {attempt:?}"
            );
            naive.assert_same(&ledger);
            assert_eq!(*roots.entry(ledger.root()).or_insert(naive.facts.clone()), naive.facts);
            *outcomes.entry(expected).or_insert(0) += 1;
        }
        naive.assert_same(&Ledger::from_bytes(&ledger.to_bytes()).unwrap());
        for (root, facts) in roots.iter().filter(|(root, _)| **root != ledger.root()).take(5) {
            assert_rolls_back(&ledger, *root, facts);
        }
    }
    // Success, and six kinds of refusal.
    assert!(outcomes.len() == 7 && outcomes.values().all(|count| *count > 20), "{outcomes:?}");
}
