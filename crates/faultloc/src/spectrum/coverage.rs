//! The set of elements that one test ran, stored as a bitset if it is dense, and as variable-length
//! deltas if it is sparse.

use std::iter;

/// A set with at least one in this many elements is a bitset. Deltas would be smaller up to one in
/// 8, but a bitset is faster to count.
const DENSE_FROM_ONE_IN: usize = 16;

/// A set of elements. Each set has one representation, so equal sets compare and hash as equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Coverage {
    /// A bit for each element, up to the last word that has any set.
    Bits(Box<[u64]>),
    /// The number of elements that are skipped before each covered one, in LEB128: seven bits in
    /// each byte, low bits first, with the top bit set in all bytes but the last.
    Gaps(Box<[u8]>),
}

impl Coverage {
    /// Creates the set whose bits are `words`. Inlining it into the reader's SIMD dispatch lets it
    /// use the processor's bit-counting instructions.
    #[inline(always)]
    pub(crate) fn from_bits(words: &[u64]) -> Self {
        let words = &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)];
        let count: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        if count * DENSE_FROM_ONE_IN >= words.len() * 64 {
            return Self::Bits(words.into());
        }
        Self::encode_gaps(set_bits(words), count, words.len())
    }

    /// Creates the set of `elements`, which may come in any order and more than once.
    pub(crate) fn from_elements(mut elements: Vec<usize>) -> Self {
        let words = elements.iter().max().map_or(0, |last| last / 64 + 1);
        // For a test that ran few lines, sorting is cheaper than a bitset as long as the program.
        if 4 * elements.len() < words {
            elements.sort_unstable();
            elements.dedup();
            return Self::encode_gaps(elements.iter().copied(), elements.len(), words);
        }
        let mut words = vec![0; words];
        for element in elements {
            words[element / 64] |= 1 << (element % 64);
        }
        Self::from_bits(&words)
    }

    /// Encodes `count` ascending `elements`, whose bitset would have this many `words`.
    #[inline(always)]
    fn encode_gaps(elements: impl Iterator<Item = usize>, count: usize, words: usize) -> Self {
        // This bounds the length: each extra byte of a gap spans at least two words, and a gap has
        // at most three extra bytes.
        let mut gaps = vec![0; count + (words / 2).min(3 * count)];
        let mut length = 0;
        let mut next = 0;
        for element in elements {
            let mut gap = element - next;
            while gap >= 0x80 {
                gaps[length] = gap as u8 | 0x80;
                length += 1;
                gap >>= 7;
            }
            gaps[length] = gap as u8;
            length += 1;
            next = element + 1;
        }
        // This copies the bytes, because shrinking the buffer in place would fragment the heap.
        Self::Gaps(gaps[..length].into())
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = usize> + '_ {
        // One of the two slices is empty, which gives both representations the same iterator type.
        let (words, gaps): (&[u64], &[u8]) = match self {
            Self::Bits(words) => (words, &[]),
            Self::Gaps(gaps) => (&[], gaps),
        };
        set_bits(words).chain(decode_gaps(gaps))
    }

    /// Adds 1 to the count of each element of the set. `counts` is padded to whole words.
    #[inline(always)]
    pub(crate) fn add_to(&self, counts: &mut [u32]) {
        match self {
            Self::Gaps(gaps) => {
                for element in decode_gaps(gaps) {
                    counts[element] += 1;
                }
            }
            Self::Bits(words) => {
                // Working on 32-bit halves matches the width of the counts, so the inner loop
                // vectorizes.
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

/// The positions of the set bits, in ascending order.
#[inline(always)]
fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> + '_ {
    words.iter().copied().enumerate().flat_map(|(index, mut word)| {
        iter::from_fn(move || {
            let bit = (word != 0).then(|| word.trailing_zeros())?;
            word &= word - 1;
            Some(index * 64 + bit as usize)
        })
    })
}

fn decode_gaps(gaps: &[u8]) -> impl Iterator<Item = usize> + '_ {
    let mut bytes = gaps.iter();
    let mut next = 0;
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
