//! Finds the faulty line of a small function from the coverage and outcomes of six tests.
//!
//!     cargo run -p faultwise-faultloc --example rank_lines

use faultwise_faultloc::{Formula, Outcome, Spectrum};

const LINES: [&str; 4] = ["let low = a.min(b)", "let high = a.max(b)", "return low", "return high"];

/// Should clamp `value` to the range between `a` and `b`. It appends the index of each line that it
/// runs to `covered`, as a coverage tool would.
fn clamp(value: i32, a: i32, b: i32, covered: &mut Vec<usize>) -> i32 {
    covered.extend([0, 1]);
    let low = a.min(b);
    let high = a.max(b);
    if value < low {
        covered.push(2);
        return low;
    }
    if value > high {
        covered.push(3);
        // This is the fault: it should return `high`.
        return b;
    }
    value
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut spectrum = Spectrum::new();
    for line in LINES {
        spectrum.add_element(line)?;
    }
    for (value, a, b) in [(5, 1, 9), (0, 1, 9), (12, 1, 9), (5, 9, 1), (0, 9, 1), (12, 9, 1)] {
        let mut covered = Vec::new();
        let passed = clamp(value, a, b, &mut covered) == value.clamp(1, 9);
        let outcome = if passed { Outcome::Passed } else { Outcome::Failed };
        spectrum.add_test(None, outcome, covered)?;
    }

    println!("rank  score  line");
    for (element, tie) in spectrum.rank(&Formula::Ochiai)?.iter() {
        println!("{:>4}  {:.3}  {}", tie.rank(), tie.score, spectrum.name(element));
    }
    Ok(())
}
