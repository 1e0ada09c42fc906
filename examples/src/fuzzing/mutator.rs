//! Random changes to a text, which do not depend on the text's language.

use faultwise_core::Generator;
use rand::RngExt;

use super::grammar::Grammar;
use super::tokens::tokens;

/// The thirds of a text in which a mutator can work.
pub const PLACES: [&str; 3] = ["start", "middle", "end"];

const PUNCTUATION: &[u8] = br##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;
const UNUSUAL_CHARACTERS: [char; 10] =
    ['\0', '\t', '\n', '\r', '\x7F', 'é', '\u{A0}', '\u{FEFF}', '\u{2028}', '😀'];
#[rustfmt::skip]
const BOUNDARY_NUMBERS: [&str; 16] = [
    "0", "00", "-1", "13", "24", "32", "60", "61", "99", "100", "256", "65536", "4294967296",
    "9223372036854775808", "1e999", "0.0000000001",
];
/// The limit on what `Repeat` adds. Some parsers take minutes over a number of 65,000 digits.
const MAX_REPEATED_BYTES: usize = 1024;

/// One kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutator {
    /// Leaves the text as it is.
    None,
    /// Flips one bit of a character.
    Flip,
    /// Inserts a punctuation mark.
    Punctuation,
    /// Inserts a control character, or one beyond ASCII.
    Unicode,
    /// Inserts a token of the grammar.
    Insert,
    /// Replaces a token by one of the grammar.
    Replace,
    /// Deletes a token.
    Delete,
    /// Repeats a token, up to 256 times.
    Repeat,
    /// Swaps a token with the next.
    Swap,
    /// Replaces the nearest number by a boundary value.
    Boundary,
    /// Cuts the rest off.
    Truncate,
    /// Replaces the rest by the end of another generated text.
    Splice,
}

impl Mutator {
    /// Each mutator with its name.
    pub const ALL: [(Self, &str); 12] = [
        (Self::None, "none"),
        (Self::Flip, "flip"),
        (Self::Punctuation, "punctuation"),
        (Self::Unicode, "unicode"),
        (Self::Insert, "insert"),
        (Self::Replace, "replace"),
        (Self::Delete, "delete"),
        (Self::Repeat, "repeat"),
        (Self::Swap, "swap"),
        (Self::Boundary, "boundary"),
        (Self::Truncate, "truncate"),
        (Self::Splice, "splice"),
    ];

    /// Changes `text` somewhere in one of its [`PLACES`].
    pub fn apply(self, text: &mut String, place: usize, grammar: &Grammar, rng: &mut Generator) {
        let fraction = (place as f64 + rng.random::<f64>()) / PLACES.len() as f64;
        let offset = text.floor_char_boundary((fraction * (text.len() + 1) as f64) as usize);
        let token_at =
            |offset: usize| tokens(text).find(|token| token.end > offset).unwrap_or(offset..offset);
        match self {
            Self::None => {}
            Self::Flip => {
                if let Some(old) = text[offset..].chars().next() {
                    let new = char::from_u32(u32::from(old) ^ 1 << rng.random_range(0..7));
                    text.replace_range(
                        offset..offset + old.len_utf8(),
                        &new.unwrap_or(old).to_string(),
                    );
                }
            }
            Self::Punctuation => text.insert(offset, choose(PUNCTUATION, rng).into()),
            Self::Unicode => text.insert(offset, choose(&UNUSUAL_CHARACTERS, rng)),
            Self::Insert => text.insert_str(token_at(offset).start, grammar.random_token(rng)),
            Self::Replace => text.replace_range(token_at(offset), grammar.random_token(rng)),
            Self::Delete => text.replace_range(token_at(offset), ""),
            Self::Repeat => {
                let token = token_at(offset);
                let times =
                    (MAX_REPEATED_BYTES / token.len().max(1)).min(1 << rng.random_range(0..=8));
                text.insert_str(token.end, &text[token].repeat(times));
            }
            Self::Swap => {
                let first = token_at(offset);
                let second = token_at(first.end);
                let swapped = [&text[second.clone()], &text[first.clone()]].concat();
                text.replace_range(first.start..second.end, &swapped);
            }
            Self::Boundary => {
                let numbers =
                    tokens(text).filter(|token| text.as_bytes()[token.start].is_ascii_digit());
                let nearest = numbers.min_by_key(|number| number.start.abs_diff(offset));
                text.replace_range(
                    nearest.unwrap_or(offset..offset),
                    choose(&BOUNDARY_NUMBERS, rng),
                );
            }
            Self::Truncate => text.truncate(offset),
            Self::Splice => {
                let other = grammar.random_text(rng);
                let from = other.floor_char_boundary(rng.random_range(0..=other.len()));
                text.replace_range(offset.., &other[from..]);
            }
        }
    }
}

fn choose<T: Copy>(items: &[T], rng: &mut Generator) -> T {
    items[rng.random_range(0..items.len())]
}

#[cfg(test)]
mod tests {
    use faultwise_core::Seed;

    use super::*;

    #[test]
    fn each_mutator_but_none_changes_most_texts() {
        let grammar = Grammar::parse("*list = [‹item›, ‹item›]\nitem = 17 ¦ é ¦ ‹list›").unwrap();
        let mut rng = Seed(1).rng();
        for (mutator, name) in Mutator::ALL {
            let changes = |trial: &usize| {
                let original = grammar.generate(0, &mut rng);
                let mut text = original.clone();
                mutator.apply(&mut text, trial % PLACES.len(), &grammar, &mut rng);
                text != original
            };
            let changed = (0..300).filter(changes).count();
            assert!(if mutator == Mutator::None { changed == 0 } else { changed > 200 }, "{name}");
        }
    }
}
