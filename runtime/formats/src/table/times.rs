//! Checks that a column of times has no gap, repeat or disorder.

use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};
use myriad_kernel::Result;

use super::Table;

/// Steps may differ by this part of the first, as rounded fractions of a year do.
const SLACK: f64 = 0.02;

/// A date that begins with its year, on two scales: seconds, and months, which differ in length.
fn date(text: &str) -> Option<[f64; 2]> {
    let (day, clock) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let day = day.replace('/', "-");
    day.split_once('-').filter(|(year, _)| year.len() == 4)?;
    let day: NaiveDate = day.parse().or_else(|_| format!("{day}-01").parse()).ok()?;
    let clock: NaiveTime = clock.split([' ', 'Z', '+', '-']).next()?.parse().ok()?;
    let seconds =
        f64::from(day.num_days_from_ce()) * 86_400.0 + f64::from(clock.num_seconds_from_midnight());
    Some([seconds, f64::from(day.year()) * 12.0 + f64::from(day.month())])
}

impl Table {
    /// Refuses a column of numbers or dates that do not go up in even steps.
    pub fn check_even_steps(&self, column: usize) -> Result<()> {
        let time = |row| {
            let number = || self.number(row, column).ok().flatten().map(|number| [number; 2]);
            date(self.text(row, column)).or_else(number).ok_or_else(|| {
                self.error(row, column, "is not a time")
                    .help("write a number, or a date as `2024-05-31`")
            })
        };
        let (mut before, mut first_step, mut is_even) = (None::<[f64; 2]>, None, [true; 2]);
        for row in 0..self.rows() {
            let now = time(row)?;
            let Some(before) = before.replace(now) else { continue };
            let step = [0, 1].map(|scale| now[scale] - before[scale]);
            let first = first_step.get_or_insert(step);
            for scale in 0..2 {
                is_even[scale] &=
                    step[scale] > 0.0 && (step[scale] - first[scale]).abs() <= SLACK * first[scale];
            }
            if is_even == [false; 2] {
                let fault = format!("is not the next step after `{}`", self.text(row - 1, column));
                return Err(self.error(row, column, fault).help("sort the rows, and fill any gap"));
            }
        }
        Ok(())
    }
}
