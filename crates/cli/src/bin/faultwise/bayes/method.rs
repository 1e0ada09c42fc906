//! The options that choose a structure learner, which is the method that finds a network's arcs.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use faultwise_bayesnet::{
    Constraints, HillClimb, Learn, Mmhc, Mmpc, Network, OrderSearch, PcStable, Score, Test,
};
use faultwise_core::Seed;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Method {
    /// Search over orders of the variables, and combine the best graphs. The most accurate
    #[default]
    #[value(alias = "default")]
    Order,
    /// Max-min hill climbing: independence tests choose the neighbours, then hill climbing the arcs
    Mmhc,
    /// Plain hill climbing
    Hc,
    /// Hill climbing with a tabu list and restarts, to escape local optima
    Tabu,
    /// PC-stable, which uses only independence tests
    Pc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum ScoreName {
    Bdeu,
    K2,
    Bic,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum TestName {
    Pearson,
    #[value(alias = "pearson-adf")]
    PearsonAdjusted,
    G,
    #[value(alias = "g-adf")]
    GAdjusted,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Finding the arcs")]
pub(super) struct SearchOptions {
    /// How to find the arcs
    #[arg(long, value_enum, value_name = "NAME", default_value_t, ignore_case = true)]
    pub method: Method,
    /// The graph must have this arc. May be given several times
    #[arg(long, value_name = "FROM,TO", value_parser = parse_arc)]
    require: Vec<(String, String)>,
    /// The graph must not have this arc. May be given several times
    #[arg(long, value_name = "FROM,TO", value_parser = parse_arc)]
    forbid: Vec<(String, String)>,
    /// No arc goes from these variables to those of an earlier --tier
    #[arg(long, value_name = "A,B,...")]
    tier: Vec<String>,
    /// The maximum number of parents of a variable
    #[arg(long, value_name = "N")]
    max_parents: Option<usize>,
    /// The score to search by [default: bdeu, but order has its own]
    #[arg(long, value_enum, value_name = "NAME", ignore_case = true)]
    score: Option<ScoreName>,
    /// BDeu's equivalent sample size [default: 1]
    #[arg(long, value_name = "ROWS")]
    ess: Option<f64>,
    /// The independence test of mmhc and pc; "adjusted" corrects the degrees of freedom for empty
    /// cells [default: pearson-adjusted]
    #[arg(long, value_enum, value_name = "NAME", ignore_case = true)]
    test: Option<TestName>,
    /// A p-value above this counts as independence [default: 0.05]
    #[arg(long, value_name = "P")]
    alpha: Option<f64>,
    /// The maximum number of variables that a test is conditioned on
    #[arg(long, value_name = "N")]
    max_given: Option<usize>,
    /// Stop hill climbing after this many steps without a better graph [default: hc 0, mmhc 15,
    /// tabu 100]
    #[arg(long, value_name = "N")]
    tabu: Option<usize>,
    /// How often to restart hill climbing [default: tabu 20, otherwise 0]
    #[arg(long, value_name = "N")]
    restarts: Option<usize>,
    /// Start hill climbing from the arcs of this network
    #[arg(long, value_name = "NET")]
    start: Option<PathBuf>,
}

fn parse_arc(text: &str) -> Result<(String, String), &'static str> {
    let (from, to) = text
        .split_once("->")
        .or_else(|| text.split_once(','))
        .ok_or("write FROM,TO or 'FROM->TO'")?;
    Ok((from.trim().into(), to.trim().into()))
}

impl SearchOptions {
    /// Returns the score that the output reports.
    pub(super) fn score(&self) -> Score {
        match self.score {
            None | Some(ScoreName::Bdeu) => Score::Bdeu(self.ess.unwrap_or(1.0)),
            Some(ScoreName::K2) => Score::K2,
            Some(ScoreName::Bic) => Score::Bic,
        }
    }

    /// Returns the learner that the options describe.
    pub(super) fn learner(&self, seed: Seed) -> Result<Learn> {
        self.check_options_apply()?;
        let score = self.score();
        let test = match self.test {
            None => Test::default(),
            Some(TestName::Pearson) => Test::Pearson,
            Some(TestName::PearsonAdjusted) => Test::PearsonAdjusted,
            Some(TestName::G) => Test::G,
            Some(TestName::GAdjusted) => Test::GAdjusted,
        };
        let with_options = |defaults: HillClimb| -> Result<HillClimb> {
            let mut climb = defaults.score(score).seed(seed);
            if let Some(steps) = self.tabu {
                climb = climb.tabu(steps);
            }
            if let Some(restarts) = self.restarts {
                climb = climb.restarts(restarts);
            }
            if let Some(path) = &self.start {
                climb = climb.start(Network::open(path)?.dag().clone());
            }
            Ok(climb)
        };
        let learner = match self.method {
            Method::Order if self.score.is_none() && self.ess.is_none() => {
                Learn::by(OrderSearch::new().seed(seed))
            }
            Method::Order => Learn::by(OrderSearch::new().seed(seed).score(score)),
            Method::Mmhc => {
                let mut mmpc = Mmpc::new().test(test);
                if let Some(alpha) = self.alpha {
                    mmpc = mmpc.alpha(alpha);
                }
                if let Some(max_given) = self.max_given {
                    mmpc = mmpc.max_given(max_given);
                }
                Learn::by(Mmhc::new().mmpc(mmpc).climb(with_options(HillClimb::as_in_mmhc())?))
            }
            Method::Hc => Learn::by(with_options(HillClimb::new())?),
            Method::Tabu => Learn::by(with_options(HillClimb::tabu_search())?),
            Method::Pc => {
                let mut pc = PcStable::new().test(test);
                if let Some(alpha) = self.alpha {
                    pc = pc.alpha(alpha);
                }
                if let Some(max_given) = self.max_given {
                    pc = pc.max_given(max_given);
                }
                Learn::by(pc)
            }
        };
        Ok(learner.seed(seed).constraints(self.constraints()))
    }

    fn constraints(&self) -> Constraints {
        let mut constraints = Constraints::new();
        if let Some(max_parents) = self.max_parents {
            constraints = constraints.max_parents(max_parents);
        }
        for (from, to) in &self.require {
            constraints = constraints.require(from, to);
        }
        for (from, to) in &self.forbid {
            constraints = constraints.forbid(from, to);
        }
        for tier in &self.tier {
            constraints = constraints.tier(tier.split(',').map(str::trim));
        }
        constraints
    }

    /// Fails if an option was given that the chosen method or score would silently ignore.
    fn check_options_apply(&self) -> Result<()> {
        let has_test_options =
            self.test.is_some() || self.alpha.is_some() || self.max_given.is_some();
        let has_climb_options =
            self.tabu.is_some() || self.restarts.is_some() || self.start.is_some();
        if has_test_options && !matches!(self.method, Method::Mmhc | Method::Pc) {
            bail!("--test, --alpha and --max-given need --method mmhc or pc");
        }
        if has_climb_options && matches!(self.method, Method::Order | Method::Pc) {
            bail!("--tabu, --restarts and --start need --method mmhc, hc or tabu");
        }
        ensure!(
            self.ess.is_none() || self.score.is_none_or(|score| score == ScoreName::Bdeu),
            "--ess needs --score bdeu"
        );
        Ok(())
    }
}
