//! `myriad models`.

use clap::Args;
use myriad::{Model, ModelFiles, Result};
use serde_json::{Map, Value, json};

use crate::terminal;

#[derive(Args)]
pub struct Models {
    /// Print one line of JSON for each model
    #[arg(long)]
    json: bool,
}

impl Models {
    pub fn execute(self) -> Result<()> {
        let models = ModelFiles::bundled().map(Model::from_files).collect::<Result<Vec<_>>>()?;
        if self.json {
            terminal::print_json(models.iter().map(as_json))
        } else {
            terminal::print(models.iter().map(as_text))
        }
    }
}

fn as_text(model: &Model) -> String {
    let parameters: Vec<String> =
        model.parameters().entries().map(|(name, value)| format!("{name}={value}")).collect();
    let metrics: Vec<&str> = model.metric_names().collect();
    format!(
        "{}\n  {}\n  parameters: {}\n  metrics: {}",
        model.name(),
        model.description(),
        parameters.join(" "),
        metrics.join(" ")
    )
}

fn as_json(model: &Model) -> Value {
    let entry = |(name, value): (&str, String)| {
        (name.to_owned(), value.parse().expect("a number or truth value is JSON"))
    };
    let parameters: Map<String, Value> = model.parameters().entries().map(entry).collect();
    let metrics: Vec<&str> = model.metric_names().collect();
    json!({ "name": model.name(), "description": model.description(), "parameters": parameters, "metrics": metrics })
}
