use super::*;
use crate::base::testing::test;

/// The runs of a collective in the body and of one in the condition. The state is the counter and its bound.
fn runs(dtype: &str, [first, step, bound]: [i64; 3], test: &str, config: &str) -> [Option<u64>; 2] {
    let state = format!("state = ({dtype}[], {dtype}[]) parameter(0)\nx = f32[] constant(0)");
    let [in_body, in_test] = [1, 2].map(|number| line(number, "f32[]", "all-reduce", "{}"));
    let callees = format!(
        "plus {{\na = {dtype}[] parameter(0)\nb = {dtype}[] parameter(1)\nROOT sum = {dtype}[] add(b, a)\n}}
        body {{\n{state}\n{in_body}step = {dtype}[] constant({step})
            next = {dtype}[] fusion(state#0, step), calls=plus
            ROOT out = ({dtype}[], {dtype}[]) tuple(next, state#1)\n}}
        test {{\n{state}\n{in_test}i = {dtype}[] copy(state#0)
            n = {dtype}[] get-tuple-element(state), index=1
            ROOT go = pred[] {test}\n}}"
    );
    let entry = format!(
        "first = {dtype}[] constant({first})\nbound = {dtype}[] constant({bound})
        state = ({dtype}[], {dtype}[]) tuple(first, bound)
        loop = ({dtype}[], {dtype}[]) while(state), condition=test, body=body{config}"
    );
    let report = report(&module(2, &callees, &entry));
    [0, 1].map(|index| report.collectives[index].executions)
}

#[test]
fn a_counter_gives_what_running_the_loop_would() {
    type Test = fn(&i64, &i64) -> bool;
    let directions: [(_, Test); 5] =
        [("LT", i64::lt), ("LE", i64::le), ("GT", i64::gt), ("GE", i64::ge), ("NE", i64::ne)];
    for (direction, holds) in directions {
        for (first, step, bound) in itertools::iproduct!([-3, 0, 7], [-2, 0, 1, 3], [-3, 6, 7]) {
            for (operands, is_swapped) in [("i, n", false), ("n, i", true)] {
                let goes_on = |i: i64| if is_swapped { holds(&bound, &i) } else { holds(&i, &bound) };
                let trips = (0..50).find(|trip| !goes_on(first + trip * step)).map(|it| it as u64);
                let test = format!("compare({operands}), direction={direction}");
                assert_eq!(
                    runs("s32", [first, step, bound], &test, ""),
                    [trips, trips.map(|it| it + 1)],
                    "{first} {step} {bound} {test}"
                );
            }
        }
    }
}

#[test]
fn a_counter_that_wraps_or_shares_its_test_has_no_count() {
    assert_eq!(runs("u32", [5, -1, 0], "compare(i, n), direction=GE", "")[0], None);
    assert_eq!(runs("s8", [0, 100, 127], "compare(i, n), direction=LT", "")[0], None);
    assert_eq!(runs("s32", [0, 1, 5], "and(i, n)", "")[0], None);
}

#[test]
fn xlas_own_count_is_taken_in_each_spelling() {
    let configs = [
        (r#"{"known_trip_count":{"n":"12"}}"#, 12),
        (r#""{\"known_trip_count\":{\"n\":\"3\"}}""#, 3),
        (r#"{"known_trip_count":{},"a":"4"}"#, 0),
    ];
    for (config, trips) in configs {
        assert_eq!(runs("s32", [0, 1, 5], "and(i, n)", &format!(", backend_config={config}"))[0], Some(trips));
    }
}
