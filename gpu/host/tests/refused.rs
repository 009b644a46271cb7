//! Each rule of the macros, as a program that must not compile, with the error that it must get.

#[test]
fn a_broken_rule_is_explained() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
