//! Estimates the unobserved variables of a dynamic network in each step of one run.

use anyhow::{Context, Result};
use faultwise_bayesnet::{CsvReader, DynamicNetwork, Evidence, Marginals, Path, Track};
use faultwise_report::counted;
use serde::Serialize;

use crate::Reporter;

/// The result of [`track`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Tracked<'a> {
    /// The filtered and the smoothed distributions of each observed step.
    #[serde(flatten)]
    pub track: Track<'a>,
    /// The distributions in each step after the last observation.
    pub prediction: Vec<Marginals<'a>>,
    /// The likeliest states of all variables in all steps together, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_probable_path: Option<Path>,
    /// What was observed in each step.
    #[serde(skip)]
    pub observations: Vec<Evidence>,
}

/// Follows the run in `file`, which has a row for each step, and predicts `ahead` more steps. The
/// answers may take up to `max_bytes` of memory.
///
/// # Errors
/// The file cannot be read, its observations are impossible, or the answers need too much memory.
pub fn track<'a>(
    network: &'a DynamicNetwork,
    file: &std::path::Path,
    reader: CsvReader,
    ahead: usize,
    with_path: bool,
    max_bytes: u64,
    reporter: &dyn Reporter,
) -> Result<Tracked<'a>> {
    let reader = reader.variables(network.variables());
    let observations = reader.read_observations(crate::reporter::open(file, reporter)?)?;
    warn_about_gaps(&observations, reporter);
    let mut filter = network.filter().memory(max_bytes);
    let file_name = || file.display().to_string();
    let track = filter.track(&observations, reporter).with_context(file_name)?;
    let prediction = filter.predict(ahead).context("cannot predict")?;
    let mut most_probable_path = None;
    if with_path {
        most_probable_path =
            Some(filter.most_probable_path(&observations).with_context(file_name)?);
    }
    Ok(Tracked { track, prediction, most_probable_path, observations })
}

fn has_observation(step: &Evidence) -> bool {
    step.iter().len() > 0
}

/// Warns about unobserved steps that the user probably did not intend.
fn warn_about_gaps(observations: &[Evidence], reporter: &dyn Reporter) {
    let has_consecutive = observations.windows(2).any(|pair| pair.iter().all(has_observation));
    if observations.len() > 2 && !has_consecutive {
        reporter.remark(
            "No two steps in a row were observed. If steps count in tens or the like, add --drop step.",
        );
    }
    let empty_at_end = observations.iter().rev().take_while(|step| !has_observation(step)).count();
    if empty_at_end > 0 {
        let rows = counted(empty_at_end, "row");
        reporter
            .remark(&format!("The file ends in {rows} of empty cells, each of which is a step."));
    }
}
