use super::{Packing, PackingError, Request, check, lower_bound, pack};

const fn create_request(start: u32, end: u32, size: u64) -> Request {
    Request { start, end, size }
}

/// Tiles a rectangle without a gap, so that its height is the optimum. At each time a few adjacent
/// requests end, and two new ones divide their memory.
fn generate_perfect_tiling(seed: u64, duration: u32, height: u64) -> Vec<Request> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut requests = Vec::new();
    let mut open = vec![create_request(0, duration, height)];
    for time in 0..duration {
        let first = random.u32(..open.len() as u32) as usize;
        let ending =
            first..open.len().min(first + 1 + usize::from(open.len() > 6) + usize::from(open.len() > 10));
        let total_size: u64 = open[ending.clone()].iter().map(|item| item.size).sum();
        let cut = random.u64(total_size / 4..=total_size / 2);
        let starting = [cut, total_size - cut].map(|size| create_request(time + 1, duration, size));
        requests.extend(open.splice(ending, starting).map(|item| Request { end: time, ..item }));
    }
    requests.extend(open);
    random.shuffle(&mut requests);
    requests
}

#[test]
fn check_reports_each_error() {
    let requests = [create_request(0, 2, 4), create_request(2, 3, 4), create_request(3, 4, 2)];
    let check_offsets =
        |offsets: &[u64], size| check(&requests, &Packing { offsets: offsets.to_vec(), size });
    assert_eq!(check_offsets(&[0, 4, 0], 8), Ok(()));
    assert_eq!(check_offsets(&[0, 3, 0], 8), Err(PackingError::Overlap(0, 1)));
    assert_eq!(check_offsets(&[4, 0, 1], 8), Err(PackingError::Overlap(1, 2)));
    assert_eq!(check_offsets(&[0, 4, 0], 7), Err(PackingError::OutOfBounds(1)));
    assert_eq!(check_offsets(&[0, 4], 8), Err(PackingError::OutOfBounds(2)));
}

#[test]
fn empty_requests_take_no_memory() {
    assert_eq!(pack(&[], 0, &mut 100).size, 0);
    assert_eq!(pack(&[create_request(0, 5, 0), create_request(1, 2, 3)], 0, &mut 100).size, 3);
}

#[test]
fn search_closes_a_hole_that_best_fit_leaves() {
    let requests = [create_request(0, 1, 1), create_request(1, 2, 1), create_request(2, 3, 2)];
    assert_eq!((lower_bound(&requests), pack(&requests, 0, &mut 0).size), (3, 4));
    assert_eq!(pack(&requests, 0, &mut 1000).size, 3);
}

#[test]
fn search_finds_an_optimum_that_best_fit_misses() {
    for seed in 0..10 {
        let requests = generate_perfect_tiling(seed, 50, 1000);
        let packing = pack(&requests, 0, &mut 4_000_000);
        assert_eq!((lower_bound(&requests), packing.size, check(&requests, &packing)), (1000, 1000, Ok(())));
        assert!(pack(&requests, 0, &mut 0).size > 1000);
    }
}

#[test]
fn any_budget_gives_a_valid_packing() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..500 {
        let generate_request = |_| {
            let start = random.u32(..20);
            create_request(start, start + random.u32(..8), random.u64(..30))
        };
        let requests: Vec<_> = (0..24).map(generate_request).collect();
        let packing = pack(&requests, 0, &mut random.u64(..20_000));
        assert_eq!(check(&requests, &packing), Ok(()));
        assert!((lower_bound(&requests)..=pack(&requests, 0, &mut 0).size).contains(&packing.size));
    }
}

#[test]
fn requests_that_all_overlap_take_no_steps() {
    let mut requests: Vec<_> =
        (0..20_000).map(|start| create_request(start + 2, 50_000 - start, 1)).collect();
    requests.extend([
        create_request(0, 1, 1),
        create_request(1, 50_000, 1),
        create_request(30_000, 30_000, 2),
    ]);
    let mut steps = 1_000_000;
    assert_eq!(check(&requests, &pack(&requests, 0, &mut steps)), Ok(()));
    assert_eq!(steps, 1_000_000);
}
