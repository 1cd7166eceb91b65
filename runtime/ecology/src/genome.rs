//! A genome is a recipe of genes, enzymes and a body, which compiles to a phenotype.

use myriad::Result;
use myriad::ecs::Record;
use myriad::recipe::{
    Adapter, Arity, Audience, Compiler, Diagnostic, Diagnostics, Edge, Encoder, Fragment, Graph,
    Kind, Limits, Member, Node, Plan, Recipe, Registry, Request, Type, Unit, Value,
};

/// How many numbers a genome has.
pub const LOCI: usize = GENES * LOCI_PER_GENE + TRAITS.len();
const GENES: usize = 4;
/// A weight for each gene, a sensitivity, and the investment in its enzyme.
const LOCI_PER_GENE: usize = GENES + 2;
const TRAITS: [&str; 6] = ["diet", "maturity", "gain", "learning", "conformity", "threshold"];
const AXES: [&str; GENES] = ["x", "y", "z", "w"];
/// What a body can invest in all its enzymes together.
const MOST_INVESTMENT: f64 = 2.4;
/// The rate of each enzyme's reaction, at the greatest investment.
const GREATEST_RATES: [f64; GENES] = [0.6, 0.6, 0.3, 0.02];
const UPKEEP_PER_INVESTMENT: f64 = 8.0;
const APPETITE: f64 = 200.0;

/// What an organism is: a number from 0 to 1 at each locus.
#[derive(Clone, Debug, PartialEq)]
pub struct Genome(pub [f32; LOCI]);

/// The numbers that kernels read, each under its path in the WGSL struct `Phenotype`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Phenotype(pub Vec<(String, f32)>);

/// Compiles one genome after another, and builds only the nodes in which they differ.
pub struct GenomeCompiler {
    registry: Registry,
    compiler: Compiler<Development>,
}

impl Genome {
    /// From a record whose field at `path` is a `Solution`.
    pub fn of(record: &Record, path: &str) -> Result<Self> {
        let mut genome = Self([0.0; LOCI]);
        for (locus, gene) in genome.0.iter_mut().enumerate() {
            *gene = record.get(&format!("{path}genes[{locus}]"))? as f32;
        }
        Ok(genome)
    }

    /// The same record, with this genome there.
    pub fn put(&self, record: Record, path: &str) -> Result<Record> {
        let mut genes = self.0.iter().enumerate();
        genes.try_fold(record, |record, (locus, gene)| {
            record.with(&format!("{path}genes[{locus}]"), *gene)
        })
    }

    fn investments(&mut self) -> impl Iterator<Item = &mut f32> {
        self.0.iter_mut().skip(LOCI_PER_GENE - 1).step_by(LOCI_PER_GENE).take(GENES)
    }

    /// The nearest genome that invests no more than a body can.
    pub fn repaired(&self) -> Self {
        let mut repaired = self.clone();
        let total: f64 = repaired.investments().map(|own| f64::from(*own)).sum();
        // A little to spare, so that rounding cannot take it past again.
        let factor = (0.999 * MOST_INVESTMENT / total).min(1.0);
        repaired.investments().for_each(|own| *own = (f64::from(*own) * factor) as f32);
        repaired
    }

    /// Where it falls in an archive, from 0 to 1 on each axis: by its diet, and by its pace of life.
    pub fn measures(&self) -> [f32; 2] {
        [0, 1].map(|at| self.0[GENES * LOCI_PER_GENE + at])
    }

    fn recipe(&self) -> Recipe {
        let mut recipe = Recipe { schema: "genome".into(), version: 1, ..Recipe::default() };
        let loci = self.0.map(f64::from);
        let (genes, traits) = loci.split_at(GENES * LOCI_PER_GENE);
        for (number, loci) in (0..).zip(genes.chunks(LOCI_PER_GENE)) {
            let [gene, enzyme] = ["gene", "enzyme"].map(|kind| format!("{kind}{number}"));
            recipe.nodes.extend([
                Node::new(&gene, "gene")
                    .with("number", number)
                    .with("weights", loci[..GENES].to_vec())
                    .with("sensitivity", loci[GENES]),
                Node::new(&enzyme, "enzyme")
                    .with("number", number)
                    .with("investment", loci[GENES + 1]),
            ]);
            recipe.edges.extend([
                Edge { from: Member::new(gene, "expression"), to: Member::new(&enzyme, "gene") },
                Edge { from: Member::new(enzyme, "catalyst"), to: Member::new("body", "enzymes") },
            ]);
        }
        let body = TRAITS
            .iter()
            .zip(traits)
            .fold(Node::new("body", "body"), |body, (name, value)| body.with(name, *value));
        recipe.nodes.push(body);
        recipe
    }
}

impl Phenotype {
    /// The numbers of a record of the content `Phenotype`.
    pub fn of(record: &Record) -> Result<Self> {
        let number = |(path, _): (&str, _)| Ok((path.into(), record.get(path)? as f32));
        record.fields().map(number).collect::<Result<_>>().map(Self)
    }

    /// The same record, with these numbers.
    pub fn put(&self, record: Record) -> Result<Record> {
        self.0.iter().try_fold(record, |record, (path, value)| record.with(path, *value))
    }
}

