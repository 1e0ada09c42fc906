//! The options that choose a structure learner.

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
    /// Search over orders of the variables, then a vote: the most accurate
    #[default]
    #[value(alias = "default")]
    Order,
    /// Max-min hill climbing: tests choose the neighbours, then a climb the arcs
    Mmhc,
    /// Plain hill climbing
    Hc,
    /// Hill climbing that goes on past summits, and restarts
    Tabu,
    /// PC-stable: tests alone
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
pub(super) struct Search {
    /// How to find the arcs
    #[arg(long, value_enum, value_name = "NAME", default_value_t, ignore_case = true)]
    pub method: Method,
    /// The graph must have this arc. May be given several times
    #[arg(long, value_name = "FROM,TO", value_parser = arc)]
    require: Vec<(String, String)>,
    /// The graph must not have this arc. May be given several times
    #[arg(long, value_name = "FROM,TO", value_parser = arc)]
    forbid: Vec<(String, String)>,
    /// No arc goes from these variables to those of an earlier --tier
    #[arg(long, value_name = "A,B,...")]
    tier: Vec<String>,
    /// The most parents of a variable
    #[arg(long, value_name = "N")]
    max_parents: Option<usize>,
    /// The score to search by [default: bdeu, but order has its own]
    #[arg(long, value_enum, value_name = "NAME", ignore_case = true)]
    score: Option<ScoreName>,
    /// BDeu's equivalent sample size [default: 1]
    #[arg(long, value_name = "ROWS")]
    ess: Option<f64>,
    /// The test of mmhc and pc; adjusted means the degrees of freedom [default: pearson-adjusted]
    #[arg(long, value_enum, value_name = "NAME", ignore_case = true)]
    test: Option<TestName>,
    /// A p-value above this counts as independence [default: 0.05]
    #[arg(long, value_name = "P")]
    alpha: Option<f64>,
    /// The most variables that a test is conditioned on
    #[arg(long, value_name = "N")]
    max_given: Option<usize>,
    /// Steps that a climb takes without a better graph [default: hc 0, mmhc 15, tabu 100]
    #[arg(long, value_name = "N")]
    tabu: Option<usize>,
    /// Restarts of a climb [default: tabu 20, otherwise 0]
    #[arg(long, value_name = "N")]
    restarts: Option<usize>,
    /// Start a climb from the arcs of this network
    #[arg(long, value_name = "NET")]
    start: Option<PathBuf>,
}

fn arc(text: &str) -> Result<(String, String), &'static str> {
    let ends = text
        .split_once("->")
        .or_else(|| text.split_once(','))
        .ok_or("write FROM,TO or 'FROM->TO'")?;
    Ok((ends.0.trim().into(), ends.1.trim().into()))
}

impl Search {
    /// The score that is reported, and its name.
    pub(super) fn score(&self) -> (Score, String) {
        let ess = self.ess.unwrap_or(1.0);
        match self.score {
            None | Some(ScoreName::Bdeu) => (Score::Bdeu(ess), format!("BDeu({ess})")),
            Some(ScoreName::K2) => (Score::K2, "K2".into()),
            Some(ScoreName::Bic) => (Score::Bic, "BIC".into()),
        }
    }

    pub(super) fn learner(&self, seed: Seed) -> Result<Learn> {
        self.refuse_idle_options()?;
        let (score, alpha) = (self.score().0, self.alpha.unwrap_or(0.05));
        let test = self.test.map_or_else(Test::default, |name| match name {
            TestName::Pearson => Test::Pearson,
            TestName::PearsonAdjusted => Test::PearsonAdjusted,
            TestName::G => Test::G,
            TestName::GAdjusted => Test::GAdjusted,
        });
        let climb = |tabu: usize, restarts: usize| -> Result<HillClimb> {
            let climb = HillClimb::new().score(score).seed(seed);
            let climb =
                climb.tabu(self.tabu.unwrap_or(tabu)).restarts(self.restarts.unwrap_or(restarts));
            Ok(match &self.start {
                Some(path) => climb.start(Network::open(path)?.dag().clone()),
                None => climb,
            })
        };
        let learner = match self.method {
            Method::Order if self.score.is_none() && self.ess.is_none() => {
                Learn::by(OrderSearch::new().seed(seed))
            }
            Method::Order => Learn::by(OrderSearch::new().seed(seed).score(score)),
            Method::Mmhc => {
                let mmpc = self
                    .max_given
                    .into_iter()
                    .fold(Mmpc::new().test(test).alpha(alpha), Mmpc::max_given);
                Learn::by(Mmhc::new().mmpc(mmpc).climb(climb(15, 0)?))
            }
            Method::Hc => Learn::by(climb(0, 0)?),
            Method::Tabu => Learn::by(climb(100, 20)?),
            Method::Pc => Learn::by(
                self.max_given
                    .into_iter()
                    .fold(PcStable::new().test(test).alpha(alpha), PcStable::max_given),
            ),
        };
        Ok(learner.seed(seed).constraints(self.constraints()))
    }

    fn constraints(&self) -> Constraints {
        let mut all =
            self.max_parents.into_iter().fold(Constraints::new(), Constraints::max_parents);
        all = self.require.iter().fold(all, |all, (from, to)| all.require(from, to));
        all = self.forbid.iter().fold(all, |all, (from, to)| all.forbid(from, to));
        self.tier.iter().fold(all, |all, tier| all.tier(tier.split(',').map(str::trim)))
    }

    fn refuse_idle_options(&self) -> Result<()> {
        let tests = self.test.is_some() || self.alpha.is_some() || self.max_given.is_some();
        let climbs = self.tabu.is_some() || self.restarts.is_some() || self.start.is_some();
        if tests && !matches!(self.method, Method::Mmhc | Method::Pc) {
            bail!("--test, --alpha and --max-given need --method mmhc or pc");
        }
        if climbs && matches!(self.method, Method::Order | Method::Pc) {
            bail!("--tabu, --restarts and --start need --method mmhc, hc or tabu");
        }
        ensure!(
            self.ess.is_none() || self.score.is_none_or(|s| s == ScoreName::Bdeu),
            "--ess needs --score bdeu"
        );
        Ok(())
    }
}
