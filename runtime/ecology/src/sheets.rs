//! The archive, the lineage, the roles and the receipts, as tables to read.

use myriad::ecs::World;
use myriad::{Result, Sheet};

use crate::books::{self, Entry};
use crate::census::Census;
use crate::strain::Strain;

const LATEST_EVENTS: u64 = 200;

fn sheet(title: &str, columns: &[&str], rows: Vec<Vec<String>>) -> Sheet {
    Sheet { title: title.into(), columns: columns.iter().map(|own| (*own).into()).collect(), rows }
}

pub(crate) fn of(world: &mut World) -> Result<Vec<Sheet>> {
    let census = Census::of(world)?;
    Ok(vec![archive(world)?, lineage(world, &census)?, roles(&census), receipts(world)?])
}

/// The best score in each niche: diet across, and the pace of life down.
fn archive(world: &mut World) -> Result<Sheet> {
    let (scores, admissions) =
        (world.column("archive", "Niche.score")?, world.column("archive", "Niche.admissions")?);
    let shown = scores
        .iter()
        .zip(admissions)
        .map(|(score, count)| if count > 0.0 { score.to_string() } else { String::new() });
    let (shown, side) = (Vec::from_iter(shown), scores.len().isqrt());
    let rows =
        shown.chunks(side).enumerate().map(|(pace, row)| [&[pace.to_string()], row].concat());
    let columns =
        ["maturity by diet".into()].into_iter().chain((0..side).map(|diet| diet.to_string()));
    Ok(Sheet { title: "Archive".into(), columns: columns.collect(), rows: rows.collect() })
}

fn lineage(world: &mut World, census: &Census) -> Result<Sheet> {
    let row = |strain: Strain| {
        let members = census.strains.get(&strain.get("seed")?);
        let (all, phenotypes) = members.map_or((0, 0), |own| (own.all, own.carriers.len() as u32));
        let numbers = [
            strain.get("seed")?,
            all,
            phenotypes,
            strain.get("genome")?,
            strain.get("last_genome")?,
            strain.get("receipt")?,
        ];
        Ok(numbers
            .map(|own| own.to_string())
            .into_iter()
            .chain([format!("{:?}", strain.state).to_lowercase()])
            .collect())
    };
    let rows = Strain::all(world)?.into_iter().map(row).collect::<Result<_>>()?;
    Ok(sheet(
        "Lineage",
        &["seed", "members", "phenotypes", "genome", "before", "receipt", "state"],
        rows,
    ))
}

fn roles(Census { roles: [[plain, gaining], [losing, scouts]], .. }: &Census) -> Sheet {
    let counts = [
        ("scouts", scouts),
        ("scouts to be released", losing),
        ("to be recognised", gaining),
        ("without a role", plain),
    ];
    sheet(
        "Roles",
        &["organisms", "count"],
        counts.map(|(name, count)| vec![name.into(), count.to_string()]).into(),
    )
}

fn receipts(world: &World) -> Result<Sheet> {
    let row = |Entry { tick, receipt, event }| {
        let details = event
            .fields()
            .into_iter()
            .filter(|(name, _)| name != "event")
            .map(|(name, value)| format!("{name} {value}"));
        vec![
            receipt.to_string(),
            tick.to_string(),
            event.name(),
            Vec::from_iter(details).join(", "),
        ]
    };
    let rows = books::latest(world, LATEST_EVENTS)?.into_iter().rev().map(row).collect();
    Ok(sheet("Receipts", &["receipt", "tick", "event", "details"], rows))
}
