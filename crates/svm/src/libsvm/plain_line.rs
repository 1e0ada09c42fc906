//! The fast path of reading a data file, for lines as programs write them.
//!
//! It gives up on anything unusual or wrong, and leaves that line to the general parser. Digits are
//! converted eight at a time, within one 64-bit word.

/// A whole number below 2^53 is exact, and so are these powers. Their quotient is then correctly
/// rounded (Clinger, 1990).
const POWERS_OF_TEN: [u64; 17] = {
    let mut powers = [1; 17];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Parses `label index:value ...` into `indices` and `values`, and returns the label.
pub(super) fn parse(line: &[u8], indices: &mut Vec<u32>, values: &mut Vec<f64>) -> Option<f64> {
    let (label, mut position) = number(line, 0)?;
    while position < line.len() {
        if !matches!(line[position], b' ' | b'\t') {
            return None;
        }
        position += 1;
        let index = Digits::new(word_at(line, position));
        if index.count == 0 {
            continue;
        }
        position += index.count;
        if line.get(position) != Some(&b':') {
            return None;
        }
        let (value, end) = number(line, position + 1)?;
        indices.push(index.value as u32);
        values.push(value);
        position = end;
    }
    Some(label)
}

/// Parses the finite number at `start`, and returns it with the position after it.
#[inline(always)]
fn number(line: &[u8], start: usize) -> Option<(f64, usize)> {
    let is_negative = line.get(start) == Some(&b'-');
    let mut position = start + usize::from(is_negative);
    let word = word_at(line, position);
    let [first, second, ..] = word.to_le_bytes();
    // Most values have one digit before the point, or are 1.
    let whole = if first.is_ascii_digit() && !second.is_ascii_digit() {
        Digits { value: u64::from(first - b'0'), count: 1 }
    } else {
        Digits::new(word)
    };
    position += whole.count;
    let mut magnitude = whole.value as f64;
    if line.get(position) == Some(&b'.') {
        let mut fraction = Digits::new(word_at(line, position + 1));
        if fraction.count == 8 {
            let more = Digits::new(word_at(line, position + 9));
            fraction.value = fraction.value * POWERS_OF_TEN[more.count] + more.value;
            fraction.count += more.count;
        }
        position += 1 + fraction.count;
        let scale = POWERS_OF_TEN[fraction.count];
        let significand = whole.value.saturating_mul(scale).saturating_add(fraction.value);
        if significand >= 1 << 53 {
            return long_number(line, start);
        }
        magnitude = significand as i64 as f64 / scale as i64 as f64;
    }
    if whole.count == 0 || line.get(position).is_some_and(|&byte| byte > b' ') {
        return long_number(line, start);
    }
    Some((f64::from_bits(magnitude.to_bits() | u64::from(is_negative) << 63), position))
}

/// Does the same as [`number`], for any number of digits and with an exponent.
fn long_number(line: &[u8], start: usize) -> Option<(f64, usize)> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(line.get(start..)?).ok()?;
    value.is_finite().then_some((value, start + length))
}

/// The eight bytes from `position` on, with zeros for those past the end.
#[inline(always)]
fn word_at(line: &[u8], position: usize) -> u64 {
    if let Some(bytes) = line.get(position..).and_then(<[u8]>::first_chunk) {
        return u64::from_le_bytes(*bytes);
    }
    let rest = line.get(position..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The digits at the start of a word.
struct Digits {
    value: u64,
    count: usize,
}

impl Digits {
    #[inline(always)]
    fn new(word: u64) -> Self {
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        let digits = word ^ (EACH_BYTE * u64::from(b'0'));
        // The top bit of a byte is set if it is above 9. A carry only reaches later bytes.
        let others = (digits.wrapping_add(EACH_BYTE * (0x7F - 9)) | digits) & (EACH_BYTE * 0x80);
        let count = others.trailing_zeros() / 8;
        // Neighbouring digits are combined into pairs, then fours, then all eight.
        let ones = digits.unbounded_shl(64 - 8 * count);
        let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        Self { value: fours.wrapping_mul(10_000 << 32 | 1) >> 32, count: count as usize }
    }
}
