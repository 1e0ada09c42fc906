//! An explanation in sentences.

use faultwise_fuzzplan::{Effect, Estimate, Explanation, Forecast, Trend, Verdict};
use faultwise_report::counted;

const RANDOM: &str = "The choices do not follow earlier trials. Add to --choices whatever else was set before a trial.";

/// Enough decimals of a percentage to show two digits of `chance`.
pub(super) fn decimals(chance: f64) -> usize {
    (-chance.log10()).floor().clamp(1.0, 6.0) as usize
}

fn and(items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub(super) struct Words<'a>(pub &'a Explanation);

impl Words<'_> {
    fn points(&self, share: f64) -> String {
        format!("{:.*}", decimals(self.0.chance), 100.0 * share)
    }

    /// The option that helps most, or else why there is none.
    pub(super) fn headline(&self) -> String {
        let Explanation { goal, choices, .. } = self.0;
        let with = |verdict| choices.iter().filter(move |effect| effect.verdict == verdict);
        let options = with(Verdict::Matters).flat_map(|it| it.options.iter().map(move |o| (it, o)));
        let helpful =
            options.filter(|it| it.1.stands_out).filter_map(|it| Some((it, it.1.change?)));
        let best = helpful.filter(|it| it.1.value > 0.0).max_by(|a, b| a.1.low.total_cmp(&b.1.low));
        let names = |verdict| and(with(verdict).map(|effect| &effect.choice));
        match best {
            Some(((effect, option), change)) => format!(
                "{}={} raises the chance of {goal} from {}% to {}%.",
                effect.choice,
                option.option,
                self.points(option.chance.value - change.value),
                self.points(option.chance.value),
            ),
            None if with(Verdict::Matters).count() > 0 => {
                format!("The chance of {goal} depends on {}.", names(Verdict::Matters))
            }
            None if with(Verdict::Confounded).count() > 0 => {
                format!(
                    "This log cannot tell whether {} leads to {goal}.",
                    names(Verdict::Confounded)
                )
            }
            None if with(Verdict::Irrelevant).count() == choices.len() => {
                format!("No choice on its own changes the chance of {goal} in its trial.")
            }
            None => format!("No choice is seen to change the chance of {goal} in its own trial."),
        }
    }

    pub(super) fn basis(&self) -> String {
        let Explanation { trials, chance, hits, .. } = self.0;
        format!(
            "It occurs in {} of {} ({}%).",
            hits.so_far,
            counted(*trials, "trial"),
            self.points(*chance)
        )
    }

    pub(super) fn verdict(&self, effect: &Effect) -> String {
        let Effect { choice, verdict, together_with, tied_to, options, .. } = effect;
        let bound = self.points(effect.largest_change);
        match (verdict, together_with) {
            _ if options.len() == 1 => {
                format!("{choice} never varies, so nothing can be said of it.")
            }
            (Verdict::Matters, None) => format!("{choice} matters."),
            (Verdict::Matters, Some(other)) => format!("{choice} matters together with {other}."),
            (Verdict::Confounded, _) => format!(
                "{choice} goes with the goal, but cannot be told apart from {}. Vary it on its own.",
                and(tied_to)
            ),
            (Verdict::Delayed, _) => {
                format!(
                    "{choice} shows no sure effect on its own trial, but does act on later ones."
                )
            }
            (Verdict::Irrelevant, _) => {
                format!(
                    "{choice} does not matter: no option moves the chance by more than {bound} points."
                )
            }
            _ if !tied_to.is_empty() => {
                format!(
                    "{choice} shows no sure effect, but cannot be told apart from {}.",
                    and(tied_to)
                )
            }
            _ => format!(
                "{choice} shows no sure effect, but one of up to {bound} points would need more trials."
            ),
        }
    }

    /// How the choices were made, and what follows from that.
    pub(super) fn caveats(&self) -> Vec<String> {
        let dependent = self.0.choices.iter().filter(|effect| !effect.depends_on.is_empty());
        let story = |Effect { choice, depends_on, held_fixed, .. }: &Effect| {
            let held = match held_fixed.is_empty() {
                true => "Nothing is held fixed".into(),
                false => format!("Held fixed: {}", and(held_fixed)),
            };
            format!("  {choice} went with {}. {held}.", and(depends_on))
        };
        let stories: Vec<String> = dependent.map(story).collect();
        let opening = match (self.0.adaptive, stories.is_empty()) {
            (_, true) => {
                return vec![RANDOM.into()];
            }
            (true, _) => "The choices were adaptive, so plain shares of hits may mislead:",
            (false, _) => "The choices were not independent, so plain shares of hits may mislead:",
        };
        let closing = "Nothing can allow for what steered the choices but is not in the log.";
        [vec![opening.into()], stories, vec![closing.into()]].concat()
    }

    pub(super) fn outlook(&self) -> Vec<String> {
        let Explanation { hits, findings, next_trials, .. } = self.0;
        let sentence = |forecast: &Forecast, what: &str| {
            let Estimate { value, low, high, .. } = forecast.expected;
            let trend = match forecast.trend {
                Trend::Rising => "is rising",
                Trend::Steady => "shows no trend",
                Trend::Falling => "is falling",
            };
            format!(
                "The rate of {what} {trend}: expect {value:.0} ({low} to {high}) in {}.",
                counted(forecast.ahead, "more trial")
            )
        };
        let mut lines = Vec::new();
        if findings.as_ref() != Some(hits) {
            lines.push(sentence(hits, "hits"));
        }
        if let Some(findings) = findings {
            let count = counted(findings.so_far, "distinct finding");
            lines.push(format!("The log has {count}. {}", sentence(findings, "new ones")));
        }
        if let [first, .., last] = next_trials[..] {
            let (first, last, count) = (self.points(first), self.points(last), next_trials.len());
            lines.push(format!(
                "The network gives the next trial {first}%, and the {count}th {last}%."
            ));
        }
        lines
    }
}
