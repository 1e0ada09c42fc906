//! Comparing methods on versions whose faults are known.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::{InvalidSetting, Monitor, Progress, Seed, Silent};
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::{Cost, LocateError, Located, Method, Spectrum, Version};

type Locate<'a> = dyn Fn(&Spectrum, Seed, &dyn Monitor) -> Result<Located, LocateError> + Sync + 'a;

struct Entrant<'a> {
    name: String,
    random: bool,
    locate: Box<Locate<'a>>,
}

/// Runs methods on many versions, in parallel, and judges their rankings. A method is given only the
/// spectrum, so it cannot see where the fault is.
///
/// ```
/// use faultwise_faultloc::{Formula, Method, Outcome, Spectrum, Study, Version};
///
/// let mut spectrum = Spectrum::new();
/// let (sound, faulty) = (spectrum.add_element("mid.c:3")?, spectrum.add_element("mid.c:7")?);
/// spectrum.add_test(None, Outcome::Passed, [sound])?;
/// spectrum.add_test(None, Outcome::Failed, [sound, faulty])?;
///
/// // `Version::open_all` reads versions from folders and archives.
/// let (program, name) = ("mid".into(), "v1".into());
/// let versions = [Version { program, name, spectrum, faults: vec![faulty] }];
/// let results = Study::new().method(Method::Formula(Formula::Op2)).run(&versions)?;
/// assert_eq!((results.of("Op2").top(1), results.of("Op2").exam()), (1.0, 50.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Study<'a> {
    entrants: Vec<Entrant<'a>>,
    seeds: usize,
}

impl<'a> Study<'a> {
    /// A study of no methods yet, with one seed.
    pub fn new() -> Self {
        Self { entrants: Vec::new(), seeds: 1 }
    }

    /// Adds a method with its default settings, under the name that it displays.
    #[must_use]
    pub fn method(mut self, method: Method) -> Self {
        self.entrants.push(Entrant {
            name: method.to_string(),
            random: !matches!(method, Method::Learned | Method::Formula(_)),
            locate: Box::new(move |spectrum, seed, monitor| method.locate(spectrum, seed, monitor)),
        });
        self
    }

    /// Adds a method of your own, which is run once for each seed.
    #[must_use]
    pub fn custom(
        mut self,
        name: impl Into<String>,
        locate: impl Fn(&Spectrum, Seed, &dyn Monitor) -> Result<Located, LocateError> + Sync + 'a,
    ) -> Self {
        self.entrants.push(Entrant { name: name.into(), random: true, locate: Box::new(locate) });
        self
    }

    /// Runs each method but the formulas with the seeds from 0 to below `seeds`.
    #[must_use]
    pub fn seeds(self, seeds: usize) -> Self {
        Self { seeds, ..self }
    }

    /// Judges each method on those of `versions` that are [usable](Version::is_usable).
    ///
    /// # Errors
    /// There is no seed or no usable version, or a method failed.
    pub fn run<'v>(&self, versions: &'v [Version]) -> Result<Results<'v>, LocateError> {
        self.run_with(versions, &Silent)
    }

    /// [`run`](Self::run), reporting the finished runs to `monitor`.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or the monitor cancelled.
    pub fn run_with<'v>(
        &self,
        versions: &'v [Version],
        monitor: &dyn Monitor,
    ) -> Result<Results<'v>, LocateError> {
        InvalidSetting::at_least("seeds", self.seeds, 1)?;
        InvalidSetting::at_most("seeds", self.seeds, 10_000)?;
        if !versions.iter().any(Version::is_usable) {
            return Err(LocateError::NoUsableVersion);
        }
        let mut jobs = Vec::new();
        for version in versions.iter().filter(|version| version.is_usable()) {
            for entrant in &self.entrants {
                let seeds = if entrant.random { self.seeds as u64 } else { 1 };
                jobs.extend((0..seeds).map(|seed| (version, entrant, Seed(seed))));
            }
        }
        let (done, total) = (AtomicU64::new(0), Some(jobs.len() as u64));
        let report = || monitor.report(&Progress::new("runs", done.load(Ordering::Relaxed), total));
        let run = |(version, entrant, seed): (&'v Version, &Entrant<'_>, Seed)| {
            let located = (entrant.locate)(&version.spectrum, seed, &|_: &Progress<'_>| report());
            done.fetch_add(1, Ordering::Relaxed);
            if report().is_break() {
                return Err(LocateError::Cancelled);
            }
            let method = entrant.name.clone();
            let judged = located.and_then(|located| Ok((judge(version, &located)?, located)));
            let (cost, located) = judged.map_err(|cause| LocateError::Run {
                method: method.clone(),
                version: format!("{}/{}", version.program, version.name),
                cause: cause.into(),
            })?;
            Ok(Run { version, method, seed: entrant.random.then_some(seed), located, cost })
        };
        let runs = jobs.into_par_iter().with_max_len(1).map(run).collect::<Result<_, _>>()?;
        Ok(Results { runs })
    }
}

