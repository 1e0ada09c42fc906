//! Writes a spectrum of 20,000 tests that each cover 2% of 500,000 lines, as a tar archive on
//! standard output: 20 GB, for piping into `faultwise locate -`.
//!
//! The argument is `scattered`, for lines drawn one by one, or `clustered`, for runs of 50.

use std::io::{self, Write};

use faultwise_core::Seed;

const TESTS: usize = 20_000;
const LINES: usize = 500_000;
const LINES_PER_TEST: usize = LINES / 50;
const TAR_BLOCK_BYTES: usize = 512;

fn main() -> io::Result<()> {
    let run_length = match faultwise_benches::arguments().first().map(String::as_str) {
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
    write_tar_entry(&mut out, "spectra", names.len(), |out| out.write_all(names.as_bytes()))?;

    let zero_row = "0 ".repeat(LINES) + "+\n";
    let mut rng = Seed(1).rng();
    write_tar_entry(&mut out, "matrix", TESTS * zero_row.len(), |out| {
        let mut row = zero_row.clone().into_bytes();
        for test in 0..TESTS {
            row.copy_from_slice(zero_row.as_bytes());
            for start in
                rand::seq::index::sample(&mut rng, LINES / run_length, LINES_PER_TEST / run_length)
            {
                for line in start * run_length..(start + 1) * run_length {
                    row[2 * line] = b'1';
                }
            }
            row[2 * LINES] = if test % 100 == 0 { b'-' } else { b'+' };
            out.write_all(&row)?;
        }
        Ok(())
    })?;
    // Two empty blocks end a tar archive.
    out.write_all(&[0; 2 * TAR_BLOCK_BYTES])?;
    out.flush()
}

fn write_tar_entry<W: Write>(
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
    out.write_all(&[0; TAR_BLOCK_BYTES][..size.next_multiple_of(TAR_BLOCK_BYTES) - size])
}
