//! Training a perceptron.
//!
//! [`fit`] builds the loss surface, and passes it to `stochastic` (SGD and Adam) or `second_order`
//! (BFGS, L-BFGS and Levenberg-Marquardt). Both report each epoch to an [`EpochTracker`], which
//! keeps the history and decides when to stop.

mod history;
mod lazy_updates;
mod second_order;
mod stochastic;
mod trainer;
mod update;

use faultwise_core::Monitor;

use self::history::EpochTracker;
pub use self::history::History;
pub use self::trainer::{Adam, Sgd, Trainer};
use self::update::UpdateRule;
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
        Trainer::Sgd(sgd) => (Some(UpdateRule::Sgd(sgd)), mlp.batch_size.min(rows)),
        Trainer::Adam(adam) => (Some(UpdateRule::Adam(adam)), mlp.batch_size.min(rows)),
        _ => (None, rows),
    };
    let train = || {
        let mut tracker = EpochTracker::new(mlp, &surface, monitor);
        let (weights, stop) = match rule {
            Some(rule) => stochastic::train(mlp, rule, &surface, &mut tracker)?,
            None => second_order::train(mlp, &surface, &mut tracker)?,
        };
        let (weights, history) = tracker.finish(weights, stop);
        let mut model = surface.perceptron(&weights)?;
        model.history = Some(history);
        Ok(model)
    };
    // Training moves onto a pool thread, where distributing a step costs microseconds. From outside
    // the pool, each step would put this thread to sleep and wake it again.
    if Evaluator::<F>::uses_threads(&surface.layout, rows_per_step)
        && rayon::current_num_threads() > 1
    {
        rayon::scope(|_| train())
    } else {
        train()
    }
}
