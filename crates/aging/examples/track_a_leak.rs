//! Tracks a simulated service's heap, one sample at a time, and prints the verdict every hour.
//!
//!     cargo run -p faultwise-aging --example track_a_leak

use faultwise_aging::Check;

const LIMIT_BYTES: f64 = 512e6;

/// A heap that leaks 20 kB a second and collects 120 MB of garbage every minute.
fn heap_bytes(seconds: f64) -> f64 {
    80e6 + 20e3 * seconds + 2e6 * (seconds % 60.0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut tracker = Check::new().limit(LIMIT_BYTES).tracker()?;
    for hour in 0..4 {
        for second in 0..3600 {
            let seconds = f64::from(3600 * hour + second);
            tracker.push(seconds, heap_bytes(seconds))?;
        }
        let assessment = tracker.assess();
        println!("After {} h: {}, because {}.", hour + 1, assessment.verdict, assessment.reason);
        if let Some(exhaustion) = assessment.exhaustion {
            println!("  Memory runs out in {:.1} h.", exhaustion.seconds / 3600.0);
        }
    }
    Ok(())
}
