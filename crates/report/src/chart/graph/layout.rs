//! Placing a directed acyclic graph in layers, after Sugiyama, Tagawa and Toda (1981).

use crate::ChartError;

const GAP: f64 = 22.0;
const LINE_GAP: f64 = 10.0;
const LAYER_GAP: f64 = 46.0;
/// Parts that share no edge are set in rows of at least this width.
const PAGE: f64 = 880.0;
const SWEEPS: usize = 24;
/// Boxes, and crossings of a layer by an edge.
const MAX_SLOTS: usize = 100_000;

/// Where everything goes.
#[derive(Default)]
pub(super) struct Layout {
    /// The middle of each box.
    pub centres: Vec<(f64, f64)>,
    /// For each edge, its `x`, top and bottom in each layer from its start to its end.
    pub routes: Vec<Vec<(f64, f64, f64)>>,
    pub size: (f64, f64),
}

/// A box, or the place where an edge crosses a layer.
#[derive(Clone, Default)]
struct Slot {
    size: (f64, f64),
    layer: usize,
    /// Its neighbours in the layer above, and in the one below.
    near: [Vec<usize>; 2],
    x: f64,
    /// The top and bottom of its layer.
    band: (f64, f64),
}

pub(super) fn arrange(
    sizes: &[(f64, f64)],
    edges: &[(usize, usize)],
) -> Result<Layout, ChartError> {
    let layers = layers(sizes.len(), edges)?;
    let count = sizes.len() + edges.iter().map(|&(a, b)| layers[b] - layers[a] - 1).sum::<usize>();
    if count > MAX_SLOTS {
        return Err(ChartError::TooLarge { nodes: sizes.len(), edges: edges.len() });
    }
    let slot = |(&size, &layer)| Slot { size, layer, ..Slot::default() };
    let mut slots: Vec<Slot> = sizes.iter().zip(&layers).map(slot).collect();
    let mut routes = Vec::new();
    for &(from, to) in edges {
        let first = slots.len();
        slots.extend((layers[from] + 1..layers[to]).map(|layer| Slot { layer, ..Slot::default() }));
        let route: Vec<usize> = [from].into_iter().chain(first..slots.len()).chain([to]).collect();
        for pair in route.windows(2) {
            slots[pair[0]].near[1].push(pair[1]);
            slots[pair[1]].near[0].push(pair[0]);
        }
        routes.push(route);
    }

    let mut layout = Layout::default();
    let (mut left, mut top) = (0.0, 0.0);
    for part in parts(&slots) {
        let mut rows = rows(&slots, &part);
        order(&mut slots, &mut rows);
        let width = place(&mut slots, &rows);
        if left > 0.0 && left + width > layout.size.0.max(PAGE) {
            (left, top) = (0.0, layout.size.1 + GAP);
        }
        let mut y = top;
        for row in &rows {
            let height = row.iter().map(|&at| slots[at].size.1).fold(0.0, f64::max);
            row.iter().for_each(|&at| {
                (slots[at].x, slots[at].band) = (slots[at].x + left, (y, y + height))
            });
            layout.size = (layout.size.0.max(left + width), layout.size.1.max(y + height));
            // Edges that run far sideways need more room to be told apart.
            let run = |&at: &usize| {
                slots[at].near[1]
                    .iter()
                    .map(|&to| (slots[to].x + left - slots[at].x).abs())
                    .fold(0.0, f64::max)
            };
            y += height + LAYER_GAP + (row.iter().map(run).fold(0.0, f64::max) / 12.0).min(90.0);
        }
        left += width + GAP;
    }
    layout.centres = slots[..sizes.len()]
        .iter()
        .map(|slot| (slot.x, slot.band.0.midpoint(slot.band.1)))
        .collect();
    let stop = |&at: &usize| (slots[at].x, slots[at].band.0, slots[at].band.1);
    layout.routes = routes.iter().map(|route| route.iter().map(stop).collect()).collect();
    Ok(layout)
}

/// Each node's layer: below its parents, and as low as it can be if that shortens its edges.
fn layers(count: usize, edges: &[(usize, usize)]) -> Result<Vec<usize>, ChartError> {
    let (mut children, mut parents) = (vec![Vec::new(); count], vec![0; count]);
    for &(from, to) in edges {
        children[from].push(to);
        parents[to] += 1;
    }
    let (mut layers, mut waiting) = (vec![0; count], parents.clone());
    let mut order: Vec<usize> = (0..count).filter(|&node| parents[node] == 0).collect();
    for done in 0..count {
        let &node = order.get(done).ok_or(ChartError::Cycle)?;
        for &child in &children[node] {
            layers[child] = layers[child].max(layers[node] + 1);
            waiting[child] -= 1;
            order.extend((waiting[child] == 0).then_some(child));
        }
    }
    for node in order.into_iter().rev().filter(|&node| children[node].len() >= parents[node]) {
        layers[node] = children[node].iter().map(|&child| layers[child] - 1).min().unwrap_or(0);
    }
    Ok(layers)
}

/// The connected parts, largest first, each in depth-first order, which already has few crossings.
fn parts(slots: &[Slot]) -> Vec<Vec<usize>> {
    let (mut seen, mut parts) = (vec![false; slots.len()], Vec::new());
    for first in 0..slots.len() {
        let (mut part, mut stack) = (Vec::new(), vec![first]);
        while let Some(at) = stack.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                part.push(at);
                stack.extend(slots[at].near.iter().flatten());
            }
        }
        parts.extend((!part.is_empty()).then_some(part));
    }
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
}

