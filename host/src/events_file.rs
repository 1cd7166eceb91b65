//! `--events FILE.jsonl`: what the systems emit, as a line of JSON for each event.

use myriad::{Event, Measurement, Simulation};
use serde_json::{Map, Value, json};

pub fn rows(simulation: &Simulation, measurement: &Measurement) -> Vec<u8> {
    let line = |event: &Event| {
        // Numbers and truth values are JSON as they are shown; an entity's id is text.
        let fields: Map<String, Value> = event
            .fields()
            .map(|(path, shown)| (path.into(), shown.parse().unwrap_or(Value::String(shown))))
            .collect();
        let (seed, tick) = (simulation.starts().seed(event.world), measurement.tick);
        let line = json!({ "seed": seed, "tick": tick, "event": event.name(), "fields": fields });
        format!("{line}\n")
    };
    measurement.events.iter().map(line).collect::<String>().into_bytes()
}
