#!/usr/bin/env bash
# The action of `learner_program`, whose attributes come in the environment.
#
# Usage: compile.sh SOURCE COMPILER_FLAG... -- LINKER_ARGUMENT...
# Writes $PROGRAM, the compiler's text in $PROGRAM.log, and what its warnings mean in
# $PROGRAM.remarks. If the learner's files are at fault, $PROGRAM is a script that says so.
set -euo pipefail

# A file can keep the compiler busy for ever, or make it take all the memory there is.
[[ -n ${TIMED:-} ]] || TIMED=yes exec timeout --foreground --verbose 300 "$0" "$@"
ulimit -Sd $((4 << 20)) 2>/dev/null || true # The hard limit may be lower still.

export LC_ALL=C
export PWD=/proc/self/cwd # As Bazel's own compiles: no sandbox's path gets into the program.

source=$1 flags=()
shift
while [[ $1 != -- ]]; do
  flags+=("$1")
  shift
done
shift
log=$PROGRAM.log
: >"$log" 3>"$PROGRAM.remarks"

refuse() {
  printf '#!/usr/bin/env bash\necho %q\nexit 1\n' "$1" >"$PROGRAM"
  chmod +x "$PROGRAM"
  exit 0
}

files=()
while IFS='"' read -r directive file _; do
  if [[ $directive == '#include ' && $file == step*/exercises/* ]]; then files+=("$file"); fi
done <"$FORCED"

for file in "${files[@]}"; do
  tools/bazel/own_work.sh "$NAME" "$file" "$CXX" "${flags[@]}" >"$log" || refuse "$(<"$log")"
done

status=0
{
  "$CXX" "${flags[@]}" -pipe -fdiagnostics-color=never -c "$source" -o "$PROGRAM.o" &&
    "$CXX" -o "$PROGRAM" "$PROGRAM.o" "$@"
} 2>"$log" || status=$?

if ((status == 0)); then
  if [[ -s $log && -z $QUIET ]]; then
    "$EXPLAIN" warnings "$log" "${files[@]}" >&2
    "$EXPLAIN" remarks "$log" "${files[@]}" >"$PROGRAM.remarks"
  fi
  exit 0
fi

# Bazel remembers a verdict, so the machine's troubles must not become one.
troubles='signal terminated program|terminated with signal|(cannot|unable to) (execute|find|open) '
troubles+='|out of memory|memory exhausted|No space left|quota exceeded'
if ((status > 125)) || grep -qE "$troubles" < <(grep -avE '^ |:[0-9]+: (error|warning|note): ' "$log"); then
  cat "$log" >&2
  exit "$status"
fi

refuse "$("$EXPLAIN" errors "$log" "${files[@]}")

FAILED $NAME: it doesn't compile
All that the compiler said is in bazel-bin/${log#*/bin/}"
