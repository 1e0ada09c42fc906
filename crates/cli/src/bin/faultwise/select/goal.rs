//! The options `--budget` and `--confidence`.

use faultwise_testselect::Goal;

use crate::units::{decimal, parse_time};

#[derive(Debug, clap::Args)]
#[group(id = "goal", multiple = false)]
pub(super) struct GoalOptions {
    /// Spend this share of the tests' time, or this much time, such as 20% or 10m. The tests that must
    /// run may take longer, and all run if a build file changed or the change is unknown
    #[arg(long, value_name = "SHARE|TIME", value_parser = parse_budget)]
    budget: Option<Goal>,
    /// Run enough tests to catch this share of failing builds, such as 95%
    #[arg(long, value_name = "SHARE", value_parser = parse_confidence)]
    confidence: Option<Goal>,
}

impl GoalOptions {
    pub(super) fn goal(&self) -> Option<Goal> {
        self.budget.or(self.confidence)
    }
}

/// Parses text such as `20%` as a fraction above 0 and at most 1.
fn parse_percentage(text: &str) -> Option<f64> {
    let percent = decimal(text.trim().strip_suffix('%')?.trim())?;
    (percent > 0.0 && percent <= 100.0).then_some(percent / 100.0)
}

fn parse_budget(text: &str) -> Result<Goal, &'static str> {
    if let Some(share) = parse_percentage(text) {
        return Ok(Goal::Share(share));
    }
    // A number without a unit is refused, because it could be a share or a time.
    let has_unit = text.parse::<f64>().is_err();
    match parse_time(text) {
        Ok(time) if has_unit => Ok(Goal::Seconds(time.as_secs_f64())),
        _ => Err("expected a share above 0% and up to 100%, such as 20%, or a time, such as 10m"),
    }
}

fn parse_confidence(text: &str) -> Result<Goal, &'static str> {
    if let Some(share) = parse_percentage(text) {
        return Ok(Goal::Confidence(share));
    }
    match text.parse() {
        Ok(share) if share > 0.0 && share < 1.0 => Ok(Goal::Confidence(share)),
        _ => Err("expected a share above 0% and up to 100%, such as 95%"),
    }
}
