//! Describes the result of `fuzz explain` in sentences, for the text and the page. [`super`]
//! defines choices, options, hits and findings.

use faultwise_fuzzplan::{Effect, Estimate, Explanation, Forecast, OptionEffect, Trend, Verdict};
use faultwise_report::counted;

/// Returns the number of decimals that a percentage needs to show two digits of `chance`.
pub(super) fn percent_decimals(chance: f64) -> usize {
    (-chance.log10()).floor().clamp(1.0, 6.0) as usize
}

/// Joins items as in `a, b and c`.
fn join_with_and(items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Writes the sentences about one explanation.
pub(super) struct Sentences<'a> {
    explanation: &'a Explanation,
}

/// An option that significantly raises the chance of the goal.
struct HelpfulOption<'a> {
    choice: &'a str,
    option: &'a OptionEffect,
    change: Estimate,
}

impl<'a> Sentences<'a> {
    pub(super) fn new(explanation: &'a Explanation) -> Self {
        Self { explanation }
    }

    /// Formats a fraction as a percentage, without the `%`.
    fn percent(&self, fraction: f64) -> String {
        format!("{:.*}", percent_decimals(self.explanation.chance), 100.0 * fraction)
    }

    fn choices_with(&self, verdict: Verdict) -> Vec<&'a str> {
        let effects = self.explanation.choices.iter().filter(|effect| effect.verdict == verdict);
        effects.map(|effect| effect.choice.as_str()).collect()
    }

    /// Returns the helpful option whose change has the highest lower bound.
    fn most_helpful_option(&self) -> Option<HelpfulOption<'a>> {
        let mut helpful = Vec::new();
        for effect in
            self.explanation.choices.iter().filter(|effect| effect.verdict == Verdict::Matters)
        {
            for option in effect.options.iter().filter(|option| option.stands_out) {
                if let Some(change) = option.change
                    && change.value > 0.0
                {
                    helpful.push(HelpfulOption { choice: &effect.choice, option, change });
                }
            }
        }
        helpful.into_iter().max_by(|a, b| a.change.low.total_cmp(&b.change.low))
    }

    /// Names the option that helps most, or says why there is none.
    pub(super) fn headline(&self) -> String {
        let goal = &self.explanation.goal;
        if let Some(HelpfulOption { choice, option, change }) = self.most_helpful_option() {
            let without = self.percent(option.chance.value - change.value);
            let with = self.percent(option.chance.value);
            return format!(
                "{choice}={} raises the chance of {goal} from {without}% to {with}%.",
                option.option
            );
        }
        let relevant = self.choices_with(Verdict::Matters);
        let confounded = self.choices_with(Verdict::Confounded);
        if !relevant.is_empty() {
            format!("The chance of {goal} depends on {}.", join_with_and(relevant))
        } else if !confounded.is_empty() {
            format!("This log cannot tell whether {} leads to {goal}.", join_with_and(confounded))
        } else if self.choices_with(Verdict::Irrelevant).len() == self.explanation.choices.len() {
            format!("No choice on its own changes the chance of {goal} in its trial.")
        } else {
            format!("No choice is seen to change the chance of {goal} in its own trial.")
        }
    }

    /// Says how often the goal occurs.
    pub(super) fn frequency(&self) -> String {
        let Explanation { trials, chance, hits, .. } = self.explanation;
        format!(
            "It occurs in {} of {} ({}%).",
            hits.so_far,
            counted(*trials, "trial"),
            self.percent(*chance)
        )
    }

    /// Says whether one choice affects the chance of the goal.
    pub(super) fn verdict(&self, effect: &Effect) -> String {
        let choice = &effect.choice;
        if effect.options.len() == 1 {
            return format!("{choice} never varies, so nothing can be said of it.");
        }
        let bound = self.percent(effect.largest_change);
        let confounders = join_with_and(&effect.tied_to);
        match (effect.verdict, &effect.together_with) {
            (Verdict::Matters, None) => format!("{choice} matters."),
            (Verdict::Matters, Some(other)) => format!("{choice} matters together with {other}."),
            (Verdict::Confounded, _) => format!(
                "{choice} is associated with the goal, but cannot be told apart from {confounders}. Vary it on its own."
            ),
            (Verdict::Delayed, _) => {
                format!(
                    "{choice} shows no significant effect on its own trial, but does affect later ones."
                )
            }
            (Verdict::Irrelevant, _) => {
                format!(
                    "{choice} does not matter: no option moves the chance by more than {bound} points."
                )
            }
            _ if !effect.tied_to.is_empty() => {
                format!(
                    "{choice} shows no significant effect, but cannot be told apart from {confounders}."
                )
            }
            _ => format!(
                "{choice} shows no significant effect, but ruling out one of up to {bound} points needs more trials."
            ),
        }
    }

    /// Says what the choices depended on, and what was therefore held fixed.
    pub(super) fn dependencies(&self) -> Vec<String> {
        let Explanation { choices, adaptive, .. } = self.explanation;
        if choices.iter().all(|effect| effect.depends_on.is_empty()) {
            let advice = "Add to --choices whatever else was set before a trial.";
            return vec![format!("The choices do not follow earlier trials. {advice}")];
        }
        let kind = if *adaptive { "adaptive" } else { "not independent" };
        let mut lines = vec![format!("The choices were {kind}, so raw rates of hits may mislead:")];
        for effect in choices.iter().filter(|effect| !effect.depends_on.is_empty()) {
            let adjustment = if effect.held_fixed.is_empty() {
                "Nothing is held fixed".into()
            } else {
                format!("Held fixed: {}", join_with_and(&effect.held_fixed))
            };
            let causes = join_with_and(&effect.depends_on);
            lines.push(format!("  {} depended on {causes}. {adjustment}.", effect.choice));
        }
        lines.push(
            "Anything that steered the choices but is not in the log cannot be adjusted for."
                .into(),
        );
        lines
    }

    /// Says how many hits and findings to expect.
    pub(super) fn forecasts(&self) -> Vec<String> {
        let Explanation { hits, findings, next_trials, .. } = self.explanation;
        let mut lines = Vec::new();
        // If the goal is a new value, the hits are the findings.
        if findings.as_ref() != Some(hits) {
            lines.push(describe_forecast(hits, "hits"));
        }
        if let Some(findings) = findings {
            let count = counted(findings.so_far, "distinct finding");
            lines.push(format!("The log has {count}. {}", describe_forecast(findings, "new ones")));
        }
        if let [first, .., last] = next_trials[..] {
            lines.push(format!(
                "The network gives the next trial {}%, and the {}th {}%.",
                self.percent(first),
                next_trials.len(),
                self.percent(last)
            ));
        }
        lines
    }
}

/// Says how many more `events`, such as "hits", to expect.
fn describe_forecast(forecast: &Forecast, events: &str) -> String {
    let Estimate { value, low, high, .. } = forecast.expected;
    let trend = match forecast.trend {
        Trend::Rising => "is rising",
        Trend::Steady => "shows no trend",
        Trend::Falling => "is falling",
    };
    let trials = counted(forecast.ahead, "more trial");
    format!("The rate of {events} {trend}: expect {value:.0} ({low} to {high}) in {trials}.")
}
