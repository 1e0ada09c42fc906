//! `--budget` and `--confidence`

use faultwise_testselect::Goal;

use crate::units::{decimal, parse_time};

#[derive(Debug, clap::Args)]
#[group(id = "goal", multiple = false)]
pub(super) struct Wanted {
    /// Spend this share of the tests' time, or this much of it, such as 20% or 10m. Tests that must run
    /// may take more, and a changed build file runs all
    #[arg(long, value_name = "SHARE|TIME", value_parser = parse_budget)]
    budget: Option<Goal>,
    /// Run enough that this share of failing builds still fail, such as 95%
    #[arg(long, value_name = "SHARE", value_parser = parse_confidence)]
    confidence: Option<Goal>,
}

impl Wanted {
    pub(super) fn goal(&self) -> Option<Goal> {
        self.budget.or(self.confidence)
    }
}

fn percentage(text: &str) -> Option<f64> {
    let percent = decimal(text.trim().strip_suffix('%')?.trim())?;
    (percent > 0.0 && percent <= 100.0).then_some(percent / 100.0)
}

fn parse_budget(text: &str) -> Result<Goal, &'static str> {
    // A bare number could be a share or a time.
    let time = || parse_time(text).ok().filter(|_| text.parse::<f64>().is_err());
    let goal =
        percentage(text).map(Goal::Share).or_else(|| Some(Goal::Seconds(time()?.as_secs_f64())));
    goal.ok_or("expected a share above 0% and up to 100%, such as 20%, or a time, such as 10m")
}

fn parse_confidence(text: &str) -> Result<Goal, &'static str> {
    let fraction = || text.parse().ok().filter(|&share| share > 0.0 && share < 1.0);
    let share = percentage(text).or_else(fraction);
    share.map(Goal::Confidence).ok_or("expected a share above 0% and up to 100%, such as 95%")
}
