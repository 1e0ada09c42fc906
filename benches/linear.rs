//! Times linear training, for `benches/versus linear` to compare with LIBLINEAR.
//!
//! usage: linear DATA
//!
//! For each line of LIBLINEAR's options on standard input, it prints the time and the objective. The
//! data is read only once, and the peer can run between two lines.

use faultwise_benches::{arguments, min_time, report};
use faultwise_core::{BoxError, Learner};
use faultwise_svm::liblinear::{Examples, Options};

fn main() -> Result<(), BoxError> {
    let [data] = &arguments()[..] else {
        eprintln!("Run this through `benches/versus linear`.");
        return Ok(());
    };
    let examples = Examples::open(data)?;
    for line in std::io::stdin().lines() {
        let options: Options = line?.parse()?;
        let (seconds, model) = min_time(|| options.fit(&examples));
        report(seconds, model?.coefficients().report().ok_or("it has no report")?.objective());
    }
    Ok(())
}
