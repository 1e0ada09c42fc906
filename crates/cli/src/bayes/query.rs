//! Computes the *posteriors* of a network's variables, which are their distributions given some
//! evidence.

use anyhow::{Context, Result, anyhow};
use faultwise_bayesnet::{BayesError, Evidence, Explanation, Marginals, Network, Posteriors};
use faultwise_core::Seed;
use faultwise_report::Cell;
use serde::Serialize;

use crate::Reporter;

/// What to ask a network.
#[derive(Clone, Debug)]
pub struct Question {
    /// What was observed, each as `VARIABLE=STATE`.
    pub given: Vec<String>,
    /// The variables whose distributions are wanted. If there is none, all that are not given are.
    pub targets: Vec<String>,
    /// Whether the distribution of the targets together is wanted too.
    pub joint: bool,
    /// Whether the most probable state of all variables together is wanted too.
    pub mpe: bool,
    /// The number of samples to estimate from. Without it, the answer is exact.
    pub samples: Option<usize>,
    /// The memory limit for an exact answer, in bytes.
    pub memory: f64,
}

impl Default for Question {
    fn default() -> Self {
        let memory = (2_u64 << 30) as f64;
        Self {
            given: Vec::new(),
            targets: Vec::new(),
            joint: false,
            mpe: false,
            samples: None,
            memory,
        }
    }
}

/// The result of [`query`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Queried<'a> {
    /// The distribution of each target.
    #[serde(flatten)]
    pub posteriors: Posteriors<'a>,
    /// The most probable explanation: the likeliest state of all variables together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpe: Option<Explanation>,
    /// The distribution of the targets together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joint: Option<Vec<Combination<'a>>>,
    /// The precision of the answer, if it was estimated.
    #[serde(flatten)]
    pub sampling: Option<Sampling<'a>>,
    /// What was given.
    #[serde(skip)]
    pub evidence: Evidence,
}

/// A row of a joint distribution.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Combination<'a> {
    /// One state for each target.
    pub states: Vec<&'a str>,
    /// Their probability.
    pub probability: f64,
}

/// The precision of posteriors that were estimated by sampling.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Sampling<'a> {
    /// The number of samples.
    pub samples: usize,
    /// The number of equally weighted samples that would be as precise.
    pub effective_samples: f64,
    /// The standard error of the logarithm of the evidence's probability.
    pub ln_p_evidence_error: f64,
    /// The standard error of each probability.
    pub standard_errors: Marginals<'a>,
}

/// With fewer effective samples than this, even the standard errors are unreliable.
const MIN_EFFECTIVE_SAMPLES: f64 = 100.0;

/// Parses `X=STATE`, and returns both names as the network spells them.
fn parse_finding<'a>(network: &'a Network, text: &str) -> Result<(&'a str, &'a str)> {
    // Either name may contain `=`, so the first split that names a variable is preferred.
    let splits = || {
        text.match_indices('=').map(|(index, _)| (text[..index].trim(), text[index + 1..].trim()))
    };
    let (name, state) = splits()
        .find(|(name, _)| network.variable(name).is_ok())
        .or_else(|| splits().next())
        .with_context(|| format!("--given {text:?} must be VARIABLE=STATE"))?;
    let variable = network.variable(name)?;
    Ok((variable.name(), &variable.states()[variable.state(state)?]))
}

/// Fails if the list of all combinations of `targets` would take more than `limit` bytes. The list
/// holds names, so it takes far more memory than the joint table that the library checks.
fn check_joint_fits(network: &Network, targets: &[&str], limit: f64) -> Result<(), BayesError> {
    let bytes_per_target = size_of::<&str>() + size_of::<Cell<'_>>();
    let mut bytes = (size_of::<Combination<'_>>() + (targets.len() + 2) * bytes_per_target) as f64;
    for target in targets {
        bytes *= network.variable(target)?.states().len() as f64;
    }
    if bytes <= limit { Ok(()) } else { Err(BayesError::TooLarge { bytes, limit }) }
}

/// Extends an error about memory with `advice` on how to avoid it.
fn with_memory_advice(error: BayesError, advice: &str) -> anyhow::Error {
    match error {
        BayesError::TooLarge { .. } | BayesError::OutOfMemory { .. } => {
            anyhow!("{error}; {advice}")
        }
        _ => error.into(),
    }
}

/// Answers `question`, exactly or by sampling.
///
/// # Errors
/// A variable or a state is unknown, the evidence is impossible, or the answer needs too much memory.
pub fn query<'a>(
    network: &'a Network,
    question: &Question,
    seed: Seed,
    reporter: &dyn Reporter,
) -> Result<Queried<'a>> {
    let evidence: Evidence =
        question.given.iter().map(|text| parse_finding(network, text)).collect::<Result<_>>()?;
    let query = network.query(&evidence)?.memory(question.memory as u64);
    let targets: Vec<&str> = question.targets.iter().map(String::as_str).collect();
    let (posteriors, sampling) = if let Some(samples) = question.samples {
        let targets = if targets.is_empty() { None } else { Some(&targets[..]) };
        let estimate = query.estimate(targets, samples, seed, reporter)?;
        if estimate.effective_samples < MIN_EFFECTIVE_SAMPLES {
            reporter.remark(
                "A few samples have most of the weight, so even the standard errors are \
                 unreliable; raise --samples.",
            );
        }
        let sampling = Sampling {
            samples,
            effective_samples: estimate.effective_samples,
            ln_p_evidence_error: estimate.ln_p_evidence_error,
            standard_errors: estimate.standard_errors,
        };
        (estimate.posteriors, Some(sampling))
    } else {
        let exact =
            if targets.is_empty() { query.all_posteriors() } else { query.posteriors(&targets) };
        let advice =
            "name fewer variables with --target, raise --memory, or estimate with --samples 100000";
        (exact.map_err(|error| with_memory_advice(error, advice))?, None)
    };

    let mpe = if question.mpe {
        let advice = "raise --memory, or leave out --mpe";
        Some(query.most_probable().map_err(|error| with_memory_advice(error, advice))?)
    } else {
        None
    };

    let joint = if question.joint {
        let joint = check_joint_fits(network, &targets, question.memory)
            .and_then(|()| query.joint(&targets))
            .map_err(|error| with_memory_advice(error, "raise --memory, or name fewer targets"))?;
        Some(
            joint.iter().map(|(states, probability)| Combination { states, probability }).collect(),
        )
    } else {
        None
    };
    Ok(Queried { posteriors, mpe, joint, sampling, evidence })
}
