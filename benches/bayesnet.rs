//! Times Faultwise for `benches/versus bayesnet`, which compares it with other libraries. Each task
//! prints what is listed on the right. SHD is the structural Hamming distance.
//!
//! ```text
//! bayesnet mmhc|mmhc-adf|hc|default NETWORK DATA    seconds, and the SHD from NETWORK
//! bayesnet marginals|tree NETWORK                   seconds, and the sum of the first states' priors
//! bayesnet shd NETWORK ARCS.json                    the SHD of a peer's graph
//! bayesnet sample NETWORK ROWS                      CSV
//! ```

use std::error::Error;
use std::io::{BufWriter, Write, stdout};

use faultwise_bayesnet::{
    Constraints, CsvReader, Dag, Evidence, HillClimb, JunctionTree, Mmhc, Mmpc, Network,
    OrderSearch, Posteriors, Silent, StructureLearner, Test,
};
use faultwise_benches::{arguments, min_time, report};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = arguments();
    let [task, network, rest @ ..] = &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..]
    else {
        eprintln!("Run this through `benches/versus bayesnet`.");
        return Ok(());
    };
    let network = Network::open(network)?;
    let shd = |dag: Dag| dag.cpdag().distance(&network.dag().cpdag()).shd() as f64;
    let checksum = |posteriors: Posteriors<'_>| {
        posteriors.marginals.iter().map(|(_, distribution)| distribution[0]).sum()
    };
    match (*task, rest) {
        ("marginals", []) => {
            let (seconds, posteriors) =
                min_time(|| network.query(Evidence::new())?.all_posteriors());
            report(seconds, checksum(posteriors?));
        }
        ("tree", []) => {
            let mut tree = JunctionTree::new(&network)?;
            let (seconds, posteriors) = min_time(|| tree.posteriors(Evidence::new()));
            report(seconds, checksum(posteriors?));
        }
        ("shd", [arcs]) => {
            let arcs: Vec<(String, String)> = serde_json::from_slice(&std::fs::read(arcs)?)?;
            report(0.0, shd(Dag::new(network.dag().nodes(), arcs)?));
        }
        ("sample", [rows]) => {
            let data = network.sample(rows.parse()?, 1)?;
            let mut out = BufWriter::new(stdout());
            let names: Vec<_> = data.variables().iter().map(|variable| variable.name()).collect();
            writeln!(out, "{}", names.join(","))?;
            for row in 0..data.rows() {
                writeln!(out, "{}", data.row(row).flatten().collect::<Vec<_>>().join(","))?;
            }
        }
        (method, [data]) => {
            let method: &dyn StructureLearner = match method {
                "mmhc" => {
                    &Mmhc::new().mmpc(Mmpc::new().test(Test::Pearson)).climb(HillClimb::new())
                }
                "mmhc-adf" => &Mmhc::new(),
                "hc" => &HillClimb::new(),
                "default" => &OrderSearch::new(),
                _ => return Err(format!("no method is called {method}").into()),
            };
            let data = CsvReader::new().open(data)?;
            let (seconds, dag) = min_time(|| method.structure(&data, &Constraints::new(), &Silent));
            report(seconds, shd(dag?));
        }
        _ => return Err("unknown task or wrong number of arguments".into()),
    }
    Ok(())
}
