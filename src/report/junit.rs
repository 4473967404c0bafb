//! Expectations as JUnit XML, for CI.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Judgement;

/// One suite, with a test case for each expectation.
pub fn junit(suite_name: &str, judgements: &[Judgement]) -> String {
    let mut suite = TestSuite::new(suite_name);
    for Judgement { name, ok, message } in judgements {
        let mut status =
            if *ok { TestCaseStatus::success() } else { TestCaseStatus::non_success(NonSuccessKind::Failure) };
        status.set_message(message.lines().next().unwrap_or_default()).set_description(message);
        let mut case = TestCase::new(name, status);
        case.set_classname(suite_name);
        suite.add_test_case(case);
    }
    let mut report = Report::new("yarnlab");
    report.add_test_suite(suite);
    report.to_string().expect("memory takes any text")
}
