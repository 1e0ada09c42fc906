//! One row of inputs, and the loops over it in which training spends its time.
//!
//! A weight vector has an entry for each column, and a last one for the bias column.

/// The number of sums that a dense dot product keeps, which hides the latency of the additions.
const DENSE_SUMS: usize = 8;

/// The stored cells of a row.
#[derive(Clone, Copy)]
pub(super) enum Cells<'a> {
    /// The columns that hold 1. All others hold 0.
    Ones(&'a [u32]),
    Sparse(&'a [u32], &'a [f64]),
    Dense(&'a [f64]),
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) cells: Cells<'a>,
    /// The value in the bias column.
    pub(super) bias: f64,
}

impl Row<'_> {
    /// Calls `visit` with each stored column and its value. The bias column is left out.
    #[inline(always)]
    pub(super) fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self.cells {
            Cells::Ones(columns) => {
                for &column in columns {
                    visit(column as usize, 1.0);
                }
            }
            Cells::Sparse(columns, values) => {
                for (&column, &value) in columns.iter().zip(values) {
                    visit(column as usize, value);
                }
            }
            Cells::Dense(values) => {
                for (column, &value) in values.iter().enumerate() {
                    visit(column, value);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn squared_norm(self) -> f64 {
        let cells = match self.cells {
            Cells::Ones(columns) => columns.len() as f64,
            Cells::Sparse(_, values) | Cells::Dense(values) => dense_dot(values, values),
        };
        cells + self.bias * self.bias
    }

    #[inline(always)]
    pub(super) fn dot(self, weights: &[f64]) -> f64 {
        let mut sums = [self.bias * weights[weights.len() - 1], 0.0];
        let add = |columns: &[u32; 4], values: [f64; 4]| {
            let [a, b, c, d] = columns.map(|column| weights[column as usize]);
            sums[0] += a * values[0] + c * values[2];
            sums[1] += b * values[1] + d * values[3];
        };
        match self.cells {
            Cells::Ones(columns) => for_each_quad_of_ones(columns, add),
            Cells::Sparse(columns, values) => for_each_quad(columns, values, add),
            Cells::Dense(values) => sums[1] = dense_dot(values, &weights[..values.len()]),
        }
        sums[0] + sums[1]
    }

    /// Adds `factor` times this row to `weights`.
    #[inline(always)]
    pub(super) fn add_to(self, weights: &mut [f64], factor: f64) {
        weights[weights.len() - 1] += factor * self.bias;
        let add = |columns: &[u32; 4], values: [f64; 4]| {
            for (&column, value) in columns.iter().zip(values) {
                weights[column as usize] += factor * value;
            }
        };
        match self.cells {
            Cells::Ones(columns) => for_each_quad_of_ones(columns, add),
            Cells::Sparse(columns, values) => for_each_quad(columns, values, add),
            Cells::Dense(values) => {
                let (quads, rest) = weights[..values.len()].as_chunks_mut::<4>();
                let (value_quads, other_values) = values.as_chunks::<4>();
                for (quad, values) in quads.iter_mut().zip(value_quads) {
                    *quad = std::array::from_fn(|lane| quad[lane] + factor * values[lane]);
                }
                for (weight, value) in rest.iter_mut().zip(other_values) {
                    *weight += factor * value;
                }
            }
        }
    }
}

/// For a row with `n` cells after its last whole quad, entry `n` picks them from its last four.
const TAIL_MASKS: [[f64; 4]; 4] =
    [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [0.0, 1.0, 1.0, 1.0]];

/// Calls `visit` with four cells at a time. The last quad overlaps the one before, with zeros for the
/// cells that it repeats, because a loop over the rest would cost a mispredicted branch.
#[inline(always)]
fn for_each_quad(columns: &[u32], values: &[f64], mut visit: impl FnMut(&[u32; 4], [f64; 4])) {
    let (Some(last_columns), Some(last_values)) = (columns.last_chunk(), values.last_chunk::<4>())
    else {
        for (&column, &value) in columns.iter().zip(values) {
            visit(&[column; 4], [value, 0.0, 0.0, 0.0]);
        }
        return;
    };
    for (columns, &values) in columns.as_chunks().0.iter().zip(values.as_chunks().0) {
        visit(columns, values);
    }
    let mask = TAIL_MASKS[columns.len() % 4];
    visit(last_columns, std::array::from_fn(|lane| mask[lane] * last_values[lane]));
}

/// Does the same as [`for_each_quad`], where all values are 1.
#[inline(always)]
fn for_each_quad_of_ones(columns: &[u32], mut visit: impl FnMut(&[u32; 4], [f64; 4])) {
    let Some(last_columns) = columns.last_chunk() else {
        return for_each_quad(columns, &[1.0; 4][..columns.len()], visit);
    };
    for columns in columns.as_chunks().0 {
        visit(columns, [1.0; 4]);
    }
    visit(last_columns, TAIL_MASKS[columns.len() % 4]);
}

#[inline(always)]
fn dense_dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<DENSE_SUMS>();
    let (b_chunks, b_rest) = b.as_chunks::<DENSE_SUMS>();
    let mut sums = [0.0; DENSE_SUMS];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest += a * b;
    }
    let halves: [f64; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    (halves[0] + halves[2]) + (halves[1] + halves[3]) + rest
}

/// Starts to load `count` items from `start`, or their first kilobyte. The processor foresees the
/// rest by itself.
#[inline(always)]
pub(super) fn prefetch_items<T>(start: *const T, count: usize) {
    const CACHE_LINE: usize = 64;
    for line in 0..=(count * size_of::<T>()).min(1024).div_ceil(CACHE_LINE) {
        prefetch(start.wrapping_byte_add(line * CACHE_LINE));
    }
}

/// Starts to load the cache line at `address`.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "without prefetching, each shuffled row waits for memory")]
    // SAFETY: Every x86-64 CPU has SSE, and a prefetch is a hint that never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
