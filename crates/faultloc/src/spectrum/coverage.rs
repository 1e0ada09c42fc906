//! The elements that one test ran, stored compactly.

use std::iter;

/// Gaps take less room than bits up to one element in 8, but bits are quicker to count.
const DENSE_FROM_ONE_IN: usize = 16;

/// A set of elements. Each set has one representation, so equal sets compare and hash as equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Coverage {
    /// A bit for each element, up to the last word that has any set.
    Bits(Box<[u64]>),
    /// How many elements are skipped before each covered one: seven bits to a byte, the low ones
    /// first, with the top bit set in all but the last.
    Gaps(Box<[u8]>),
}

impl Coverage {
    /// The set whose bits are `words`.
    #[inline(always)] // So that the reader's dispatch gives it the processor's bit instructions.
    pub(crate) fn new(words: &[u64]) -> Self {
        let words = &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)];
        let count: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        if count * DENSE_FROM_ONE_IN >= words.len() * 64 {
            return Self::Bits(words.into());
        }
        Self::of_gaps(ones(words), count, words.len())
    }

    /// The set of `elements`, which may come in any order and more than once.
    pub(crate) fn of_elements(mut elements: Vec<usize>) -> Self {
        let words = elements.iter().max().map_or(0, |last| last / 64 + 1);
        // A test of a few lines must not cost as much as the whole program.
        if 4 * elements.len() < words {
            elements.sort_unstable();
            elements.dedup();
            return Self::of_gaps(elements.iter().copied(), elements.len(), words);
        }
        let mut words = vec![0; words];
        elements.into_iter().for_each(|element| words[element / 64] |= 1 << (element % 64));
        Self::new(&words)
    }

    /// The set of `count` rising `elements`, whose bits would take so many `words`.
    #[inline(always)]
    fn of_gaps(elements: impl Iterator<Item = usize>, count: usize, words: usize) -> Self {
        // Each byte beyond a gap's first stands for two words or more, and no gap takes five.
        let mut gaps = vec![0; count + (words / 2).min(3 * count)];
        let (mut length, mut next) = (0, 0);
        for element in elements {
            let mut gap = element - next;
            while gap >= 0x80 {
                gaps[length] = gap as u8 | 0x80;
                (length, gap) = (length + 1, gap >> 7);
            }
            gaps[length] = gap as u8;
            (length, next) = (length + 1, element + 1);
        }
        // A copy, because shrinking in place would leave the heap full of holes.
        Self::Gaps(gaps[..length].into())
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = usize> + '_ {
        let (words, gaps): (&[u64], &[u8]) = match self {
            Self::Bits(words) => (words, &[]),
            Self::Gaps(gaps) => (&[], gaps),
        };
        ones(words).chain(after_gaps(gaps))
    }

    /// Adds 1 to the count of each element of the set. `counts` is padded to whole words.
    #[inline(always)]
    pub(crate) fn add_to(&self, counts: &mut [u32]) {
        match self {
            Self::Gaps(gaps) => after_gaps(gaps).for_each(|element| counts[element] += 1),
            Self::Bits(words) => {
                for (&word, counts) in iter::zip(words, counts.as_chunks_mut::<64>().0) {
                    let halves = [word as u32, (word >> 32) as u32];
                    for (half, counts) in iter::zip(halves, counts.as_chunks_mut::<32>().0) {
                        for (bit, count) in counts.iter_mut().enumerate() {
                            *count += u32::from(half & 1 << bit != 0);
                        }
                    }
                }
            }
        }
    }
}

/// The positions of the set bits, in rising order.
#[inline(always)]
fn ones(words: &[u64]) -> impl Iterator<Item = usize> + '_ {
    words.iter().copied().enumerate().flat_map(|(index, mut word)| {
        iter::from_fn(move || {
            let bit = (word != 0).then(|| word.trailing_zeros())?;
            word &= word - 1;
            Some(index * 64 + bit as usize)
        })
    })
}

fn after_gaps(gaps: &[u8]) -> impl Iterator<Item = usize> + '_ {
    let (mut bytes, mut next) = (gaps.iter(), 0);
    iter::from_fn(move || {
        let mut shift = 0;
        loop {
            let byte = *bytes.next()?;
            next += usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                next += 1;
                return Some(next - 1);
            }
            shift += 7;
        }
    })
}
