//! Spells pushes, so that a queue's records are in the order of their parents' rows.

use myriad_kernel::ir::{Bound, ColumnRef, QueueId, Value};

use super::function::{Function, Purpose, list};
use super::wide::copies;
use super::{Binding, Total};

impl Function<'_> {
    pub fn push(&mut self, queue: QueueId, record: &[Value], lanes: &str) -> String {
        let bound = self.plan.queues[queue.index()].bound;
        let earlier = self.pushes.entry(queue).or_default();
        let place = std::mem::replace(earlier, *earlier + 1);
        let name = format!("queue{}", queue.index());
        if self.purpose == Purpose::Count {
            if bound != Bound::Counted {
                return String::new();
            }
            if place == 0 {
                let (tallies, sum) =
                    (self.bind(Binding::Tallies(queue)), self.variable("SumWords::new()"));
                self.vector.before += &format!("let mut {name} = splat(0);\n");
                self.vector.after +=
                    &format!("store({tallies}, at, {name});\n{sum}.include({name});\n");
                self.total(Total::Records(queue), &format!("{sum}.total()"));
            }
            return format!("{name} = tally({name}, {lanes});");
        }
        let copies = copies(self.plan, self.kernel, &self.counts, queue, record);
        let is_computed = |word: &usize| copies.binary_search_by_key(word, |copy| copy.0).is_err();
        let words = Vec::from_iter((0..record.len()).filter(is_computed));
        let fields = list(words.iter().map(|word| self.bind(Binding::Field(queue, *word))));
        if place == 0 {
            self.open_queue(queue, &name, &fields, record.len());
        }
        let record = list(words.iter().map(|word| record[*word].to_string()));
        match bound {
            Bound::Counted => format!("{name}.push({fields}, {record}, {lanes});"),
            Bound::AtMost(most) if place >= most as usize => {
                unreachable!("a kernel pushes no more than its queue's bound")
            }
            Bound::AtMost(1) if !copies.is_empty() => {
                let table = self.pass.table;
                let to = self.views(copies.iter().map(|(word, _)| Binding::Field(queue, *word)));
                let from = copies.iter().map(|(_, column)| ColumnRef { table, column: *column });
                let from = self.views(from.map(Binding::Column));
                format!(
                    "if any({lanes}) {{
pass_on(&{to}, {name}_next, &{from}, at, bits({lanes}));
append({fields}, &mut {name}_next, {record}, {lanes});
}}"
                )
            }
            Bound::AtMost(1) => format!("append({fields}, &mut {name}_next, {record}, {lanes});"),
            Bound::AtMost(_) => format!("{name}[{place}] = (bits({lanes}), {record});"),
        }
    }

    /// Declares what the pushes to a queue share.
    fn open_queue(&mut self, queue: QueueId, name: &str, fields: &str, words: usize) {
        let next = format!("{name}_next");
        let first = match self.plan.queues[queue.index()].bound {
            Bound::AtMost(1) => "start".into(),
            Bound::AtMost(most) => {
                self.vector.before +=
                    &format!("let mut {name} = [(0, [splat(0); {words}]); {most}];\n");
                self.vector.after += &format!("append_in_turn({fields}, &mut {next}, &{name});\n");
                format!("start * {most}")
            }
            Bound::Counted => {
                let tallies = self.bind(Binding::Tallies(queue));
                self.vector.before +=
                    &format!("let mut {name} = Places::new(&mut {next}, load({tallies}, at));\n");
                format!("*call.totals.add({}) as usize", self.totals.len())
            }
        };
        self.chunk.before += &format!("let mut {next} = {first};\n");
        self.total(Total::Records(queue), &format!("{next} as u64"));
    }
}
