//! Scores the verdict, the time to exhaustion and the restart advice on recorded runs.
//!
//!     cargo bench -p faultwise-benches --bench aging_accuracy -- [--misses] [FOLDER...]
//!
//! A folder is laid out as `fixtures/aging/runs`, which is the default. Several are also scored
//! together. `docs/aging.md` states the protocol.

use std::path::{Path, PathBuf};

use faultwise_aging::read::Reader;
use faultwise_aging::{Assessment, Check, Series, Verdict};
use faultwise_io::table::Table;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The shares of the time from `onset` to `death` at which the time left is asked for.
const QUERY_POINTS: [f64; 5] = [0.4, 0.5, 0.6, 0.7, 0.8];

// Restart advice is asked for from this time on, at this interval. Both are in seconds.
const FIRST_ADVICE: i32 = 60;
const ADVICE_INTERVAL: usize = 5;
/// Advice is in time if it comes this many seconds before the memory runs out.
const MIN_WARNING: f64 = 5.0;

/// The recorded memory use of one process, and the truth about it.
struct Run {
    name: String,
    series: Series,
    leaks: bool,
    limit: f64,
    /// The time at which the leak began, in seconds.
    onset: f64,
    /// The time at which the memory ran out, if it did.
    death: Option<f64>,
}

impl Run {
    /// Returns the samples up to this time.
    fn until(&self, seconds: f64) -> Series {
        self.series
            .prefix(self.series.samples().partition_point(|sample| sample.seconds <= seconds))
    }

    /// Assesses `prefix` against the run's memory limit.
    fn with_limit(&self, prefix: &Series) -> Result<Assessment> {
        Ok(Check::new().limit(self.limit).assess(prefix)?)
    }
}

fn load(folder: &Path) -> Result<Vec<Run>> {
    let table = |name| -> Result<Table> {
        Ok(Table::parse(&faultwise_io::Input::open(folder.join(name))?.into_text()?)?)
    };
    let numbers = |table: &Table, name| table.numbers(table.column(name)?);
    let index = table("index.csv")?;
    let truth = table("truth.csv")?;
    let onsets: Vec<_> =
        truth.cells(truth.column("file")?).zip(numbers(&truth, "onset")?).collect();
    let [leaks, limits, deaths] = [
        numbers(&index, "leaks")?,
        numbers(&index, "limit_bytes")?,
        numbers(&index, "exhausted_at")?,
    ];
    let run = |(row, file): (usize, &str)| {
        Ok(Run {
            name: file.into(),
            series: Reader::new().open(folder.join(file))?.remove(0).series,
            leaks: leaks[row] == Some(1.0),
            limit: limits[row].ok_or_else(|| format!("{file} has no limit"))?,
            onset: onsets
                .iter()
                .find(|(name, _)| *name == file)
                .and_then(|row| row.1)
                .unwrap_or(0.0),
            death: deaths[row],
        })
    };
    index.cells(index.column("file")?).enumerate().map(run).collect()
}

/// Lines of figures, and the cases that went wrong.
#[derive(Default)]
struct Report {
    figures: Vec<String>,
    misses: Vec<String>,
}

impl Report {
    /// Scores the verdicts on the first `percent` of each run.
    fn detection(&mut self, runs: &[Run], percent: usize) -> Result<()> {
        let mut verdicts = Vec::new();
        for run in runs {
            let prefix = run.series.prefix(run.series.samples().len() * percent / 100);
            let Assessment { verdict, reason, .. } = Check::new().assess(&prefix)?;
            let expected = if run.leaks { Verdict::Leak } else { Verdict::Healthy };
            if percent == 100 && verdict != expected {
                self.misses.push(format!("{}: {verdict}, {reason:?}", run.name));
            }
            verdicts.push((run.leaks, verdict));
        }
        let counts = |leaks| {
            [Verdict::Leak, Verdict::Unsure, Verdict::Healthy]
                .map(|verdict| verdicts.iter().filter(|&&case| case == (leaks, verdict)).count())
        };
        let leaking = counts(true);
        let others = counts(false);
        let f1 = share(2 * leaking[0], leaking[0] + others[0] + leaking.iter().sum::<usize>());
        self.figures.push(format!(
            "first {percent}%: F1 {f1:.3}; [leak, unsure, healthy] of leaks {leaking:?}, of others {others:?}"
        ));
        Ok(())
    }

