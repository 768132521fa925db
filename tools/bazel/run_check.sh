#!/usr/bin/env bash
# Runs a check's programs in turn, and stops at the first that fails. Bazel and
# tools/exercises/verify both judge by this.
#
# Usage: run_check.sh NAME ONLY_FROM PROGRAM... -- ARGUMENT...
# ONLY_FROM is a source file, to run only its test suites, or empty. Every program gets the arguments.
set -euo pipefail

name=$1 only_from=$2 programs=()
shift 2
while [[ $1 != -- ]]; do
  programs+=("$1")
  shift
done
shift

if [[ -n $only_from && -z ${TESTBRIDGE_TEST_ONLY:-} ]]; then
  GTEST_FILTER=$(sed -nE 's/^(TYPED_)?TEST(_F|_P)?\((\w+),.*/\3.*:*\/\3.*:\3\/*/p' "$only_from" | sort -u | paste -sd:)
  export GTEST_FILTER=${GTEST_FILTER:?$only_from has no tests}
fi

# The sanitizers of g++ 12 and 13 crash at start-up under the wide address randomisation of recent
# kernels. Containers often forbid turning it off.
launcher=()
if setarch -R true 2>/dev/null; then launcher=(setarch -R); fi

export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
export TSAN_OPTIONS=halt_on_error=1:${TSAN_OPTIONS:-}

# GoogleTest's report of one program becomes test.xml only when all have passed.
scratch=$(mktemp -d -p "${TEST_TMPDIR:-}")
trap 'rm -rf "$scratch"' EXIT
log=$scratch/log receipt=$scratch/receipt
test_xml=${XML_OUTPUT_FILE:-/dev/null}
export XML_OUTPUT_FILE=$scratch/test.xml

fail() {
  if (($# > 0)); then printf '\nFAILED %s: %s\n  %s\n' "$name" "$1" "$2" | tee -a "$log"; fi
  local report headline
  report=$(tr -d '\000-\010\013-\037' <"$log" | iconv -cs -f UTF-8 -t UTF-16 | iconv -f UTF-16 -t UTF-8 |
    sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g; s/"/\&quot;/g') || true
  headline=$(grep -aE '^FAILED|: not started$' <<<"$report" | tail -n1) || headline=FAILED
  cat >"$test_xml" <<END
<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="1" failures="1" errors="0">
  <testsuite name="$name" tests="1" failures="1" errors="0">
    <testcase name="${program##*/}" classname="$name" status="run">
      <failure message="$headline">$report</failure>
    </testcase>
  </testsuite>
</testsuites>
END
  exit 1
}

# Fewer than all of the tests may run only where that was asked for, here and not by the program.
chosen=${TESTBRIDGE_TEST_ONLY:-}${GTEST_FILTER:-}
if [[ $* == *--gtest_* || $* == *--schedule* ]]; then chosen=yes; fi

if [[ -s ${programs[0]}.remarks ]]; then tee "$log" <"${programs[0]}.remarks"; fi
for program in "${programs[@]}"; do
  : >"$receipt"
  RT_CHECK_RECEIPT=$receipt "${launcher[@]}" "$program" "$@" 2>&1 | tee -a "$log" || fail

  # A status of 0 is no proof: anything can call exit. See leave_receipt in tests/kit/main.cc.
  read -r passed total <"$receipt" ||
    fail "an early exit" "The program ended with status 0 before its tests had run to the end."
  [[ -n $chosen || $passed == "$total" ]] ||
    fail "tests that did not run" "Only $passed of $total ran to the end. Your file must not skip or filter them."
done
if [[ -e $XML_OUTPUT_FILE ]]; then cat "$XML_OUTPUT_FILE" >"$test_xml"; fi
