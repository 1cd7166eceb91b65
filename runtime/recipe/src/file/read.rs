//! Reads a recipe's file. It walks the TOML itself, as serde would stop at the first mistake.

use toml::de::{DeTable, DeValue};

use crate::limits::within;
use crate::registry::NODE_KEYS;
use crate::{Audience, Code, Constraint, Diagnostic, Diagnostics, Edge, Export, Limits};
use crate::{Member, Node, Recipe, Value};

type Read<T> = Result<T, Diagnostic>;

impl Recipe {
    /// Reads the text of a file, without checking it against a registry.
    pub fn from_toml(text: &str, limits: &Limits) -> Result<Self, Diagnostics> {
        within(text.len(), limits.file_bytes, "bytes in the file", String::new)?;
        // A text of several lines must not depend on the line endings that the file was saved with.
        let unix = text.replace("\r\n", "\n");
        let document = DeTable::parse(&unix)
            .map_err(|error| syntax(&DeTable::parse(text).err().unwrap_or(error)))?;
        let document = DeValue::Table(document.into_inner());
        let mut reader = Reader::default();
        reader.document(&Place { value: &document, path: String::new() });
        Diagnostics::refuse(reader.found).map_err(|found| found.located_in(text))?;
        Ok(reader.recipe)
    }
}

fn syntax(error: &toml::de::Error) -> Diagnostic {
    let refusal = Diagnostic::new(Code::Syntax, "", error.message().trim_end())
        .help("correct the TOML: text needs quotes, and numbers do not");
    Diagnostic { span: error.span(), ..refusal }
}

#[derive(Default)]
struct Reader {
    recipe: Recipe,
    found: Vec<Diagnostic>,
}

impl Reader {
    fn keep<T>(&mut self, read: Read<T>) -> Option<T> {
        read.map_err(|refusal| self.found.push(refusal)).ok()
    }

    /// The entries of a table that may be left out.
    fn entries<'a>(&mut self, table: Option<Place<'a>>) -> Vec<(&'a str, Place<'a>)> {
        table.and_then(|table| self.keep(table.entries())).unwrap_or_default()
    }

    fn allow(&mut self, table: &Place, known: &[&str]) {
        for (key, place) in table.entries().unwrap_or_default() {
            if !known.contains(&key) {
                let message = format!("there is no key `{key}` here");
                let refusal = Diagnostic::new(Code::UnknownKey, place.path, message);
                self.found.push(refusal.suggest(key, known.iter().copied()));
            }
        }
    }

    fn document(&mut self, document: &Place) {
        self.allow(document, &["constraints", "interface", "nodes", "recipe", "version"]);
        let schema = document.required("recipe").and_then(|place| place.text());
        self.recipe.schema = self.keep(schema).unwrap_or_default();
        let version = document.required("version").and_then(|place| place.count());
        self.recipe.version = self.keep(version).unwrap_or_default();
        for (id, place) in self.entries(document.get("nodes")) {
            self.node(id, &place);
        }
        for (name, place) in self.entries(document.get("interface")) {
            let export = self.export(name, &place);
            let export = self.keep(export);
            self.recipe.interface.extend(export);
        }
        for place in document.get("constraints").map(Place::items).unwrap_or_default() {
            let constraint = self.constraint(&place);
            let constraint = self.keep(constraint);
            self.recipe.constraints.extend(constraint);
        }
    }

    fn node(&mut self, id: &str, table: &Place) {
        let Some(entries) = self.keep(table.entries()) else { return };
        let kind = self.keep(table.required("kind").and_then(|place| place.text()));
        let mut node = Node::new(id, kind.unwrap_or_default());
        if let Some(place) = table.get("audience") {
            node.audience = self.keep(place.audience()).unwrap_or_default();
        }
        for (key, place) in entries.iter().filter(|(key, _)| !NODE_KEYS.contains(key)) {
            node.parameters.extend(self.keep(place.value()).map(|value| (key.to_string(), value)));
        }
        self.recipe.nodes.push(node);
        for (port, sources) in self.entries(table.get("inputs")) {
            for source in sources.items() {
                let from = self.keep(source.member());
                self.recipe.edges.extend(from.map(|from| Edge { from, to: Member::new(id, port) }));
            }
        }
    }

    fn export(&mut self, name: &str, table: &Place) -> Read<Export> {
        self.allow(table, &["from", "type"]);
        let from = table.required("from")?.member()?;
        Ok(Export { name: name.into(), port_type: table.required("type")?.text()?, from })
    }

    fn constraint(&mut self, table: &Place) -> Read<Constraint> {
        if let Some(kind) = table.get("count") {
            self.allow(table, &["count", "least", "most"]);
            let bound = |key, default| table.get(key).map_or(Ok(default), |place| place.count());
            let (least, most) = (bound("least", 0)?, bound("most", u32::MAX)?);
            return Ok(Constraint::Count { kind: kind.text()?, least, most });
        }
        self.allow(table, &["count", "greater", "lesser"]);
        let lesser = table.required("lesser")?.member()?;
        Ok(Constraint::Ordered { lesser, greater: table.required("greater")?.member()? })
    }
}

