//! Mutation-based fuzzing of parsers: randomly damaged copies of sample files.

use std::fmt;
use std::ops::{Deref, Range};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Sizes that would exhaust memory if a parser trusted them, the limits of the number types, and
/// spellings that only some parsers accept as numbers.
const EDGE_CASE_NUMBERS: &str = "0 -0 -1 1 255 65536 2147483647 2147483648 4294967295 4294967296 \
    99999999999 9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551615 \
    18446744073709551616 340282366920938463463374607431768211456 0.5 1e18 1e308 -1e308 1e999 \
    5e-324 1e-999 NaN inf -inf null 0x10 1,5 1. .5 +1 1e - ٣";

/// Separators, quotes, brackets and terminators of common formats, and multi-byte characters.
const SPECIAL_CHARS: &str = "\0\t\n\r \"'\\,;:=#%&|/.-()[]{}<>\u{1B}é€\u{FEFF}\u{1F980}";

/// The bytes of a damaged file. `Debug` prints them as text, to make failures readable.
#[derive(Clone, PartialEq, Eq)]
pub struct Damaged(pub Vec<u8>);

impl Deref for Damaged {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Damaged {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b\"{}\"", self.0.escape_ascii())
    }
}

/// Generates one of `samples` with one to four random mutations. A mutation truncates the file,
/// deletes bytes, splices in bytes from any sample, flips a bit, inserts a special character,
/// deletes, repeats or swaps lines, or replaces a number with an edge case. A parser must quickly
/// return a value or an error for each result.
///
/// Small samples work best, since more of their mutations hit something that matters.
///
/// ```
/// use faultwise_core::strategies::{damaged, seeded};
///
/// proptest::proptest!(seeded(100), |(file in damaged([r#"{"sizes": [1, 2]}"#, "[0.5]"]))| {
///     _ = serde_json::from_slice::<serde_json::Value>(&file);
/// });
/// ```
///
/// # Panics
/// Panics if there are no samples.
pub fn damaged(samples: impl IntoIterator<Item = impl AsRef<[u8]>>) -> BoxedStrategy<Damaged> {
    let samples: Vec<_> = samples.into_iter().map(|sample| sample.as_ref().to_vec()).collect();
    assert!(!samples.is_empty(), "there is no sample to damage");
    let mutations = vec((mutation(), any::<Index>()), 1..=4);
    (any::<Index>(), mutations)
        .prop_map(move |(sample, mutations)| {
            let mut file = sample.get(&samples).clone();
            for (mutation, position) in mutations {
                mutation.apply(&mut file, position, &samples);
            }
            Damaged(file)
        })
        .boxed()
}

#[derive(Clone, Debug)]
enum Mutation {
    Truncate,
    Delete { bytes: usize },
    Splice { sample: Index, from: Index, bytes: usize },
    FlipBit { bit: u8 },
    InsertChar { character: char, times: usize },
    RepeatLine { times: usize },
    SwapLines { with: Index },
    ReplaceNumber(&'static str),
}

fn mutation() -> impl Strategy<Value = Mutation> {
    let characters = select(SPECIAL_CHARS.chars().collect::<Vec<_>>());
    let numbers = select(EDGE_CASE_NUMBERS.split(' ').collect::<Vec<_>>());
    let times = prop_oneof![9 => Just(1), 1 => Just(300)];
    prop_oneof![
        1 => Just(Mutation::Truncate),
        1 => (1..40_usize).prop_map(|bytes| Mutation::Delete { bytes }),
        1 => (any::<Index>(), any::<Index>(), 1..200_usize)
            .prop_map(|(sample, from, bytes)| Mutation::Splice { sample, from, bytes }),
        1 => (0..8_u8).prop_map(|bit| Mutation::FlipBit { bit }),
        2 => (characters, times).prop_map(|(character, times)| Mutation::InsertChar { character, times }),
        2 => select(&[0, 2, 20][..]).prop_map(|times| Mutation::RepeatLine { times }),
        1 => any::<Index>().prop_map(|with| Mutation::SwapLines { with }),
        5 => numbers.prop_map(Mutation::ReplaceNumber),
    ]
}

impl Mutation {
    fn apply(self, file: &mut Vec<u8>, position: Index, samples: &[Vec<u8>]) {
        if file.is_empty() {
            return;
        }
        let offset = position.index(file.len());
        let (replaced, replacement) = match self {
            Self::Truncate => (offset..file.len(), Vec::new()),
            Self::Delete { bytes } => (offset..file.len().min(offset + bytes), Vec::new()),
            Self::Splice { sample, from, bytes } => {
                let sample = sample.get(samples);
                let rest = &sample[from.index(sample.len() + 1)..];
                (offset..offset, rest[..bytes.min(rest.len())].to_vec())
            }
            Self::FlipBit { bit } => (offset..offset + 1, vec![file[offset] ^ 1 << bit]),
            Self::InsertChar { character, times } => {
                (offset..offset, character.to_string().repeat(times).into_bytes())
            }
            Self::RepeatLine { times } => {
                let line = position.get(&lines(file)).clone();
                (line.clone(), file[line].repeat(times))
            }
            Self::SwapLines { with } => {
                let mut lines = lines(file);
                let count = lines.len();
                lines.swap(position.index(count), with.index(count));
                (0..file.len(), lines.into_iter().flat_map(|line| &file[line]).copied().collect())
            }
            Self::ReplaceNumber(number) => match &numbers(file)[..] {
                [] => (offset..offset, number.into()),
                numbers => (position.get(numbers).clone(), number.into()),
            },
        };
        file.splice(replaced, replacement);
    }
}

/// Returns the byte range of each line.
fn lines(file: &[u8]) -> Vec<Range<usize>> {
    ranges_of(file.split_inclusive(|&byte| byte == b'\n')).collect()
}

/// Returns the byte range of each number.
fn numbers(file: &[u8]) -> Vec<Range<usize>> {
    let numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let runs = ranges_of(file.chunk_by(|a, b| numeric(a) == numeric(b)));
    runs.filter(|run| file[run.clone()].iter().any(u8::is_ascii_digit)).collect()
}

/// Returns the byte ranges of the consecutive `pieces` of a file.
fn ranges_of<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = Range<usize>> {
    pieces.scan(0, |end, piece| {
        *end += piece.len();
        Some(*end - piece.len()..*end)
    })
}
