#[test]
fn what_is_outside_the_subset_is_an_error_at_its_token() {
    trybuild::TestCases::new().compile_fail("tests/outside/*.rs");
}
