export const CLI = {
  title: 'The command line and the test runner',
  errors: {
    EVENT_FILE_INVALID: 'An event file cannot be read, or has the wrong shape.',
    NO_MODULE: 'The plugin under test has no hooks module.',
    NO_TESTS: 'No test was found.',
    REPORT_UNWRITABLE: 'The JUnit report cannot be written.',
    TEST_FILE_FAILED: 'A test file threw while it was loaded.',
    TIER_UNKNOWN: 'A test names a tier that does not exist.',
    USAGE: 'A command, flag or argument is wrong.',
  },
  notices: {
    EVENT_NOT_IN_PROFILE: 'The profile does not have the event, so no mod hears it.',
  },
}
