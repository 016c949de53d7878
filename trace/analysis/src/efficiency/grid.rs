//! The process grid that the distances between partners imply.

use rustc_hash::FxHashSet;

/// Of the pairs of partners, so many are neighbours on it. Of each dimension's neighbours, so many are partners.
const MIN_NEIGHBOURS: f64 = 0.9;
const MIN_USED: f64 = 0.8;

/// Of two or three dimensions. The last varies fastest, as in `MPI_Cart_create`. Each pair has its lower rank first.
pub(super) fn implied(ranks: u32, pairs: &FxHashSet<(u32, u32)>) -> Option<Vec<u32>> {
    // A stride is the distance of some partners.
    let mut strides = Vec::from_iter(
        pairs
            .iter()
            .map(|(low, high)| high - low)
            .filter(|&stride| stride > 1 && ranks.is_multiple_of(stride)),
    );
    strides.sort_unstable();
    strides.dedup();
    let flat = strides.iter().map(|&stride| vec![ranks / stride, stride]);
    let solid = strides.iter().flat_map(|&inner| {
        let outer = strides.iter().filter(move |&&outer| outer > inner && outer % inner == 0);
        outer.map(move |&outer| vec![ranks / outer, outer / inner, inner])
    });
    let fitting = flat.chain(solid).filter_map(|sizes| Some((fit(&sizes, pairs)?, sizes)));
    fitting.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, sizes)| sizes)
}

/// How many pairs are neighbours, also across a corner or a periodic edge. None unless it fits.
fn fit(sizes: &[u32], pairs: &FxHashSet<(u32, u32)>) -> Option<usize> {
    let ranks: u32 = sizes.iter().product();
    let axes = || (0..sizes.len()).map(|axis| (sizes[axis], sizes[axis + 1..].iter().product::<u32>()));
    let is_used = |(size, stride): (u32, u32)| {
        let inner = (0..ranks).filter(|rank| rank / stride % size + 1 < size);
        let used = inner.filter(|&rank| pairs.contains(&(rank, rank + stride))).count();
        used as f64 >= MIN_USED * f64::from(ranks / size * (size - 1))
    };
    let is_near = |&&(low, high): &&(u32, u32)| {
        axes().all(|(size, stride)| {
            [0, 1, size - 1].contains(&(low / stride % size).abs_diff(high / stride % size))
        })
    };
    // Where all talk to all, any small grid would fit.
    let is_dense = ranks > 9 && pairs.len() as u64 >= u64::from(ranks) * u64::from(ranks - 1) / 2;
    let near = (!is_dense && axes().all(is_used)).then(|| pairs.iter().filter(is_near).count())?;
    (near as f64 >= MIN_NEIGHBOURS * pairs.len() as f64).then_some(near)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn halo(sizes: &[u32], wraps: bool) -> FxHashSet<(u32, u32)> {
        let mut pairs = FxHashSet::default();
        for (rank, axis) in
            (0..sizes.iter().product()).flat_map(|rank: u32| (0..sizes.len()).map(move |axis| (rank, axis)))
        {
            let (size, stride) = (sizes[axis], sizes[axis + 1..].iter().product::<u32>());
            match rank / stride % size + 1 < size {
                true => _ = pairs.insert((rank, rank + stride)),
                false => pairs.extend(wraps.then(|| (rank - stride * (size - 1), rank))),
            }
        }
        pairs
    }

    #[test]
    fn a_halo_exchange_gives_its_grid_and_a_ring_or_a_star_none() {
        for sizes in [&[12, 12][..], &[4, 8], &[8, 4], &[2, 3], &[3, 3], &[4, 4, 4], &[2, 5, 3], &[16, 2]] {
            for wraps in [false, true] {
                assert_eq!(implied(sizes.iter().product(), &halo(sizes, wraps)).as_deref(), Some(sizes));
            }
        }
        assert_eq!(implied(16, &halo(&[16], true)), None);
        assert_eq!(implied(16, &(1..16).map(|worker| (0, worker)).collect()), None);
    }
}