fn judge(version: &Version, located: &Located) -> Result<Cost, LocateError> {
    let (found, expected) = (located.ranking.scores().len(), version.spectrum.elements().len());
    if found != expected {
        return Err(LocateError::ScoreCount { expected, found });
    }
    located.ranking.cost(&version.faults).ok_or(LocateError::NoUsableVersion)
}

impl Default for Study<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Study<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let methods: Vec<_> = self.entrants.iter().map(|entrant| &entrant.name).collect();
        f.debug_struct("Study").field("methods", &methods).field("seeds", &self.seeds).finish()
    }
}

/// One method on one version.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run<'a> {
    /// The version.
    pub version: &'a Version,
    /// The name of the method.
    pub method: String,
    /// The seed, unless the method is a formula.
    pub seed: Option<Seed>,
    /// What the method found.
    pub located: Located,
    /// How far down that ranking the first fault is.
    pub cost: Cost,
}

/// The runs of a [`Study`].
#[derive(Clone, Debug, PartialEq)]
pub struct Results<'a> {
    runs: Vec<Run<'a>>,
}

impl Results<'_> {
    /// All runs, by version, method and seed.
    pub fn runs(&self) -> &[Run<'_>] {
        &self.runs
    }

    /// The names of the methods, in the order that they were added.
    pub fn methods(&self) -> Vec<&str> {
        distinct(self.runs.iter().map(|run| &*run.method))
    }

    /// The names of the programs.
    pub fn programs(&self) -> Vec<&str> {
        distinct(self.runs.iter().map(|run| &*run.version.program))
    }

    /// The runs of the method called `method`.
    pub fn of(&self, method: &str) -> Summary<'_> {
        Summary { runs: self.runs.iter().filter(|run| run.method == method).collect() }
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.collect::<IndexSet<_>>().into_iter().collect()
}

/// The figures of one method. Each is a mean over the seeds, and NaN if there are no runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary<'a> {
    runs: Vec<&'a Run<'a>>,
}

impl Summary<'_> {
    /// Only the versions of `program`.
    #[must_use]
    pub fn on(&self, program: &str) -> Self {
        let runs = self.runs.iter().filter(|run| run.version.program == program);
        Self { runs: runs.copied().collect() }
    }

    /// How many versions were ranked.
    pub fn versions(&self) -> usize {
        self.runs.chunk_by(|a, b| std::ptr::eq(a.version, b.version)).count()
    }

    /// The mean of [`Cost::exam`].
    pub fn exam(&self) -> f64 {
        self.mean(Cost::exam)
    }

    /// Imp: the elements read over all versions, as a percentage of all their elements.
    pub fn imp(&self) -> f64 {
        100.0 * self.mean(Cost::rank) / self.mean(|cost| cost.elements() as f64)
    }

    /// Top-k: the expected number of versions with a fault among the first `k` elements.
    pub fn top(&self, k: usize) -> f64 {
        self.mean(|cost| cost.top(k)) * self.versions() as f64
    }

    /// The percentage of versions whose EXAM is at most `exam`.
    pub fn within(&self, exam: f64) -> f64 {
        self.mean(|cost| if cost.exam() <= exam { 100.0 } else { 0.0 })
    }

    fn mean(&self, figure: impl Fn(&Cost) -> f64) -> f64 {
        self.runs.iter().map(|run| figure(&run.cost)).sum::<f64>() / self.runs.len() as f64
    }
}
