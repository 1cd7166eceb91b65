//! Compiles a model again and again as it is edited. Its declarations and systems are the nodes of a
//! recipe, so an edit is known by what it reaches, and a failure leaves the last good model.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use myriad_kernel::{Error, Result, outline};
use myriad_recipe::{
    Adapter, Arity, Audience, Code, Compiler, Diagnostic, Diagnostics, Edge, Evidence, Graph, Kind,
    Limits, Member, Node, Plan, Recipe, Registry, Request, Type, Unit, Value,
};

use super::Model;
use crate::model::ModelFiles;

const SCHEMA: &str = "model";
/// The sections of a manifest on which no system's code depends.
const APART: [&str; 6] = ["systems", "params", "metrics", "view", "name", "description"];

/// Compiles successive versions of one model.
///
/// ```
/// use myriad_world::{ModelCompiler, ModelFiles};
///
/// let manifest = "resources.Tank = {}\nsystems = [{ name = 'fill' }, { name = 'drain' }]";
/// let code = "struct Tank { level: f32 }
///     fn inflow() -> f32 { return 2.0; }
///     fn fill(tank: ptr<function, Tank>) { tank.level += inflow(); }
///     fn drain(tank: ptr<function, Tank>) { tank.level *= 0.9; }";
/// let mut compiler = ModelCompiler::default();
/// compiler.compile(ModelFiles::from_text(manifest, code))?;
/// compiler.compile(ModelFiles::from_text(manifest, &code.replace("2.0", "3.0")))?;
/// assert_eq!(compiler.changed_systems(), ["fill"]);
/// # Ok::<(), myriad_kernel::Error>(())
/// ```
pub struct ModelCompiler {
    recipes: Compiler<Linker>,
    changed: Vec<String>,
}

/// The files that are being compiled, or why they were refused.
struct Linker(Mutex<Result<ModelFiles>>);

impl Adapter for Linker {
    /// A hash of a node's text, and of all that it uses.
    type Fragment = Vec<u8>;
    type Output = Model;

    fn identity(&self) -> (&str, u32) {
        (SCHEMA, 1)
    }

    fn compile(&self, unit: Unit<Vec<u8>>) -> Result<Vec<u8>, Diagnostic> {
        let mut hasher = blake3::Hasher::new();
        hasher
            .update(unit.parameter("text").and_then(Value::as_text).unwrap_or_default().as_bytes());
        unit.inputs("uses").for_each(|(.., used)| _ = hasher.update(used));
        Ok(hasher.finalize().as_bytes().into())
    }

    fn link(&self, _: &Plan<Vec<u8>>) -> Result<Model, Diagnostics> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slot.clone().and_then(Model::from_files).map_err(|error| {
            let refusal = Diagnostic::new(Code::Adapter, "", error.message());
            *slot = Err(error);
            refusal.into()
        })
    }
}

impl Default for ModelCompiler {
    fn default() -> Self {
        let linker = Linker(Err(Error::internal("nothing is being compiled")).into());
        Self { recipes: Compiler::new(linker), changed: Vec::new() }
    }
}

impl ModelCompiler {
    /// Checks and plans the next version. After an error the last good one stays.
    pub fn compile(&mut self, files: ModelFiles) -> Result<Model> {
        let files = files.with_includes()?;
        let graph = recipe_of(&files)
            .and_then(|recipe| Graph::check(&recipe, &registry(), &Limits::default()).ok());
        // Text that makes no graph has a mistake, which the model's own checks can point to.
        let Some(graph) = graph else { return Model::from_files(files) };
        let before = self.recipes.last_good(Audience::Private).cloned();
        *self.recipes.adapter().0.lock().unwrap_or_else(PoisonError::into_inner) = Ok(files);
        // Outside a runtime's threads, rayon would start a pool of its own.
        let is_parallel = rayon::current_thread_index().is_some();
        let published = self
            .recipes
            .compile(&graph, &Request { is_parallel, ..Request::new(Audience::Private) });
        let published = published.map_err(|found| {
            let slot = self.recipes.adapter().0.lock().unwrap_or_else(PoisonError::into_inner);
            slot.clone().err().unwrap_or_else(|| Error::internal(found[0].to_string()))
        })?;
        let is_new = |name: &&str| {
            let id = node_id("system", name);
            before.as_ref().and_then(|own| own.plan.fragment(&id)) != published.plan.fragment(&id)
        };
        self.changed = published.output.system_names().filter(is_new).map(Into::into).collect();
        Ok(published.output.clone())
    }

    /// The last version that compiled.
    pub fn last_good(&self) -> Option<&Model> {
        self.recipes.last_good(Audience::Private).map(|published| &published.output)
    }

    /// The systems that the edit to that version reached. Comments and layout reach none.
    pub fn changed_systems(&self) -> &[String] {
        &self.changed
    }

    /// What the last compile did.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.recipes.evidence(Audience::Private)
    }
}

fn registry() -> Registry {
    let kind = |name| {
        Kind::new(name)
            .parameter("text", Type::Text)
            .input("uses", "code", Arity::Any)
            .output("code", "code")
    };
    Registry::new(SCHEMA, 1, ["schema", "settings", "declaration", "system"].map(kind), [])
        .expect("the kinds are valid")
}

/// A model's names may be long, and need not be ASCII.
fn node_id(kind: &str, name: &str) -> String {
    format!("{kind}_{}", &blake3::hash(name.as_bytes()).to_hex()[..32])
}

fn recipe_of(files: &ModelFiles) -> Option<Recipe> {
    let mut recipe = Recipe { schema: SCHEMA.into(), version: 1, ..Recipe::default() };
    let mut add = |kind: &str, name: &str, text: &str, uses: Vec<String>| {
        let id = node_id(kind, name);
        let edge = |used| Edge { from: Member::new(used, "code"), to: Member::new(&id, "uses") };
        recipe.edges.extend(uses.into_iter().map(edge));
        recipe.nodes.push(
            Node::new(id, kind).with("text", blake3::hash(text.as_bytes()).to_hex().as_str()),
        );
    };
    let declarations = outline(&files.code).ok()?;
    let by_name = BTreeMap::from_iter(declarations.iter().map(|own| (own.name, own)));
    for declaration in &declarations {
        let uses = declaration.uses.iter().map(|used| node_id("declaration", used));
        add("declaration", declaration.name, &declaration.text, uses.collect());
    }
    let manifests = [&files.manifest].into_iter().chain(&files.parts);
    for (part, manifest) in manifests.enumerate() {
        let (part, mut manifest) = (part.to_string(), manifest.text().parse::<toml::Table>().ok()?);
        let [systems, settings @ ..] = APART.map(|section| manifest.remove(section));
        add("settings", &part, &format!("{settings:?}"), Vec::new());
        // Built-in functions bring in structs without naming them.
        let structs = declarations.iter().filter(|own| own.text.starts_with("struct "));
        add(
            "schema",
            &part,
            &manifest.to_string(),
            structs.map(|own| node_id("declaration", own.name)).collect(),
        );
        for system in systems.iter().filter_map(toml::Value::as_array).flatten() {
            let name = system.get("name")?.as_str()?;
            let function =
                by_name.get(system.get("function").map_or(Some(name), toml::Value::as_str)?)?;
            add(
                "system",
                name,
                &system.to_string(),
                vec![node_id("schema", &part), node_id("declaration", function.name)],
            );
        }
    }
    Some(recipe)
}
