//! How close each method comes to the true graph: `cargo bench --bench bayesnet_accuracy -- SUITE
//! [FIRST_SEED SEEDS]`. It prints the mean structural Hamming distance between CPDAGs.
//!
//! - `stored`: the samples in `fixtures/bayesnet/data`.
//! - `fresh`: new samples of the same networks and sizes, with the variables renamed at random, so
//!   that breaking ties by name cannot be lucky.
//! - `random`: random networks, from nearly deterministic to weakly coupled.
//!
//! The first two need `FAULTWISE_DATA`. The default's constants were chosen on seeds 100 to 103.

use std::error::Error;
use std::path::Path;

use cpu_time::ProcessTime;
use faultwise_bayesnet::{
    BayesError, Constraints, CsvReader, Data, HillClimb, Mmhc, Network, OrderSearch, PcStable,
    RandomNetwork, Score, Seed, Silent, StructureLearner,
};
use rand::seq::SliceRandom;

/// A network, and thousands of rows.
const PUBLISHED: [(&str, usize); 9] = [
    ("asia", 5),
    ("sachs", 5),
    ("child", 5),
    ("insurance", 5),
    ("alarm", 1),
    ("alarm", 20),
    ("hepar2", 5),
    ("hailfinder", 5),
    ("win95pts", 5),
];
/// Nodes, the concentration of the tables' rows, and rows.
const RANDOM: [(usize, f64, usize); 6] = [
    (15, 1.0, 200),
    (30, 0.2, 1000),
    (30, 1.0, 1000),
    (30, 4.0, 5000),
    (50, 0.5, 300),
    (50, 0.1, 5000),
];

type Case = (String, Vec<(Network, Data)>);

fn renamed(network: &Network, seed: u64) -> Result<Network, BayesError> {
    let mut nodes = network.dag().nodes().to_vec();
    nodes.shuffle(&mut Seed(seed).rng());
    let rename = |name: &str| format!("v{}", nodes.iter().take_while(|node| *node != name).count());
    let mut builder = Network::builder();
    for variable in network.variables() {
        let name = variable.name();
        let parents: Vec<String> = network.dag().parents(name)?.into_iter().map(rename).collect();
        let parents: Vec<&str> = parents.iter().map(String::as_str).collect();
        builder =
            builder.node(rename(name), variable.states(), &parents, network.table(name)?.to_vec());
    }
    builder.build()
}

fn cases(suite: &str, seeds: std::ops::Range<u64>) -> Result<Vec<Case>, Box<dyn Error>> {
    let drawn = |rows: usize, network: &dyn Fn(u64) -> Result<Network, BayesError>| {
        let draw = |seed| {
            network(seed).and_then(|n| Ok((n.clone(), n.sample(rows, Seed(seed).derive(1))?)))
        };
        seeds.clone().map(draw).collect::<Result<Vec<_>, _>>()
    };
    let mut cases = Vec::new();
    if suite == "random" {
        for (nodes, concentration, rows) in RANDOM {
            let random = RandomNetwork::new(nodes).concentration(concentration);
            cases.push((
                format!("{nodes}/{concentration}/{rows}"),
                drawn(rows, &|seed| random.draw(seed))?,
            ));
        }
        return Ok(cases);
    }
    let folder = std::env::var("FAULTWISE_DATA").map_err(|_| "this suite needs FAULTWISE_DATA")?;
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/bayesnet/data");
    for (name, thousands) in PUBLISHED {
        let network = Network::open(format!("{folder}/bayesnet/public/networks/{name}.bif.gz"))?;
        let name = format!("{name}-{thousands}k");
        let samples = match suite {
            "stored" => {
                vec![(network, CsvReader::new().open(fixtures.join(format!("{name}.csv.gz")))?)]
            }
            "fresh" => drawn(1000 * thousands, &|seed| renamed(&network, seed))?,
            _ => return Err("the suites are stored, fresh and random".into()),
        };
        cases.push((name, samples));
    }
    Ok(cases)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = faultwise_benches::arguments();
    let number =
        |at: usize, default: u64| arguments.get(at).map_or(Ok(default), |text| text.parse());
    let (first, count) = (number(1, 0)?, number(2, 10)?);
    let cases =
        cases(arguments.first().map_or("random", String::as_str), first..first + count.max(1))?;
    let methods: [(&str, &dyn StructureLearner); 7] = [
        ("default", &OrderSearch::new()),
        ("order with BDeu", &OrderSearch::new().score(Score::default())),
        ("mmhc", &Mmhc::new()),
        ("mmhc without tabu", &Mmhc::new().climb(HillClimb::new())),
        ("hc", &HillClimb::new()),
        ("tabu", &HillClimb::new().tabu(100).restarts(20)),
        ("pc", &PcStable::new()),
    ];
    let names: Vec<&str> = cases.iter().map(|case| case.0.as_str()).collect();
    println!("method,{},sum,standard_error,bdeu_above_truth,seconds", names.join(","));
    for (name, method) in methods {
        let runs = cases[0].1.len();
        let (mut sums, mut above, start) = (vec![0.0; runs], 0.0, ProcessTime::now());
        print!("{name}");
        for (_, samples) in &cases {
            let mut total = 0.0;
            for (sum, (network, data)) in sums.iter_mut().zip(samples) {
                let dag = method.structure(data, &Constraints::new(), &Silent)?;
                let shd = dag.cpdag().distance(&network.dag().cpdag()).shd() as f64;
                (*sum, total) = (*sum + shd, total + shd);
                above +=
                    Score::default().of(&dag, data)? - Score::default().of(network.dag(), data)?;
            }
            print!(",{:.1}", total / runs as f64);
        }
        let (runs, seconds) = (runs as f64, start.elapsed().as_secs_f64());
        let mean = sums.iter().sum::<f64>() / runs;
        let variance =
            sums.iter().map(|sum| (sum - mean).powi(2)).sum::<f64>() / (runs - 1.0).max(1.0);
        println!(
            ",{mean:.1},{:.1},{:.0},{:.2}",
            (variance / runs).sqrt(),
            above / runs,
            seconds / runs
        );
    }
    Ok(())
}
