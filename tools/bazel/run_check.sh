#!/usr/bin/env bash
# Runs a check's programs, and reports on them in turn, as far as the first that fails. Bazel and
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
trap 'kill $(jobs -pr) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
log=$scratch/log
test_xml=${XML_OUTPUT_FILE:-/dev/null}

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

# Becomes the program whose number is $1.
become() {
  export RT_CHECK_RECEIPT=$scratch/$1.receipt XML_OUTPUT_FILE=$scratch/$1.xml
  : >"$RT_CHECK_RECEIPT"
  exec "${launcher[@]}" "${programs[$1]}" "${@:2}" 2>&1
}

# The later programs run beside the first, unless there are arguments, which may name a file to write.
ahead=()
for ((number = 1; $# == 0 && number < ${#programs[@]}; ++number)); do
  TEST_PREMATURE_EXIT_FILE='' become "$number" >"$scratch/$number.log" &
  ahead[number]=$!
done

if [[ -s ${programs[0]}.remarks ]]; then tee "$log" <"${programs[0]}.remarks"; fi
for number in "${!programs[@]}"; do
  program=${programs[number]} status=0
  if [[ -n ${ahead[number]:-} ]]; then
    wait "${ahead[number]}" || status=$?
    tee -a "$log" <"$scratch/$number.log"
  else
    become "$number" "$@" | tee -a "$log" || status=$?
  fi
  ((status != 128 + $(kill -l PROF))) ||
    fail "an endless loop" "The program never reached main. Look at what initialises your global variables."
  ((status == 0)) || fail

  # A status of 0 is no proof: anything can call exit. See leave_receipt in tests/kit/main.cc.
  read -r passed total <"$scratch/$number.receipt" ||
    fail "an early exit" "The program ended with status 0 before its tests had run to the end."
  [[ -n $chosen || $passed == "$total" ]] ||
    fail "tests that did not run" "Only $passed of $total ran to the end. Your file must not skip or filter them."
done
if [[ -e $scratch/$number.xml ]]; then cat "$scratch/$number.xml" >"$test_xml"; fi
