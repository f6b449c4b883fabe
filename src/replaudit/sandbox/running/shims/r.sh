batch() {
  arguments=
  while [ $# -gt 0 ]; do
    case $1 in
      "--args "*) arguments=${1#--args } ;;
      -*) ;;
      *) break ;;
    esac
    shift
  done
  set -f
  traced_r "$1" $arguments > "${2:-$(basename "$1" .R).Rout}" 2>&1
}

case "$1 $2" in
  "CMD BATCH") shift 2; batch "$@"; exit ;;
  "CMD INSTALL") note skipped "R $*"; exit ;;
  "CMD "* | "RHOME "* | "--version "*) exec "${REPLAUDIT_RSCRIPT%/*}/R" "$@" ;;
esac
script= code=
while [ $# -gt 0 ]; do
  case $1 in
    -f) script=$2; shift ;;
    --file=*) script=${1#--file=} ;;
    -e) code="$code$2
"; shift ;;
    --args) shift; break ;;
  esac
  shift
done
[ -z "$code" ] || script=$(printf '%s' "$code" | saved)
if [ -z "$script" ]; then
  # With `R < file`, the file's own name gives the trace its places.
  script=$(readlink "/proc/$$/fd/0")
  [ -f "$script" ] || script=$(saved)
fi
traced_r "$script" "$@" < /dev/null
