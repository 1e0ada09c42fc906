//! How close each method comes to the true graph:
//! `cargo bench --bench bayesnet_accuracy -- SUITE [FIRST_SEED SEEDS]`. It prints the mean
//! structural Hamming distance (SHD): the number of arcs that are missing, extra or misoriented, up
//! to Markov equivalence.
//!
//! - `stored`: the samples in `fixtures/bayesnet/data`.
//! - `fresh`: new samples of the same networks and sizes, with the variables renamed at random, so
//!   that breaking ties by name cannot be lucky.
//! - `random`: random networks, from nearly deterministic to weakly coupled.
//!
//! The first two suites need `FAULTWISE_DATA`. The default method was tuned on seeds 100 to 103.

use std::error::Error;
use std::ops::Range;
use std::path::Path;

use cpu_time::ProcessTime;
use faultwise_bayesnet::{
    BayesError, Constraints, CsvReader, Data, HillClimb, Mmhc, Network, OrderSearch, PcStable,
    RandomNetwork, Score, Seed, Silent, StructureLearner,
};
use rand::seq::SliceRandom;

/// The name of each published network, and the size of its sample in thousands of rows.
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
const RANDOM: [RandomCase; 6] = [
    RandomCase { nodes: 15, concentration: 1.0, rows: 200 },
    RandomCase { nodes: 30, concentration: 0.2, rows: 1000 },
    RandomCase { nodes: 30, concentration: 1.0, rows: 1000 },
    RandomCase { nodes: 30, concentration: 4.0, rows: 5000 },
    RandomCase { nodes: 50, concentration: 0.5, rows: 300 },
    RandomCase { nodes: 50, concentration: 0.1, rows: 5000 },
];

struct RandomCase {
    nodes: usize,
    /// The Dirichlet concentration of the tables' rows. Small values give strong dependence.
    concentration: f64,
    rows: usize,
}

/// A column of the results, with one sample for each seed.
struct Case {
    name: String,
    samples: Vec<Sample>,
}

/// Data, and the true network that it was drawn from.
struct Sample {
    network: Network,
    data: Data,
}

/// Copies a network, and names its variables `v0`, `v1` and so on in a random order.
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

/// Draws `rows` rows for each seed, from the network that `network_for` gives for that seed.
fn draw_samples(
    seeds: Range<u64>,
    rows: usize,
    network_for: impl Fn(u64) -> Result<Network, BayesError>,
) -> Result<Vec<Sample>, BayesError> {
    let mut samples = Vec::new();
    for seed in seeds {
        let network = network_for(seed)?;
        let data = network.sample(rows, Seed(seed).derive(1))?;
        samples.push(Sample { network, data });
    }
    Ok(samples)
}

fn cases(suite: &str, seeds: Range<u64>) -> Result<Vec<Case>, Box<dyn Error>> {
    let mut cases = Vec::new();
    if suite == "random" {
        for RandomCase { nodes, concentration, rows } in RANDOM {
            let random = RandomNetwork::new(nodes).concentration(concentration);
            cases.push(Case {
                name: format!("{nodes}/{concentration}/{rows}"),
                samples: draw_samples(seeds.clone(), rows, |seed| random.draw(seed))?,
            });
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
                let data = CsvReader::new().open(fixtures.join(format!("{name}.csv.gz")))?;
                vec![Sample { network, data }]
            }
            "fresh" => {
                draw_samples(seeds.clone(), 1000 * thousands, |seed| renamed(&network, seed))?
            }
            _ => return Err("the suites are stored, fresh and random".into()),
        };
        cases.push(Case { name, samples });
    }
    Ok(cases)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = faultwise_benches::arguments();
    let number =
        |index: usize, default: u64| arguments.get(index).map_or(Ok(default), |text| text.parse());
    let suite = arguments.first().map_or("random", String::as_str);
    let first_seed = number(1, 0)?;
    let seed_count = number(2, 10)?.max(1);
    let cases = cases(suite, first_seed..first_seed + seed_count)?;
    let methods: [(&str, &dyn StructureLearner); 7] = [
        ("default", &OrderSearch::new()),
        ("order with BDeu", &OrderSearch::new().score(Score::default())),
        ("mmhc", &Mmhc::new()),
        ("mmhc without tabu", &Mmhc::new().climb(HillClimb::new())),
        ("hc", &HillClimb::new()),
        ("tabu", &HillClimb::new().tabu(100).restarts(20)),
        ("pc", &PcStable::new()),
    ];
    let names: Vec<&str> = cases.iter().map(|case| case.name.as_str()).collect();
    println!("method,{},sum,standard_error,bdeu_above_truth,seconds", names.join(","));
    for (name, method) in methods {
        let runs = cases[0].samples.len();
        let mut shd_per_seed = vec![0.0; runs];
        let mut bdeu_above_truth = 0.0;
        let start = ProcessTime::now();
        print!("{name}");
        for case in &cases {
            let mut case_shd = 0.0;
            for (seed_shd, Sample { network, data }) in shd_per_seed.iter_mut().zip(&case.samples) {
                let dag = method.structure(data, &Constraints::new(), &Silent)?;
                let shd = dag.cpdag().distance(&network.dag().cpdag()).shd() as f64;
                *seed_shd += shd;
                case_shd += shd;
                bdeu_above_truth += Score::default().for_graph(&dag, data)?
                    - Score::default().for_graph(network.dag(), data)?;
            }
            print!(",{:.1}", case_shd / runs as f64);
        }
        let seconds = start.elapsed().as_secs_f64();
        let runs = runs as f64;
        let mean = shd_per_seed.iter().sum::<f64>() / runs;
        let squared_deviations: f64 = shd_per_seed.iter().map(|shd| (shd - mean).powi(2)).sum();
        let variance = squared_deviations / (runs - 1.0).max(1.0);
        let standard_error = (variance / runs).sqrt();
        println!(
            ",{mean:.1},{standard_error:.1},{:.0},{:.2}",
            bdeu_above_truth / runs,
            seconds / runs
        );
    }
    Ok(())
}