impl Default for GenomeCompiler {
    fn default() -> Self {
        let (share, number) = (|| Type::Number(0.0..=1.0), || Type::Integer(0..=GENES as i64 - 1));
        let kinds = [
            Kind::new("gene")
                .parameter("number", number())
                .parameter("weights", Type::Vector(GENES, 0.0..=1.0))
                .parameter("sensitivity", share())
                .output("expression", "expression"),
            Kind::new("enzyme")
                .parameter("number", number())
                .parameter("investment", share())
                .input("gene", "expression", Arity::One)
                .output("catalyst", "catalyst"),
            TRAITS
                .iter()
                .fold(Kind::new("body"), |body, name| body.parameter(name, share()))
                .input("enzymes", "catalyst", Arity::AtLeastOne),
        ];
        let registry = Registry::new("genome", 1, kinds, []).expect("the kinds are valid");
        Self { registry, compiler: Compiler::new(Development) }
    }
}

impl GenomeCompiler {
    /// A genome's phenotype, and the canonical text of its recipe.
    pub fn compile(&mut self, genome: &Genome) -> Result<(Phenotype, String), Diagnostics> {
        let graph = Graph::check(&genome.recipe(), &self.registry, &Limits::default())?;
        let request = Request { is_parallel: false, ..Request::new(Audience::Private) };
        Ok((self.compiler.compile(&graph, &request)?.output.clone(), graph.whole().to_string()))
    }
}

/// The canonical text of the recipe by which a strain's genomes are varied.
pub(crate) fn factory_recipe(variation: &Record) -> Result<String> {
    let (mut node, mut kind) = (Node::new("variation", "variation"), Kind::new("variation"));
    for name in ["rate", "spread", "crossover"] {
        (node, kind) =
            (node.with(name, variation.get(name)?), kind.parameter(name, Type::Number(0.0..=1.0)));
    }
    let recipe =
        Recipe { schema: "factory".into(), version: 1, nodes: vec![node], ..Recipe::default() };
    let graph = Registry::new("factory", 1, [kind], [])
        .and_then(|registry| Graph::check(&recipe, &registry, &Limits::default()));
    graph.map(|graph| graph.whole().to_string()).map_err(|found| refusal(&found))
}

pub(crate) fn refusal(found: &Diagnostics) -> myriad::Error {
    myriad::Error::new(myriad::Code::Recipe, found[0].to_string())
        .help("keep every gene of a founder from 0 to 1")
}

struct Development;

impl Fragment for Phenotype {
    fn encode(&self, encoder: &mut Encoder) {
        self.0.iter().for_each(|(path, value)| _ = encoder.text(path).long(value.to_bits().into()));
    }
}

impl Adapter for Development {
    type Fragment = Phenotype;
    type Output = Phenotype;

    fn identity(&self) -> (&str, u32) {
        ("development", 1)
    }

    fn compile(&self, unit: Unit<Phenotype>) -> Result<Phenotype, Diagnostic> {
        let number = |name| unit.parameter(name).and_then(Value::as_number).unwrap_or_default();
        let own = number("number") as usize;
        let numbers: Vec<(String, f64)> = match (unit.kind(), unit.parameter("weights")) {
            (_, Some(Value::Vector(weights))) => {
                let weights = weights.iter().enumerate().map(|(other, weight)| {
                    (format!("network.weights[{own}][{other}]"), 4.0 * weight - 2.0)
                });
                weights
                    .chain([(
                        format!("network.sensitivity[{own}]"),
                        16.0 * number("sensitivity") - 8.0,
                    )])
                    .collect()
            }
            ("enzyme", _) => vec![
                (format!("costs.{}", AXES[own]), UPKEEP_PER_INVESTMENT * number("investment")),
                (format!("rates.{}", AXES[own]), GREATEST_RATES[own] * number("investment")),
            ],
            _ => {
                let upkeep: f64 =
                    unit.inputs("enzymes").map(|(.., enzyme)| f64::from(enzyme.0[0].1)).sum();
                if upkeep > UPKEEP_PER_INVESTMENT * MOST_INVESTMENT {
                    return Err(unit.refusal(
                        "inputs",
                        format!("its enzymes take more than {MOST_INVESTMENT} in all"),
                    ));
                }
                let body = [
                    ("appetite.x", APPETITE * (0.1 + 0.8 * number("diet"))),
                    ("appetite.y", APPETITE * (0.9 - 0.8 * number("diet"))),
                    ("maturity", 100.0 + 300.0 * number("maturity")),
                    ("gain", 0.8 * number("gain")),
                    ("learning", 0.5 * number("learning")),
                    ("conformity", number("conformity")),
                    ("threshold", 1.0 + 9.0 * number("threshold")),
                ];
                body.map(|(path, value)| (path.into(), value)).into()
            }
        };
        Ok(Phenotype(numbers.into_iter().map(|(path, value)| (path, value as f32)).collect()))
    }

    fn link(&self, plan: &Plan<Phenotype>) -> Result<Phenotype, Diagnostics> {
        Ok(Phenotype(plan.fragments().flat_map(|(_, own)| own.0.clone()).collect()))
    }
}
