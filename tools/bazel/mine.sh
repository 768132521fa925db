#!/usr/bin/env bash
# Prints the header that is forced into a `:mine` demo. It includes each exercise that the learner
# has finished, ahead of the reference that it replaces, and says at start-up which those are.
#
# Usage: mine.sh [--into FOLDER] step03/map,step02/waker step01_threads/parker step02_future/waker ...
# The first argument lists what to take from the reference regardless; the rest are the exercises.
#
# --into is for the library, whose programs may have many translation units. It writes a stand-in
# for each exercise's header into FOLDER, to go on the include path, and says whose they are at once.
set -euo pipefail

folder=
if [[ $1 == --into ]]; then
  folder=$2
  shift 2
fi

IFS=, read -ra set_aside <<<"$1"
shift

# A file's code without comments. -z makes the whole file one line.
code_of() { tr -d '\0' <"$1" | sed -zE 's#//[^\n]*|/\*([^*]|\*+[^*/])*\*+/|("([^"\\\n]|\\.)*")#\2#g'; }

# Whether the file gets its code by including the reference or a repair. Behind the reference's own
# guard, such an include is empty and does no harm.
only_includes() {
  local file=$1 reference=$2 code included guard
  code=$(code_of "$file")
  guard=$(tr 'a-z/.' 'A-Z__' <<<"$reference")_
  [[ $code != *"define $guard"*include*'{'* || $code == *"undef $guard"* ]] || return 1
  while read -r included; do
    if [[ $included -ef $reference || ${file%/*}/$included -ef $reference ]]; then return 0; fi
    if [[ /$included == */"$(basename "$file" .h)"_repair.h ]]; then return 0; fi
  done < <(sed -nE 's/.*#\s*include\s*["<]([^">]+).*/\1/p' <<<"$code")
  return 1
}

declare -A yours=() visited=() # Both by the reference header's path.
names=() report=() not_started=0
for exercise in "$@"; do
  name=${exercise%%_*}/${exercise#*/}
  file=${exercise%/*}/exercises/${exercise#*/}.h
  names+=("$name")
  if [[ " ${set_aside[*]} " == *" $name "* ]]; then
    report+=("  reference  $name, as you asked")
  elif [[ ! -e $file ]]; then
    report+=("  reference  $name, because $file is missing")
  elif [[ $(code_of "$file") =~ not_started[[:space:]]*\( ]]; then
    not_started=$((not_started + 1))
  elif only_includes "$file" "$exercise.h"; then
    report+=("  reference  $name, because $file only includes an answer")
  else
    yours[$exercise.h]=$file
    report+=("  yours      $file")
  fi
done

for name in "${set_aside[@]}"; do
  if [[ " ${names[*]} " != *" $name "* ]]; then
    echo "There is no exercise '$name' to take from the reference. There are: ${names[*]}" >&2
    exit 1
  fi
done
if ((not_started > 0)); then
  report+=("  reference  $not_started with rt::not_started() still in them")
fi
summary="uses your code for ${#yours[@]} of $# exercises. Repairs are never used."

if [[ -n $folder ]]; then
  for header in "${@/%/.h}"; do
    mkdir -p "$folder/${header%/*}"
    if [[ -n ${yours[$header]:-} ]]; then
      printf '#pragma once\n#include "%s"\n' "${yours[$header]}"
    else
      cat "$header"
    fi >"$folder/$header"
  done
  printf '%s\n' "The library $summary" "${report[@]}"
  exit
fi

# Depth first, so that each of the learner's files comes after those that it includes.
visit() {
  local header=$1 file=${yours[$1]:-$1} included guard
  [[ -z ${visited[$header]:-} && -e $file ]] || return 0
  visited[$header]=1
  while read -r included; do
    visit "$included"
  done < <(code_of "$file" | sed -nE 's/.*#\s*include\s*"(step[^"]+)".*/\1/p')
  [[ $file != "$header" ]] || return 0
  guard=$(tr 'a-z/.' 'A-Z__' <<<"$header")_
  cat <<END
#ifdef $guard
#error "the reference $header was included before yours"
#endif
#include "$file"
#define $guard  // An emptied file must not fall back on the reference.
END
}
for exercise in "$@"; do visit "$exercise.h"; done

echo '#include <cstdio>'
echo '[[gnu::constructor]] static void say_whose_files_these_are() {'
echo "  std::puts(\"This run $summary\");"
for line in "${report[@]}"; do echo "  std::puts(\"$line\");"; done
echo '  std::puts("");'
echo '  std::fflush(stdout);'
echo '}'