fn rows(slots: &[Slot], part: &[usize]) -> Vec<Vec<usize>> {
    let mut sorted = part.to_vec();
    sorted.sort_by_key(|&at| slots[at].layer);
    sorted.chunk_by(|&a, &b| slots[a].layer == slots[b].layer).map(Vec::from).collect()
}

/// Down the rows on even sweeps and up them on odd ones.
fn sweep(rows: usize, number: usize) -> impl Iterator<Item = usize> {
    (0..rows).map(move |row| if number.is_multiple_of(2) { row } else { rows - 1 - row })
}

/// Sorts each row by the mean place of its neighbours, and keeps the order with the fewest crossings.
fn order(slots: &mut [Slot], rows: &mut Vec<Vec<usize>>) {
    let number = |slots: &mut [Slot], row: &[usize]| {
        row.iter()
            .enumerate()
            .for_each(|(place, &at)| slots[at].x = (place as f64 + 0.5) / row.len() as f64);
    };
    rows.iter().for_each(|row| number(slots, row));
    let mut best = (crossings(slots, rows), rows.clone());
    for pass in 0..SWEEPS {
        for row in sweep(rows.len(), pass) {
            let mut keyed: Vec<(f64, usize)> = (rows[row].iter())
                .map(|&at| (mean(slots, &slots[at].near[pass % 2]).unwrap_or(slots[at].x), at))
                .collect();
            keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
            rows[row] = keyed.into_iter().map(|pair| pair.1).collect();
            untangle(slots, &mut rows[row]);
            number(slots, &rows[row]);
        }
        let found = crossings(slots, rows);
        if found < best.0 {
            best = (found, rows.clone());
        }
    }
    *rows = best.1;
}

/// Swaps neighbours in a row where that removes crossings.
fn untangle(slots: &[Slot], row: &mut [usize]) {
    let crossed = |left: usize, right: usize| -> usize {
        let sides = slots[left].near.iter().zip(&slots[right].near);
        let pairs =
            sides.flat_map(|(a, b)| a.iter().flat_map(move |&a| b.iter().map(move |&b| (a, b))));
        pairs.filter(|&(a, b)| slots[a].x > slots[b].x).count()
    };
    for at in (1..row.len()).chain((1..row.len()).rev()) {
        if crossed(row[at], row[at - 1]) < crossed(row[at - 1], row[at]) {
            row.swap(at - 1, at);
        }
    }
}

fn mean(slots: &[Slot], some: &[usize]) -> Option<f64> {
    (!some.is_empty()).then(|| some.iter().map(|&at| slots[at].x).sum::<f64>() / some.len() as f64)
}

fn crossings(slots: &[Slot], rows: &[Vec<usize>]) -> usize {
    let mut count = 0;
    for row in rows {
        // The lower ends of the edges so far, sorted.
        let mut ends: Vec<f64> = Vec::new();
        for below in row.iter().map(|&at| &slots[at].near[1]) {
            let place = |ends: &[f64], to: usize| ends.partition_point(|&end| end <= slots[to].x);
            count += below.iter().map(|&to| ends.len() - place(&ends, to)).sum::<usize>();
            below.iter().for_each(|&to| ends.insert(place(&ends, to), slots[to].x));
        }
    }
    count
}

/// Moves each row as close to its neighbours as its order allows. Gives the width, from 0.
fn place(slots: &mut [Slot], rows: &[Vec<usize>]) -> f64 {
    rows.iter().flatten().for_each(|&at| slots[at].x = 0.0);
    for row in (0..2 * SWEEPS).flat_map(|pass| sweep(rows.len(), pass)).map(|row| &rows[row]) {
        // Less the room that those to its left need, each `x` must not fall: isotonic regression.
        let (mut offsets, mut pools) = (Vec::new(), Vec::<(f64, f64, usize)>::new());
        for (place, &at) in row.iter().enumerate() {
            let own = slots[at].size.0;
            offsets.push(place.checked_sub(1).map_or(0.0, |before| {
                let other = slots[row[before]].size.0;
                offsets[before]
                    + (own + other) / 2.0
                    + if own.min(other) > 0.0 { GAP } else { LINE_GAP }
            }));
            let near = slots[at].near.concat();
            let weight = near.len().max(1) as f64 * if own > 0.0 { 1.0 } else { 2.0 };
            let mut pool = (mean(slots, &near).unwrap_or(0.0) - offsets[place], weight, 1);
            while let Some(last) = pools.pop_if(|last| last.0 > pool.0) {
                let weight = last.1 + pool.1;
                pool = ((last.0 * last.1 + pool.0 * pool.1) / weight, weight, last.2 + pool.2);
            }
            pools.push(pool);
        }
        let levels = pools.iter().flat_map(|pool| std::iter::repeat_n(pool.0, pool.2));
        row.iter()
            .zip(levels.zip(offsets))
            .for_each(|(&at, (level, offset))| slots[at].x = level + offset);
    }
    let left = rows
        .iter()
        .flatten()
        .map(|&at| slots[at].x - slots[at].size.0 / 2.0)
        .fold(f64::MAX, f64::min);
    rows.iter().flatten().for_each(|&at| slots[at].x -= left);
    rows.iter().flatten().map(|&at| slots[at].x + slots[at].size.0 / 2.0).fold(0.0, f64::max)
}
