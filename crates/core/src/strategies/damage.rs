//! Damaged copies of sample files.

use std::fmt;
use std::ops::{Deref, Range};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Sizes that would exhaust memory if they were believed, the edges of the number types, and what
/// only some parsers take for a number.
const ODD_NUMBERS: &str = "0 -0 -1 1 255 65536 2147483647 2147483648 4294967295 4294967296 \
    99999999999 9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551615 \
    18446744073709551616 340282366920938463463374607431768211456 0.5 1e18 1e308 -1e308 1e999 \
    5e-324 1e-999 NaN inf -inf null 0x10 1,5 1. .5 +1 1e - ٣";

/// What separates, quotes, nests or ends things in most formats, and text of several bytes.
const MARKS: &str = "\0\t\n\r \"'\\,;:=#%&|/.-()[]{}<>\u{1B}é€\u{FEFF}\u{1F980}";

/// The bytes of a damaged file. They show as text when a test fails.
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

/// One of `samples` after one to four accidents: it is cut off, loses a stretch or gains one from any
/// sample, has a bit flipped or a mark put in, loses, repeats or swaps lines, or has a huge or odd
/// number in place of a number. A parser must answer each with a value or an error, and quickly.
///
/// Small samples work best, since more of their accidents hit something that matters.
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
/// There are no samples.
pub fn damaged(samples: impl IntoIterator<Item = impl AsRef<[u8]>>) -> BoxedStrategy<Damaged> {
    let samples: Vec<_> = samples.into_iter().map(|sample| sample.as_ref().to_vec()).collect();
    assert!(!samples.is_empty(), "there is no sample to damage");
    let accidents = vec((accident(), any::<Index>()), 1..=4);
    (any::<Index>(), accidents)
        .prop_map(move |(sample, accidents)| {
            let mut file = sample.get(&samples).clone();
            for (accident, place) in accidents {
                accident.befall(&mut file, place, &samples);
            }
            Damaged(file)
        })
        .boxed()
}

#[derive(Clone, Debug)]
enum Accident {
    Cut,
    Lose { bytes: usize },
    Splice { sample: Index, from: Index, bytes: usize },
    Flip { bit: u8 },
    Mark { mark: char, times: usize },
    RepeatLine { times: usize },
    SwapLines { with: Index },
    Number(&'static str),
}

fn accident() -> impl Strategy<Value = Accident> {
    let marks = select(MARKS.chars().collect::<Vec<_>>());
    let numbers = select(ODD_NUMBERS.split(' ').collect::<Vec<_>>());
    let times = prop_oneof![9 => Just(1), 1 => Just(300)];
    prop_oneof![
        1 => Just(Accident::Cut),
        1 => (1..40_usize).prop_map(|bytes| Accident::Lose { bytes }),
        1 => (any::<Index>(), any::<Index>(), 1..200_usize)
            .prop_map(|(sample, from, bytes)| Accident::Splice { sample, from, bytes }),
        1 => (0..8_u8).prop_map(|bit| Accident::Flip { bit }),
        2 => (marks, times).prop_map(|(mark, times)| Accident::Mark { mark, times }),
        2 => select(&[0, 2, 20][..]).prop_map(|times| Accident::RepeatLine { times }),
        1 => any::<Index>().prop_map(|with| Accident::SwapLines { with }),
        5 => numbers.prop_map(Accident::Number),
    ]
}

impl Accident {
    fn befall(self, file: &mut Vec<u8>, place: Index, samples: &[Vec<u8>]) {
        if file.is_empty() {
            return;
        }
        let at = place.index(file.len());
        let (old, new) = match self {
            Self::Cut => (at..file.len(), Vec::new()),
            Self::Lose { bytes } => (at..file.len().min(at + bytes), Vec::new()),
            Self::Splice { sample, from, bytes } => {
                let sample = sample.get(samples);
                let rest = &sample[from.index(sample.len() + 1)..];
                (at..at, rest[..bytes.min(rest.len())].to_vec())
            }
            Self::Flip { bit } => (at..at + 1, vec![file[at] ^ 1 << bit]),
            Self::Mark { mark, times } => (at..at, mark.to_string().repeat(times).into_bytes()),
            Self::RepeatLine { times } => {
                let line = place.get(&lines(file)).clone();
                (line.clone(), file[line].repeat(times))
            }
            Self::SwapLines { with } => {
                let mut lines = lines(file);
                let count = lines.len();
                lines.swap(place.index(count), with.index(count));
                (0..file.len(), lines.into_iter().flat_map(|line| &file[line]).copied().collect())
            }
            Self::Number(number) => match &numbers(file)[..] {
                [] => (at..at, number.into()),
                numbers => (place.get(numbers).clone(), number.into()),
            },
        };
        file.splice(old, new);
    }
}

fn lines(file: &[u8]) -> Vec<Range<usize>> {
    places(file.split_inclusive(|&byte| byte == b'\n')).collect()
}

fn numbers(file: &[u8]) -> Vec<Range<usize>> {
    let numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let runs = places(file.chunk_by(|a, b| numeric(a) == numeric(b)));
    runs.filter(|run| file[run.clone()].iter().any(u8::is_ascii_digit)).collect()
}

/// Where the consecutive `pieces` of a file lie.
fn places<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = Range<usize>> {
    pieces.scan(0, |end, piece| {
        *end += piece.len();
        Some(*end - piece.len()..*end)
    })
}
