//! Steers a tiny fuzzer of Rust's parser for socket addresses, and then explains its log.
//!
//!     cargo run -p faultwise-fuzzplan --example steer_fuzzer

use std::net::SocketAddr;

use faultwise_fuzzplan::{Explain, FuzzError, Learner, Log, Planning};

const HOSTS: [&str; 5] = ["127.0.0.1", "[::1]", "::1", "256.0.0.1", "localhost"];
const PORTS: [&str; 4] = [":80", ":0", ":65536", ""];

fn main() -> Result<(), FuzzError> {
    let mut planner = Planning::new().choice("host", HOSTS).choice("port", PORTS).start()?;
    let mut log = Log::new(["host", "port"], ["outcome"])?;
    for _ in 0..1000 {
        let trial = planner.ask();
        let text = format!("{}{}", HOSTS[trial[0]], PORTS[trial[1]]);
        let outcome = match text.parse() {
            Ok(SocketAddr::V4(_)) => "ipv4",
            Ok(SocketAddr::V6(_)) => "ipv6",
            Err(_) => "rejected",
        };
        if planner.tell(&trial, outcome)? {
            println!("new outcome {outcome:?} from {text:?}");
        }
        log.push(planner.names(&trial), [outcome])?;
    }

    let explanation = Explain::new("outcome=rejected".parse()?).fit(&log)?;
    for effect in &explanation.choices {
        let option = &effect.options[0];
        let percent = 100.0 * option.chance.value;
        println!(
            "{}: {:?}; {:?} is rejected in {percent:.0}% of trials",
            effect.choice, effect.verdict, option.option
        );
    }
    Ok(())
}
