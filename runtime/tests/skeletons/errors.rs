use tracescape_runtime::*;

use crate::{BACKENDS, UNCHANGED, compose};

#[function]
fn first(near: Window<u32>) -> u32 {
    near.at(0, 0)
}

#[test]
fn a_mismatch_names_the_call_its_line_and_the_shapes() {
    for backend in BACKENDS {
        let (three, mut four, mut matrix) =
            (Vector::<u32>::zeros([3]), Vector::from(vec![1; 4]), Matrix::zeros([2, 2]));
        let map = Map::new(compose).label("join").backend(backend);
        let (error, line) = (map.run(&mut four, (1, &three)).unwrap_err(), line!());
        let expected = format!(
            "Map `join` at {}:{line}: the argument for parameter 2 has the shape [3], and the call's shape is [4]",
            file!()
        );
        assert_eq!(error.to_string(), expected);

        let reduce = MapReduce::new(compose, compose, UNCHANGED).backend(backend);
        for (error, expected) in [
            (map.run(&mut four, (Axis(1), 1)).unwrap_err(), "asks for axis 1"),
            (map.run(&mut matrix, (Along(0, &three), 1)).unwrap_err(), "has 3 elements along axis 0"),
            (reduce.run((InPlace, &three)).unwrap_err(), "is InPlace"),
            (reduce.run((Index, 1)).unwrap_err(), "run_over"),
            (reduce.run_over([1 << 20, 1 << 20], (Index, 1)).unwrap_err(), "past the limit"),
            (
                Reduce::new(compose, 0).rows(&mut four, &matrix).unwrap_err(),
                "has the shape [4], and must have [2]",
            ),
            (Scan::new(compose, 0).inclusive(&mut four, &three).unwrap_err(), "must have [3]"),
            (MapPairs::new(compose).run(&mut matrix, &three, &four, ()).unwrap_err(), "must have [3, 4]"),
            (MapOverlap::new(first, Edge::Cyclic).run(&mut four, &three, ()).unwrap_err(), "must have [3]"),
            (MapPool::new(first, [1, 0]).run(&mut four, &three, ()).unwrap_err(), "cannot cover"),
        ] {
            assert!(error.to_string().contains(expected) && error.location().file() == file!(), "{error}");
        }
        assert_eq!(four.as_slice(), [1; 4]);
    }
}

#[test]
fn a_buffer_past_the_limit_of_the_device_is_an_error() {
    let mut huge = Matrix::zeros([65_535, 65_535]);
    let error = Map::new(compose).backend(Backend::Wgpu).run(&mut huge, (1, 2)).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::TooLarge { bytes: 17_179_344_900, .. })
            && error.to_string().contains(file!()),
        "{error}"
    );
}
