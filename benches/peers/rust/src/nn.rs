//! Times candle on one case of `benches/versus nn`.
//!
//! usage: nn ARRAYS.npz CASE_AS_JSON {train,predict1,predictall}
//!
//! The arrays are the inputs `x`, the targets `y`, and each layer's starting weights and biases:
//! `w0`, `b0`, `w1` and so on.

use std::collections::HashMap;
use std::hint::black_box;

use anyhow::bail;
use candle_core::{Module, Result, Tensor, Var};
use candle_nn::{AdamW, Linear, Optimizer, ParamsAdamW, loss, ops};
use faultwise_benches::{CALLS, arguments, min_time, report};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Activation {
    Relu,
    Tanh,
}

/// The fields of `Case` in `nn_problems.py`.
#[derive(Deserialize)]
struct Case {
    widths: Vec<usize>,
    activation: Activation,
    rows: usize,
    batch: usize,
    epochs: usize,
    learning_rate: f64,
}

impl Case {
    fn regresses(&self) -> bool {
        self.widths.last() == Some(&1)
    }

    /// Returns the outputs before any softmax. The parameters are weights and biases in turn.
    fn forward(&self, parameters: &[Tensor], x: &Tensor) -> Result<Tensor> {
        let mut values = x.clone();
        for (layer, pair) in parameters.chunks(2).enumerate() {
            if layer > 0 {
                values = match self.activation {
                    Activation::Relu => values.relu()?,
                    Activation::Tanh => values.tanh()?,
                };
            }
            values = Linear::new(pair[0].clone(), Some(pair[1].clone())).forward(&values)?;
        }
        Ok(values)
    }

    fn loss(&self, parameters: &[Tensor], x: &Tensor, y: &Tensor) -> Result<Tensor> {
        let outputs = self.forward(parameters, x)?;
        if self.regresses() { loss::mse(&outputs, y) } else { loss::cross_entropy(&outputs, y) }
    }

    fn train(&self, start: &[Tensor], x: &Tensor, y: &Tensor) -> Result<Vec<Tensor>> {
        // `from_tensor` copies, so each run begins from the same weights.
        let variables = start.iter().map(Var::from_tensor).collect::<Result<Vec<_>>>()?;
        let parameters: Vec<_> = variables.iter().map(|v| v.as_tensor().clone()).collect();
        // Without its decay, AdamW is Adam.
        let settings =
            ParamsAdamW { lr: self.learning_rate, weight_decay: 0.0, ..Default::default() };
        let mut adam = AdamW::new(variables, settings)?;
        for _ in 0..self.epochs {
            for batch in 0..self.rows / self.batch {
                let rows = |all: &Tensor| all.narrow(0, batch * self.batch, self.batch);
                adam.backward_step(&self.loss(&parameters, &rows(x)?, &rows(y)?)?)?;
            }
        }
        Ok(parameters)
    }

    /// Returns the seconds that one of `calls` predictions takes, and its first output.
    fn time_prediction(
        &self,
        parameters: &[Tensor],
        x: &Tensor,
        calls: usize,
    ) -> Result<(f64, Tensor)> {
        let predict = || self.forward(parameters, black_box(x));
        let (seconds, outputs) = min_time(|| (1..calls).try_fold(predict()?, |_, _| predict()));
        let row = outputs?.get(0)?;
        let row = if self.regresses() { row } else { ops::softmax(&row, 0)? };
        Ok((seconds / calls as f64, row.get(0)?))
    }
}

fn main() -> anyhow::Result<()> {
    let [arrays, case, task] = &arguments()[..] else {
        bail!("run this through `benches/versus nn`");
    };
    let case: Case = serde_json::from_str(case)?;
    let arrays: HashMap<_, _> = Tensor::read_npz(arrays)?.into_iter().collect();
    let x = &arrays["x"];
    let y = &arrays["y"];
    let start: Vec<_> = (0..case.widths.len() - 1)
        .flat_map(|layer| ["w", "b"].map(|kind| arrays[&format!("{kind}{layer}")].clone()))
        .collect();
    let (seconds, quality) = match task.as_str() {
        "train" => {
            let (seconds, trained) = min_time(|| case.train(&start, x, y));
            (seconds, case.loss(&trained?, x, y)?)
        }
        "predict1" => case.time_prediction(&start, &x.narrow(0, 0, 1)?, CALLS)?,
        "predictall" => case.time_prediction(&start, x, 1)?,
        _ => bail!("no task is called {task}"),
    };
    report(seconds, quality.to_scalar::<f32>()?.into());
    Ok(())
}
