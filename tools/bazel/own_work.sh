#!/usr/bin/env bash
# Fails with a report if a learner's file takes its answer from the reference, or from the other
# file of an exercise and its repair. Bazel and tools/exercises/verify both run this.
#
# Usage: own_work.sh NAME FILE COMPILER FLAG...
set -euo pipefail
export LC_ALL=C

name=$1 file=$2
shift 2
[[ -e $file ]] || exit 0
step=${file%%/*} twin=${file##*/}
twin=${twin%.h}
twin=${twin%_repair}
reference=$step/$twin.h

# Most files include only what the reference does, and standard headers. That takes no compiler.
harmless='^ *//|^#include (<[a-z_]+>|"tools/exercises/not_started.h")$'
unusual=$(tr -d '\r' <"$file" | grep -aE 'include|import|\\ *$' | grep -avE "$harmless" |
  grep -avxFf "$reference") || true
[[ -n $unusual ]] || exit 0

refuse() {
  cat <<END
$file:$1: this includes $2
  The check would test that file in place of yours. Remove the #include, and write the code here.

FAILED $name: the answer is included from another file
END
  exit 1
}

flags=()
for flag in "${@:2}"; do
  if [[ $flag != -Wp,-include,* ]]; then flags+=("$flag"); fi
done

# Of the preprocessor's output: each marker, `# LINE "PATH" FLAG`, and a dot for each run of code.
# A header that can't be found ends it, and the error says where.
outline() {
  "$1" "${flags[@]}" -w -fdiagnostics-color=never -E -x c++ "$file" 2>"$errors" |
    sed -nE '/^# [0-9]+ "/{p;d}; /^\s*[^#[:space:]]/s/.*/./p' | uniq
}
errors=$(mktemp)
trap 'rm -f "$errors"' EXIT

# An include that a guard leaves empty is harmless, so long as the file has code of its own.
answer="/$step/(exercises/)?$twin(_repair)?\.h$"
whose='' opened='' line='' borrowed='' has_code=''
while IFS='"' read -r marker path _; do
  if [[ $marker == . ]]; then
    if [[ $whose == answer ]]; then borrowed=yes; fi
    if [[ $whose == learner ]]; then has_code=yes; fi
  elif [[ $path == "$file" ]]; then
    whose=learner
    if [[ -n $opened && -z $line ]]; then line=$((${marker#\#} - 1)); fi
  elif [[ $path == *"$twin"*.h && $(realpath -ms -- "$path") =~ $answer ]]; then
    whose=answer opened=${BASH_REMATCH[0]#/}
  else
    whose=other
  fi
done < <(outline "$1")

if [[ -n $borrowed || (-n $opened && -z $has_code) ]]; then refuse "${line:-1}" "$opened"; fi

# A check is compiled without the other exercise files, so the twin is usually not found.
missing="$file:([0-9]+):[0-9]+: fatal error: '?((\./|[^ ]*exercises/)?$twin(_repair)?\.h)"
if [[ $(<"$errors") =~ $missing ]]; then refuse "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"; fi
