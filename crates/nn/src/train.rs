//! Training a perceptron.

mod lagging;
mod second_order;
mod stochastic;
mod trainer;
mod update;
mod watch;

use faultwise_core::Monitor;

pub use self::trainer::{Adam, Sgd, Trainer};
use self::update::Rule;
pub use self::watch::History;
use self::watch::Watch;
use crate::data::RawData;
use crate::engine::Evaluator;
use crate::{Mlp, NnError, Perceptron, Real};

pub(crate) fn fit<F: Real>(
    mlp: &Mlp,
    raw: RawData<'_, F>,
    monitor: &dyn Monitor,
) -> Result<Perceptron<F>, NnError> {
    let surface = crate::surface::build(mlp, raw)?;
    let rows = surface.training_rows.len();
    let (rule, rows_per_step) = match mlp.trainer {
        Trainer::Sgd(sgd) => (Some(Rule::Sgd(sgd)), mlp.batch_size.min(rows)),
        Trainer::Adam(adam) => (Some(Rule::Adam(adam)), mlp.batch_size.min(rows)),
        _ => (None, rows),
    };
    let train = || {
        let mut watch = Watch::new(mlp, &surface, monitor);
        let (weights, stop) = match rule {
            Some(rule) => stochastic::train(mlp, rule, &surface, &mut watch)?,
            None => second_order::train(mlp, &surface, &mut watch)?,
        };
        let (weights, history) = watch.finish(weights, stop);
        let mut model = surface.perceptron(&weights)?;
        model.history = Some(history);
        Ok(model)
    };
    // From inside the pool, sharing out a step costs microseconds; from outside, a sleep and a wake.
    if Evaluator::<F>::uses_threads(&surface.layout, rows_per_step)
        && rayon::current_num_threads() > 1
    {
        rayon::scope(|_| train())
    } else {
        train()
    }
}
