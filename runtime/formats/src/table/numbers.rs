//! Numbers as people write them: with a decimal point or comma, and perhaps in groups of three.

use serde::Deserialize;

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum DecimalMark {
    /// `1.5`
    #[serde(rename = ".")]
    Point,
    /// `1,5`
    #[serde(rename = ",")]
    Comma,
}

/// How a file writes numbers. It matters only for those like `1,234`, which could be either.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Notation {
    /// The user has said so, and the other mark parts thousands.
    Declared(DecimalMark),
    /// The file's other numbers or its separator say so. The other mark is in doubt.
    Inferred(DecimalMark),
    /// The file has both.
    #[default]
    Mixed,
}

#[derive(Debug, PartialEq)]
pub(super) enum Reading {
    Is(f64),
    Ambiguous,
    Nothing,
}

impl DecimalMark {
    /// The decimal mark, and then the other.
    fn characters(self) -> [char; 2] {
        if self == Self::Point { ['.', ','] } else { [',', '.'] }
    }

    fn read(self, text: &str) -> Option<f64> {
        let [mark, other] = self.characters();
        let finite = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        if let Some(plain) = finite(text).filter(|_| self == Self::Point) {
            return Some(plain);
        }
        let text = text.replace('\u{2212}', "-");
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
        let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
        let is_grouper = |own: char| own == other || own == '\'' || own.is_whitespace();
        let groups: Vec<&str> = whole.split(is_grouper).collect();
        if let [first, rest @ ..] = &groups[..]
            && !rest.is_empty()
        {
            let are_digits = groups.iter().all(|own| own.bytes().all(|byte| byte.is_ascii_digit()));
            let is_head = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !(are_digits && is_head && rest.iter().all(|group| group.len() == 3)) {
                return None;
            }
        }
        let (sign, point) = (&text[..text.len() - unsigned.len()], whole.len() < unsigned.len());
        finite(&format!("{sign}{}{}{fraction}", groups.concat(), if point { "." } else { "" }))
    }
}

impl Notation {
    /// What the cells that can be read only one way suggest, or else `usual`.
    pub fn infer<'a>(cells: impl Iterator<Item = &'a str>, usual: DecimalMark) -> Self {
        let marks = [DecimalMark::Point, DecimalMark::Comma];
        let mut seen = [false; 2];
        for cell in cells {
            for (own, other) in [(0, 1), (1, 0)] {
                seen[own] = seen[own]
                    || cell.contains(marks[own].characters()[0])
                        && marks[own].read(cell).is_some()
                        && marks[other].read(cell).is_none();
            }
        }
        match seen {
            [false, false] => Self::Inferred(usual),
            [true, false] => Self::Inferred(DecimalMark::Point),
            [false, true] => Self::Inferred(DecimalMark::Comma),
            [true, true] => Self::Mixed,
        }
    }

    pub fn read(self, text: &str) -> Reading {
        let number = match self {
            Self::Declared(mark) => mark.read(text),
            Self::Inferred(mark) if !text.contains(mark.characters()[1]) => mark.read(text),
            _ => match (DecimalMark::Point.read(text), DecimalMark::Comma.read(text)) {
                (Some(one), Some(other)) if one != other => return Reading::Ambiguous,
                (one, other) => one.or(other),
            },
        };
        number.map_or(Reading::Nothing, Reading::Is)
    }
}