/// A value of the file, and the way to it.
struct Place<'a> {
    value: &'a DeValue<'a>,
    path: String,
}

impl<'a> Place<'a> {
    fn path_to(&self, key: impl std::fmt::Display) -> String {
        if self.path.is_empty() { key.to_string() } else { format!("{}.{key}", self.path) }
    }

    fn is_not(&self, wanted: &str) -> Diagnostic {
        let message = format!("this {} does not belong here", self.value.type_str());
        Diagnostic::new(Code::Type, &self.path, message).help(format!("give {wanted}"))
    }

    fn table(&self) -> Read<&'a DeTable<'a>> {
        self.value.as_table().ok_or_else(|| self.is_not("a table"))
    }

    fn get(&self, key: &str) -> Option<Self> {
        let value: &'a DeValue<'a> = self.value;
        Some(Self { value: value.get(key)?.get_ref(), path: self.path_to(key) })
    }

    fn required(&self, key: &str) -> Read<Self> {
        self.table()?;
        self.get(key).ok_or_else(|| {
            Diagnostic::new(Code::Missing, self.path_to(key), format!("`{key}` is missing"))
                .help("add it")
        })
    }

    fn entries(&self) -> Read<Vec<(&'a str, Self)>> {
        let entries = self.table()?.iter().map(|(key, value)| {
            let key: &'a str = key.get_ref();
            (key, Self { value: value.get_ref(), path: self.path_to(key) })
        });
        Ok(entries.collect())
    }

    /// The items of a list. Anything else is a list of one.
    fn items(self) -> Vec<Self> {
        let DeValue::Array(items) = self.value else { return vec![self] };
        let items = items.iter().enumerate();
        items.map(|(at, item)| Self { value: item.get_ref(), path: self.path_to(at) }).collect()
    }

    fn text(&self) -> Read<String> {
        self.value.as_str().map(String::from).ok_or_else(|| self.is_not("text, in quotes"))
    }

    fn count(&self) -> Read<u32> {
        let wanted = "a whole number from 0 to 4294967295";
        match self.value() {
            Ok(Value::Integer(whole)) => whole.try_into().map_err(|_| self.out_of_range(wanted)),
            _ => Err(self.is_not(wanted)),
        }
    }

    fn out_of_range(&self, wanted: &str) -> Diagnostic {
        Diagnostic::new(Code::Range, &self.path, "this is out of range")
            .help(format!("give {wanted}"))
    }

    fn member(&self) -> Read<Member> {
        let text = self.text()?;
        text.split_once('.').map(|(node, name)| Member::new(node, name)).ok_or_else(|| {
            Diagnostic::new(Code::Name, &self.path, format!("{text:?} names only a node"))
                .help(format!("add a dot and the port or parameter: \"{text}.NAME\""))
        })
    }

    fn audience(&self) -> Read<Audience> {
        let text = self.text()?;
        Audience::ALL.into_iter().find(|audience| audience.name() == text).ok_or_else(|| {
            Diagnostic::new(Code::Range, &self.path, format!("there is no audience `{text}`"))
                .suggest(&text, Audience::ALL.map(Audience::name))
        })
    }

    fn value(&self) -> Read<Value> {
        let DeValue::Array(items) = self.value else { return self.scalar(self.value) };
        let numbers = items.iter().map(|item| {
            self.scalar(item.get_ref())?.as_number().ok_or_else(|| self.is_not("a list of numbers"))
        });
        numbers.collect::<Read<_>>().map(Value::Vector)
    }

    fn scalar(&self, value: &DeValue) -> Read<Value> {
        match value {
            DeValue::Boolean(truth) => Ok(Value::Bool(*truth)),
            DeValue::String(text) => Ok(Value::Text(text.to_string())),
            DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())
                .map(Value::Integer)
                .map_err(|_| self.out_of_range("a whole number that fits in 64 bits")),
            DeValue::Float(number) => {
                number.as_str().parse().map(Value::Number).map_err(|_| self.is_not("a number"))
            }
            _ => Err(self.is_not("a number, a list of numbers, text, `true` or `false`")),
        }
    }
}
