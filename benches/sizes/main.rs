//! Times the libraries' main calls on a tiny input, a usual one and one ten times as large, in CPU
//! time on one thread: `cargo bench --bench sizes [-- WORD]`.
//!
//! The word `tiny` leaves out the larger sizes, and any other picks calls by name. Each call's result
//! is printed too, to compare between CPUs.

mod applications;
mod networks;
mod numeric;

use std::error::Error;

use faultwise_benches::{arguments, min_time};

/// A number from the result of a call, which shows that the work was done.
type Outcome = Result<f64, Box<dyn Error>>;
/// Prepares an input of some size, and returns the work to time on it. Each comes with a name that says
/// what grows, and the usual size. The tiny size is a hundredth of that.
type Call = fn(usize) -> Box<dyn Fn() -> Outcome>;

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let word = arguments().pop().unwrap_or_default();
    let calls = [numeric::CALLS, networks::CALLS, applications::CALLS].concat();
    println!("call,size,ms,result");
    for (name, usual, call) in
        calls.iter().filter(|(name, ..)| word == "tiny" || name.contains(&word))
    {
        let sizes = [usual / 100, *usual, usual * 10];
        for size in sizes.into_iter().take(if word == "tiny" { 1 } else { 3 }) {
            let (seconds, result) = min_time(call(size));
            println!("{name:?},{size},{:.3},{:e}", seconds * 1e3, result?);
        }
    }
    Ok(())
}