    /// Scores the estimates of the time until the memory runs out.
    fn exhaustion(&mut self, runs: &[Run]) -> Result<()> {
        let mut errors = Vec::new();
        let mut widths = Vec::new();
        let mut covered = 0;
        for (run, death) in runs.iter().filter_map(|run| Some((run, run.death?))) {
            for point in QUERY_POINTS {
                let prefix = run.until(run.onset + point * (death - run.onset));
                let truth = death - prefix.samples().last().ok_or("an empty prefix")?.seconds;
                let answer = run.with_limit(&prefix)?.exhaustion;
                errors
                    .push(answer.map_or(f64::INFINITY, |estimate| {
                        (estimate.seconds - truth).abs() / truth
                    }));
                widths.push(
                    answer.map_or(f64::INFINITY, |estimate| (estimate.high - estimate.low) / truth),
                );
                covered += usize::from(
                    answer.is_some_and(|estimate| (estimate.low..=estimate.high).contains(&truth)),
                );
            }
        }
        self.figures.push(format!(
            "exhaustion: {} cases, median error {:.3}, truth in the interval {:.3}, median width {:.2}",
            errors.len(),
            median(&mut errors),
            share(covered, widths.len()),
            median(&mut widths),
        ));
        Ok(())
    }

    /// Scores the advice to restart: it should come in time for leaks, and never for other runs.
    fn restarts(&mut self, runs: &[Run]) -> Result<()> {
        let mut lifetime_used = Vec::new();
        let mut needless = 0;
        for run in runs.iter().filter(|run| !run.leaks || run.death.is_some()) {
            let end = run.series.samples().last().map_or(0.0, |sample| sample.seconds);
            let mut advised = None;
            for now in (FIRST_ADVICE..)
                .step_by(ADVICE_INTERVAL)
                .map(f64::from)
                .take_while(|&now| now < end)
            {
                if run.with_limit(&run.until(now))?.restart_now == Some(true) {
                    advised = Some(now);
                    break;
                }
            }
            let death = if run.leaks { run.death } else { None };
            match (advised, death) {
                (Some(now), Some(death)) if now <= death - MIN_WARNING => {
                    lifetime_used.push(now / death)
                }
                (_, Some(_)) => self.misses.push(format!("{}: not restarted in time", run.name)),
                (Some(now), None) => {
                    needless += 1;
                    self.misses.push(format!("{}: restarted needlessly at {now} s", run.name));
                }
                (None, None) => {}
            }
        }
        self.figures.push(format!(
            "restarts: {} of {} saved, median life used {:.2}, {needless} of {} needless",
            lifetime_used.len(),
            runs.iter().filter(|run| run.death.is_some()).count(),
            median(&mut lifetime_used),
            runs.iter().filter(|run| !run.leaks).count(),
        ));
        Ok(())
    }
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole as f64
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    values[last / 2].midpoint(values[last.div_ceil(2)])
}

fn score(title: &str, runs: &[Run], with_misses: bool) -> Result<()> {
    let mut report = Report::default();
    report.detection(runs, 100)?;
    report.detection(runs, 70)?;
    report.exhaustion(runs)?;
    report.restarts(runs)?;
    println!("{title}: {} runs", runs.len());
    for line in &report.figures {
        println!("  {line}");
    }
    if with_misses {
        for line in &report.misses {
            println!("    {line}");
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    // Cargo starts a benchmark in its package's folder; paths are relative to the workspace.
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..");
    let (flags, mut folders): (Vec<_>, Vec<_>) =
        faultwise_benches::arguments().into_iter().partition(|argument| argument == "--misses");
    if folders.is_empty() {
        folders.push("fixtures/aging/runs".into());
    }
    let mut all = Vec::new();
    for folder in &folders {
        let runs = load(&root.join(folder))?;
        score(folder, &runs, !flags.is_empty())?;
        all.extend(runs);
    }
    if folders.len() > 1 { score("together", &all, false) } else { Ok(()) }
}
