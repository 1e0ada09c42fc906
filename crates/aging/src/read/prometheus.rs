//! Reads the reply of Prometheus's HTTP API to a range query. Each result becomes one series.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Format, FormatError, Measured};

pub(super) const FORMAT: Format = Format {
    name: "Prometheus's reply to query_range",
    matches: |start| {
        let has = |key| start.contains(key);
        start.trim_start().starts_with('{') && (has("\"status\"") || has("\"metric\""))
    },
    read,
};

#[derive(Deserialize)]
struct Reply {
    error: Option<String>,
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<TimeSeries>,
}

/// One result of the query: its labels, and its samples as pairs of a Unix time and a value.
#[derive(Deserialize)]
struct TimeSeries {
    metric: BTreeMap<String, String>,
    #[serde(default)]
    values: Vec<(f64, String)>,
}

fn read(text: &str) -> Result<Vec<Measured>, FormatError> {
    let invalid = |cause| FormatError::Json { expected: FORMAT.name, cause };
    let reply: Reply = serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
    if let Some(message) = reply.error {
        return Err(FormatError::Query { message });
    }
    let mut found = Vec::new();
    for TimeSeries { mut metric, values } in reply.data.into_iter().flat_map(|data| data.result) {
        let mut samples = Vec::with_capacity(values.len());
        let point_count = values.len();
        for (seconds, value) in values {
            let no_number = |_| invalid(format!("the value {value:?} at {seconds} is no number"));
            // NaN and the infinities are how Prometheus writes that an expression had no value.
            let bytes: f64 = value.parse().map_err(no_number)?;
            if bytes.is_finite() {
                samples.push((seconds, bytes));
            }
        }
        let name = metric.remove("__name__");
        let words = name.as_deref().unwrap_or("").to_lowercase();
        if words
            .split('_')
            .any(|word| ["free", "available", "memfree", "memavailable"].contains(&word))
        {
            let hint = "free memory falls when memory leaks; query the total less the free part";
            return Err(FormatError::NoSamples { hint });
        }
        let labels: Vec<_> = metric.iter().map(|(key, value)| format!("{key}={value:?}")).collect();
        let selector = format!("{}{{{}}}", name.as_deref().unwrap_or(""), labels.join(", "));
        let metric = name.unwrap_or_else(|| "the query's value, taken as bytes".into());
        let skipped_rows = point_count - samples.len();
        found.push(Measured { skipped_rows, ..Measured::new(selector, metric, samples, None)? });
    }
    if found.iter().all(|measured| measured.series.samples().is_empty()) {
        let hint = "the query matched no series, or was not a range query";
        return Err(FormatError::NoSamples { hint });
    }
    Ok(found)
}
