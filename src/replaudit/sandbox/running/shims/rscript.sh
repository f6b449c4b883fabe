for word; do
  case $word in
    "$REPLAUDIT_LAUNCH_R" | --version | --help) exec "$REPLAUDIT_RSCRIPT" "$@" ;;
    -*) ;;
    *) break ;;
  esac
done
code=
while [ $# -gt 0 ]; do
  case $1 in
    -e) code="$code$2
"; shift 2 ;;
    -) code=$(cat); shift; break ;;
    --vanilla | --no-init-file | --default-packages=*)
      REPLAUDIT_R_OPTIONS="$REPLAUDIT_R_OPTIONS $1"; shift ;;
    -*) shift ;;
    *) break ;;
  esac
done
[ -z "$code" ] || set -- "$(printf '%s\n' "$code" | saved)" "$@"
traced_r "$@"
