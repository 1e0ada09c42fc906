//! Comparing methods on versions whose faults are known.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::{InvalidSetting, Monitor, Progress, Seed, Silent};
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::{
    Cost, Evidence, Localization, Localizer, LocateError, Method, Project, Spectrum, Version,
};

type LocateFn<'a> =
    dyn Fn(Evidence<'_>, Seed, &dyn Monitor) -> Result<Localization, LocateError> + Sync + 'a;
type ProjectFn<'a> = dyn Fn(&Version) -> Option<Project> + Sync + 'a;

struct NamedMethod<'a> {
    name: String,
    is_randomized: bool,
    locate: Box<LocateFn<'a>>,
}

/// Runs methods on many versions, in parallel, and evaluates their rankings. A method is given only
/// the [`Evidence`], so it cannot see where the fault is.
///
/// ```
/// use faultwise_faultloc::{Formula, Method, Outcome, Spectrum, Study, Version};
///
/// let mut spectrum = Spectrum::new();
/// let correct = spectrum.add_element("mid.c:3")?;
/// let faulty = spectrum.add_element("mid.c:7")?;
/// spectrum.add_test(None, Outcome::Passed, [correct])?;
/// spectrum.add_test(None, Outcome::Failed, [correct, faulty])?;
///
/// // `Version::open_all` reads versions from folders and archives.
/// let versions = [Version { program: "mid".into(), name: "v1".into(), spectrum, faults: vec![faulty] }];
/// let results = Study::new().method(Method::Formula(Formula::Op2)).run(&versions)?;
/// let op2 = results.summary("Op2");
/// assert_eq!((op2.top(1), op2.exam()), (1.0, 50.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Study<'a> {
    methods: Vec<NamedMethod<'a>>,
    seeds: usize,
    open_project: Box<ProjectFn<'a>>,
}

impl<'a> Study<'a> {
    /// Creates a study with no methods and one seed.
    pub fn new() -> Self {
        Self { methods: Vec::new(), seeds: 1, open_project: Box::new(|_| None) }
    }

    /// Adds a method with its default settings, under its display name.
    #[must_use]
    pub fn method(mut self, method: Method) -> Self {
        self.methods.push(NamedMethod {
            name: method.to_string(),
            is_randomized: !matches!(method, Method::Learned | Method::Formula(_)),
            locate: Box::new(move |evidence, seed, monitor| method.locate(evidence, seed, monitor)),
        });
        self
    }

    /// Adds any method that does not depend on a seed.
    #[must_use]
    pub fn localizer(
        mut self,
        name: impl Into<String>,
        localizer: impl Localizer + Sync + 'a,
    ) -> Self {
        self.methods.push(NamedMethod {
            name: name.into(),
            is_randomized: false,
            locate: Box::new(move |evidence, _, monitor| localizer.localize(evidence, monitor)),
        });
        self
    }

    /// Gives the methods each version's source code, where `open` finds it.
    #[must_use]
    pub fn projects(self, open: impl Fn(&Version) -> Option<Project> + Sync + 'a) -> Self {
        Self { open_project: Box::new(open), ..self }
    }

    /// Adds a function of the spectrum, which is run once for each seed.
    #[must_use]
    pub fn custom(
        mut self,
        name: impl Into<String>,
        locate: impl Fn(&Spectrum, Seed, &dyn Monitor) -> Result<Localization, LocateError> + Sync + 'a,
    ) -> Self {
        self.methods.push(NamedMethod {
            name: name.into(),
            is_randomized: true,
            locate: Box::new(move |evidence, seed, monitor| {
                locate(evidence.spectrum, seed, monitor)
            }),
        });
        self
    }

    /// Runs each randomized method with the seeds `0..seeds`.
    #[must_use]
    pub fn seeds(self, seeds: usize) -> Self {
        Self { seeds, ..self }
    }

    /// Evaluates each method on those of `versions` that are [usable](Version::is_usable).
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
            for method in &self.methods {
                let seeds = if method.is_randomized { self.seeds as u64 } else { 1 };
                jobs.extend((0..seeds).map(|seed| (version, method, Seed(seed))));
            }
        }
        let finished = AtomicU64::new(0);
        let total = Some(jobs.len() as u64);
        let report =
            || monitor.report(&Progress::new("runs", finished.load(Ordering::Relaxed), total));
        let run = |(version, method, seed): (&'v Version, &NamedMethod<'_>, Seed)| {
            let project = (self.open_project)(version);
            let evidence = Evidence::new(&version.spectrum, project.as_ref());
            // The method's own progress is replaced by the study's, so that it can still be
            // cancelled.
            let result = (method.locate)(evidence, seed, &|_: &Progress<'_>| report());
            finished.fetch_add(1, Ordering::Relaxed);
            if report().is_break() {
                return Err(LocateError::Cancelled);
            }
            let in_this_run = |cause: LocateError| LocateError::Run {
                method: method.name.clone(),
                version: format!("{}/{}", version.program, version.name),
                cause: cause.into(),
            };
            let localization = result.map_err(in_this_run)?;
            let cost = cost_of(version, &localization).map_err(in_this_run)?;
            let seed = method.is_randomized.then_some(seed);
            Ok(Run { version, method: method.name.clone(), seed, localization, cost })
        };
        let runs = jobs.into_par_iter().with_max_len(1).map(run).collect::<Result<_, _>>()?;
        Ok(Results { runs })
    }
}

fn cost_of(version: &Version, localization: &Localization) -> Result<Cost, LocateError> {
    let expected = version.spectrum.elements().len();
    let found = localization.ranking.scores().len();
    if found != expected {
        return Err(LocateError::ScoreCount { expected, found });
    }
    localization.ranking.cost(&version.faults).ok_or(LocateError::NoUsableVersion)
}

impl Default for Study<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Study<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let methods: Vec<_> = self.methods.iter().map(|method| &method.name).collect();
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
    /// The seed, if the method is randomized.
    pub seed: Option<Seed>,
    /// What the method found.
    pub localization: Localization,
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

    /// The metrics of the method called `method`.
    pub fn summary(&self, method: &str) -> Summary<'_> {
        Summary { runs: self.runs.iter().filter(|run| run.method == method).collect() }
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.collect::<IndexSet<_>>().into_iter().collect()
}

/// The metrics of one method. Each is a mean over the seeds, and NaN if there are no runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary<'a> {
    runs: Vec<&'a Run<'a>>,
}

impl Summary<'_> {
    /// Restricts the summary to the versions of `program`.
    #[must_use]
    pub fn for_program(&self, program: &str) -> Self {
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

    fn mean(&self, metric: impl Fn(&Cost) -> f64) -> f64 {
        self.runs.iter().map(|run| metric(&run.cost)).sum::<f64>() / self.runs.len() as f64
    }
}
