//! Times linfa or smartcore on one case of `benches/versus svm`.
//!
//! usage: svm {linfa,smartcore} FOLDER SETTINGS_AS_JSON
//!
//! The folder holds `x`, `y` and `unseen`, as little-endian `f64` in row order. The program prints
//! a measurement for training. Then it writes the file `predicted`, and prints the time for that.

mod with_linfa;
mod with_smartcore;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};
use faultwise_benches::{arguments, min_time};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
enum Machine {
    #[serde(rename = "SVC")]
    Svc,
    #[serde(rename = "NuSVC")]
    NuSvc,
    #[serde(rename = "OneClassSVM")]
    OneClass,
    #[serde(rename = "SVR")]
    Svr,
    #[serde(rename = "NuSVR")]
    NuSvr,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kernel {
    Linear,
    Poly,
    Rbf,
    Sigmoid,
}

/// The fields of `Settings` in `svm_cases.py`, and the time limit.
#[derive(Deserialize)]
struct Settings {
    machine: Machine,
    kernel: Kernel,
    gamma: f64,
    degree: f64,
    coef0: f64,
    c: f64,
    nu: f64,
    epsilon: f64,
    tolerance: f64,
    time_limit: u32,
}

struct Problem {
    settings: Settings,
    columns: usize,
    x: Vec<f64>,
    y: Vec<f64>,
    unseen: Vec<f64>,
}

/// The seconds that prediction took, and the predictions.
type Predictions = (f64, Vec<f64>);

impl Problem {
    /// Times `work`. If one run outlasts the time limit, SIGALRM ends the process.
    fn time<T>(&self, mut work: impl FnMut() -> T) -> (f64, T) {
        // SAFETY: `alarm` only sets a timer. A timer of CPU time would coarsen the CPU clock.
        let alarm = |seconds| unsafe { libc::alarm(seconds) };
        let measured = min_time(|| {
            alarm(self.settings.time_limit);
            work()
        });
        alarm(0);
        measured
    }
}

fn main() -> Result<()> {
    let [peer, folder, settings] = &arguments()[..] else {
        bail!("run this through `benches/versus svm`");
    };
    let folder = PathBuf::from(folder);
    let read = |name| -> Result<Vec<f64>> {
        let bytes = fs::read(folder.join(name))?;
        Ok(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    };
    let x = read("x")?;
    let y = read("y")?;
    let settings = serde_json::from_str(settings)?;
    let problem = Problem { settings, columns: x.len() / y.len(), x, y, unseen: read("unseen")? };
    let (seconds, predicted) = match peer.as_str() {
        "linfa" => with_linfa::run(&problem)?,
        "smartcore" => with_smartcore::run(&problem)?,
        _ => bail!("no peer is called {peer}"),
    };
    let bytes: Vec<u8> = predicted.into_iter().flat_map(f64::to_le_bytes).collect();
    fs::write(folder.join("predicted"), bytes)?;
    println!("{seconds:e}");
    Ok(())
}
