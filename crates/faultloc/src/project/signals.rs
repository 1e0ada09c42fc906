//! What a project tells the ranker of each suspect.

use std::collections::{HashMap, HashSet};

use super::source::Line;
use super::{Place, Project};
use crate::Spectrum;
use crate::ranker::Sink;

/// The parts of a name in `snake_case` or `CamelCase`, without those that any test or file may have.
fn name_parts(name: &str) -> HashSet<String> {
    let mut spaced = String::with_capacity(name.len());
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let parts =
        spaced.split(|letter: char| !letter.is_alphabetic()).map(|part| part.trim_end_matches('s'));
    parts
        .filter(|part| part.len() > 1 && !["test", "lib", "mod", "init", "py"].contains(part))
        .map(Into::into)
        .collect()
}

impl Project {
    pub(crate) fn signals(
        &self,
        spectrum: &Spectrum,
        failing: &[usize],
        suspects: &[usize],
        sink: &mut Sink<'_>,
    ) {
        let mut give = |name, value: &mut dyn FnMut(usize) -> f64| {
            sink(name, &suspects.iter().map(|&it| value(it)).collect::<Vec<_>>())
        };
        let line = |element| self.place(element).and_then(|Place { file, line }| file.line(line));
        let mut of_line =
            |name, value: fn(&Line) -> f64| give(name, &mut |it| line(it).map_or(0.0, value));
        of_line("declares a function", |line| line.is_head.into());
        of_line("is a condition", |line| line.traits.is_condition.into());
        of_line("raises an error", |line| line.traits.raises.into());
        of_line("log words", |line| f64::from(line.traits.words).ln_1p());
        of_line("log operators", |line| f64::from(line.traits.operators).ln_1p());
        of_line("log constants", |line| f64::from(line.traits.constants).ln_1p());

        let share = 1.0 / failing.len() as f64;
        let function =
            |element: usize| Some((self.places[element]?.0, self.function_number(element)?));
        let (mut sites, mut callers) = (HashMap::<usize, f64>::new(), HashMap::<usize, f64>::new());
        let mut sites_by_function = HashMap::<_, Vec<(u32, f64)>>::new();
        for (&site, rest) in failing.iter().filter_map(|test| self.frames.get(test)?.split_first())
        {
            *sites.entry(site).or_default() += share;
            let others: HashSet<usize> =
                rest.iter().copied().filter(|&caller| caller != site).collect();
            others.into_iter().for_each(|caller| *callers.entry(caller).or_default() += share);
        }
        let mut listed: Vec<_> = sites.iter().map(|(&site, &share)| (site, share)).collect();
        listed.sort_unstable_by_key(|site| site.0);
        for (site, share) in listed {
            sites_by_function
                .entry(function(site))
                .or_default()
                .extend(self.places[site].map(|place| (place.1, share)));
        }
        give("failures raised at it", &mut |it| sites.get(&it).copied().unwrap_or(0.0));
        give("failures raised below it", &mut |it| callers.get(&it).copied().unwrap_or(0.0));
        let mut in_function = |name, nearness: fn(u32, u32) -> f64| {
            give(name, &mut |it| {
                let (Some(sites), Some((_, own))) =
                    (sites_by_function.get(&function(it)), self.places[it])
                else {
                    return 0.0;
                };
                sites.iter().map(|&(site, share)| share * nearness(own, site)).sum()
            });
        };
        in_function("failures raised soon after it", |own, site| {
            if own < site { f64::from(site - own).sqrt().recip() } else { 0.0 }
        });
        in_function("failures raised before it in its function", |own, site| (own > site).into());

        // A test is often named after what it tests.
        let mut mentions = HashMap::<String, f64>::new();
        let names = failing.iter().filter_map(|&test| spectrum.tests()[test].name());
        names.flat_map(name_parts).for_each(|part| *mentions.entry(part).or_default() += 1.0);
        let mut known = HashMap::<&str, f64>::new();
        let mut mentioned = |name| {
            *known.entry(name).or_insert_with(|| {
                let parts = name_parts(name);
                share * parts.iter().filter_map(|part| mentions.get(part)).sum::<f64>()
                    / parts.len().max(1) as f64
            })
        };
        let function_name =
            |element| self.place(element).and_then(|Place { file, line }| file.function(line));
        give("the failing tests name its function", &mut |it| {
            function_name(it).map_or(0.0, |(name, _)| mentioned(name))
        });
        let stem =
            |element| std::path::Path::new(self.place(element)?.file.path()).file_stem()?.to_str();
        give("the failing tests name its file", &mut |it| stem(it).map_or(0.0, &mut mentioned));
    }
}
