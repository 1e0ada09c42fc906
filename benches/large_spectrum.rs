//! Writes a spectrum of 20,000 tests that each cover 2% of 500,000 lines, as a tar archive on
//! standard output: 20 GB, for piping into `faultwise locate -`.
//!
//! The argument is `scattered`, for lines drawn one by one, or `clustered`, for stretches of 50.

use std::io::{self, Write};

use faultwise_core::Seed;

const TESTS: usize = 20_000;
const LINES: usize = 500_000;
const COVERED: usize = LINES / 50;
const BLOCK: usize = 512;

fn main() -> io::Result<()> {
    let stretch = match faultwise_benches::arguments().first().map(String::as_str) {
        Some("scattered") => 1,
        Some("clustered") => 50,
        _ => {
            eprintln!("usage: large_spectrum scattered|clustered | faultwise locate -");
            return Ok(());
        }
    };
    let mut out = io::stdout().lock();
    let name =
        |line| format!("src/module_{}/part_{}.rs:{}\n", line / 20_000, line / 500, line % 500);
    let names: String = (0..LINES).map(name).collect();
    member(&mut out, "spectra", names.len(), |out| out.write_all(names.as_bytes()))?;

    let (empty, mut rng) = ("0 ".repeat(LINES) + "+\n", Seed(1).rng());
    member(&mut out, "matrix", TESTS * empty.len(), |out| {
        let mut row = empty.clone().into_bytes();
        (0..TESTS).try_for_each(|test| {
            row.copy_from_slice(empty.as_bytes());
            for start in rand::seq::index::sample(&mut rng, LINES / stretch, COVERED / stretch) {
                (start * stretch..(start + 1) * stretch).for_each(|line| row[2 * line] = b'1');
            }
            row[2 * LINES] = if test % 100 == 0 { b'-' } else { b'+' };
            out.write_all(&row)
        })
    })?;
    out.write_all(&[0; 2 * BLOCK])?;
    out.flush()
}

fn member<W: Write>(
    out: &mut W,
    name: &str,
    size: usize,
    fill: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name)?;
    header.set_size(size as u64);
    header.set_cksum();
    out.write_all(header.as_bytes())?;
    fill(out)?;
    out.write_all(&[0; BLOCK][..size.next_multiple_of(BLOCK) - size])
}
